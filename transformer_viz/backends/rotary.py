"""Rotary positions (Su et al. 2021)."""

import torch
from torch import Tensor


def rotate(vectors: Tensor, cos: Tensor, sin: Tensor) -> Tensor:
    """Turn dimensions j and j + n together, for each of n angles. Any dimensions beyond 2n stay."""
    n = cos.size(-1)
    first, second, rest = vectors[..., :n], vectors[..., n : 2 * n], vectors[..., 2 * n :]
    return torch.cat([first * cos - second * sin, second * cos + first * sin, rest], dim=-1)
