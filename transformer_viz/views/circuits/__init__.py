"""The Circuits page, and the tools behind it."""
