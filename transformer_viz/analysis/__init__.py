"""What the library computes about a model: why it chose a token, what its heads do, which words align."""
