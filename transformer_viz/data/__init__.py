"""Corpora, the tokenizer and batches (§5.1)."""
