"""Loaded models, the searches that choose their output, and scoring it."""
