"""Build it yourself: exercises, checks of a student's code, and runs with a bug to find."""
