"""How close a softmax is to picking one key, where its gradient vanishes (§3.2.1)."""

import torch
from torch import Tensor

SATURATED_WEIGHT = 0.99  # a row is saturated when one key takes at least this much


def jacobian_norm(weights: Tensor) -> Tensor:
    """Frobenius norm of each row's softmax Jacobian, diag(p) − ppᵀ.

    Its row i has the squared norm pᵢ² ((1 − pᵢ)² + the other weights' squares). For the top weight, both
    terms are summed from the others: subtracting would leave only rounding errors when it is near 1.
    """
    top, place = weights.max(-1, keepdim=True)
    others = weights.scatter(-1, place, 0)
    squares = others.square()
    of_others = squares.sum(-1, keepdim=True)
    top_row = top.square() * (others.sum(-1, keepdim=True).square() + of_others)
    other_rows = squares * ((1 - others).square() + top.square() + of_others - squares)
    return (top_row.squeeze(-1) + other_rows.sum(-1)).sqrt()


def saturation(weights: Tensor, scores: Tensor, visible: Tensor) -> dict[str, Tensor]:
    """Reduce `[..., query, key]` maps to one figure per map, for each of five measures.

    `visible` marks the keys that each query may see. A row with fewer than two has no choice to make
    and is skipped; a map without any other row gives zeros.
    """
    visible = visible & ~scores.isneginf()  # a cut edge is hidden too
    scores = scores.where(visible, 0)
    keys = visible.sum(-1)
    counted = keys > 1
    keys = keys.clamp(min=2)
    top_weight = weights.amax(-1)
    mean_score = (scores * visible).sum(-1, keepdim=True) / keys[..., None]
    by_row = {
        "entropy": torch.special.entr(weights).sum(-1) / keys.log(),  # 1 is uniform, 0 is one key
        "top_weight": top_weight,
        "saturated": top_weight >= SATURATED_WEIGHT,
        "score_spread": (((scores - mean_score) * visible).square().sum(-1) / keys).sqrt(),
        "jacobian_norm": jacobian_norm(weights),
    }
    return {name: (rows * counted).sum(-1) / counted.sum(-1).clamp(min=1) for name, rows in by_row.items()}
