"""Models from Hugging Face. Only `opening` imports transformers, which is slow."""
