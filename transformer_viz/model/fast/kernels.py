"""Attention and products in the forms that a CPU or a GPU runs fastest."""

import torch.nn.functional as F
from torch import Tensor, nn

from transformer_viz.core.probe import Probe


def fused_attention(
    q: Tensor, k: Tensor, v: Tensor, visible: Tensor | None, divisor: float | None, probe: Probe
) -> Tensor:
    """Equation 1 in one kernel, which keeps no map and so has nothing to show the probe."""
    return F.scaled_dot_product_attention(q, k, v, visible, scale=1 / divisor if divisor else None)


def fusing_pays(q: Tensor, k: Tensor, probe: Probe) -> bool:
    """On a CPU, the kernel's setup for each head costs more than a short sentence's products."""
    short_on_cpu = q.is_cpu and q.size(2) > 1 and k.size(2) <= 64
    return not (short_on_cpu or probe.watches("raw_scores", "scores", "weights"))


def times_transposed(x: Tensor, matrix: Tensor) -> Tensor:
    """x Mᵀ. For the few rows of one sentence's beam, (M xᵀ)ᵀ runs up to twice as fast."""
    return (matrix @ x.T).T if x.dim() == 2 and len(x) <= 8 else F.linear(x, matrix)


def store_by_columns(model: nn.Module) -> None:
    """The same weights in another order in memory, in which a CPU multiplies a few rows faster."""
    for module in model.modules():
        if isinstance(module, nn.Linear):
            module.weight.data = module.weight.data.T.contiguous().T
