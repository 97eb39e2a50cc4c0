"""Muon (Jordan et al. 2024), an optimiser for the layers' matrices. It is not the paper's, which is Adam.

Each matrix moves along its momentum with all singular values set near 1, so that rare directions learn
as fast as common ones. torch's own always works in bf16, which most CPUs only emulate.
"""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor

_MOMENTUM = 0.9
_STEP_SIZE = 0.2  # the root mean square of a step at rate 1: about Adam's, so that one rate serves both
_NEWTON_SCHULZ = (3.4445, -4.7750, 2.0315)


class Muon(torch.optim.Optimizer):
    def __init__(self, matrices: Iterable[Tensor], dtype: torch.dtype = torch.float32) -> None:
        super().__init__(matrices, {"lr": 0.0})
        self.dtype = dtype

    @torch.no_grad()
    def step(self, closure: Any = None) -> None:  # type: ignore[override]
        (group,) = self.param_groups
        alike = defaultdict(list)  # matrices of one shape move together, since a GPU wants few launches
        for matrix in group["params"]:
            alike[matrix.shape].append(matrix)
            if "momentum" not in self.state[matrix]:
                self.state[matrix]["momentum"] = torch.zeros_like(matrix)
        for shape, matrices in alike.items():
            gradients = [matrix.grad for matrix in matrices]
            momenta = [self.state[matrix]["momentum"] for matrix in matrices]
            torch._foreach_lerp_(momenta, gradients, 1 - _MOMENTUM)
            ahead = torch.stack(gradients).lerp_(torch.stack(momenta), _MOMENTUM)  # Nesterov's look ahead
            directions = orthogonalised(ahead.to(self.dtype)).to(ahead.dtype).contiguous().unbind()
            torch._foreach_sub_(matrices, directions, alpha=group["lr"] * _STEP_SIZE * max(shape) ** 0.5)


def orthogonalised(matrices: Tensor) -> Tensor:
    """Roughly U Vᵀ, for each U S Vᵀ in `[matrix, row, column]`."""
    if matrices.size(1) > matrices.size(2):
        return orthogonalised(matrices.mT).mT
    a, b, c = _NEWTON_SCHULZ
    x = matrices / matrices.norm(dim=(1, 2), keepdim=True).clamp(min=1e-12)
    for _ in range(5):
        gram = x @ x.mT
        x = torch.baddbmm(x, torch.baddbmm(gram, gram, gram, beta=b, alpha=c), x, beta=a)
    return x
