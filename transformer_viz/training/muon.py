"""Muon (Jordan et al. 2024), an optimiser for the layers' matrices. It is not the paper's, which is Adam.

Each matrix moves along its momentum with all singular values set near 1, so that rare directions learn
as fast as common ones. torch's own always works in bf16, which most CPUs only emulate.
"""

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
        for matrix in group["params"]:
            momentum = self.state[matrix].setdefault("momentum", torch.zeros_like(matrix))
            momentum.lerp_(matrix.grad, 1 - _MOMENTUM)
            ahead = matrix.grad.lerp(momentum, _MOMENTUM)  # Nesterov's look ahead
            direction = orthogonalised(ahead.to(self.dtype))
            matrix.sub_(direction, alpha=group["lr"] * _STEP_SIZE * max(matrix.shape) ** 0.5)


def orthogonalised(matrix: Tensor) -> Tensor:
    """Roughly U Vᵀ, where `matrix` is U S Vᵀ."""
    if matrix.size(0) > matrix.size(1):
        return orthogonalised(matrix.T).T
    a, b, c = _NEWTON_SCHULZ
    x = matrix / matrix.norm().clamp(min=1e-12)
    for _ in range(5):
        gram = x @ x.T
        x = torch.addmm(x, torch.addmm(gram, gram, gram, beta=b, alpha=c), x, beta=a)
    return x
