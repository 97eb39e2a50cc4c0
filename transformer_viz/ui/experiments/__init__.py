"""The Experiments page, tab by tab."""
