"""What each stored experiment found. A module's `finding` computes its words and charts from the runs."""
