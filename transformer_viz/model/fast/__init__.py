"""Faster ways to the same numbers. A reader of the paper can skip this folder."""
