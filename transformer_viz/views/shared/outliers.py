"""A few of GPT-2's values are a hundred times the rest, and would leave a heatmap blank."""

import numpy as np
from torch import Tensor


def colour_limit(values: Tensor, share: float = 0.99) -> float:
    """Where a colour scale should end, so that `share` of the values lie within it."""
    sizes = values.abs().numpy(force=True)
    return float(np.quantile(sizes, share) or sizes.max() or 1)
