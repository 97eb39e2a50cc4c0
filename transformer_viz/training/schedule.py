"""§5.3 The learning rate."""


def learning_rate(step: int, d_model: int, warmup: int, factor: float = 1.0) -> float:
    """Equation 3: d_model^-0.5 · min(step^-0.5, step · warmup^-1.5). Steps count from 1."""
    return factor * d_model**-0.5 * min(step**-0.5, step * warmup**-1.5)
