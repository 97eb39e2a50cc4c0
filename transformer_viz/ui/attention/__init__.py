"""The Attention page, a module for each tab."""
