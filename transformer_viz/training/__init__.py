"""The paper’s §5: optimiser, schedule, regularisation, and the loop around them."""
