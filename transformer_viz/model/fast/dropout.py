"""§5.4 Residual dropout, with fewer random draws than torch's."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn


class Dropout(nn.Dropout):
    def forward(self, input: Tensor) -> Tensor:
        return dropout(input, self.p, self.training)


def dropout(x: Tensor, rate: float, training: bool) -> Tensor:
    """Zero each element with probability `rate`, and scale the others to keep the mean."""
    if not training or rate == 0:
        return x
    if x.device.type != "cpu":
        return F.dropout(x, rate)
    # On a CPU, one random draw per element costs as much as a projection. Cut each 64-bit draw in four.
    draws = torch.empty((x.numel() + 3) // 4, dtype=torch.int64).random_(-(2**63), None)
    uniform = draws.view(torch.int16)[: x.numel()].view(x.shape)
    keep = uniform.to(x.dtype).ge_(round(rate * 2**16) - 2**15)
    return x * keep.mul_(1 / (1 - rate))
