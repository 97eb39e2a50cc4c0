"""What is not in the paper: the parts of the twins that test its choices."""
