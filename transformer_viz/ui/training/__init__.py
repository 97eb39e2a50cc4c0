"""The Training page, tab by tab, and the processes behind its live runs."""
