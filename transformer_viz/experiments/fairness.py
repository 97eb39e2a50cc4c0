"""What every contender gets alike: the optimiser, the search for a rate, and the seeds."""

from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise
from typing import TypeVar

import torch
from torch import Tensor, nn

Contender = TypeVar("Contender")
_MOST_RATES = 6


def train(
    model: nn.Module, losses: Iterator[Tensor], rate: float, steps: int, warmup: int, clip: bool = True
) -> None:
    """The paper's Adam. The rate falls in a line to zero, and is held back for the first `warmup` steps."""
    parameters = list(model.train().parameters())
    adam = torch.optim.Adam(parameters, betas=(0.9, 0.98), eps=1e-9, fused=True)
    for step in range(steps):
        adam.param_groups[0]["lr"] = rate * min(1, (step + 1) / max(1, warmup)) * (1 - step / steps)
        next(losses).backward()
        if clip:
            nn.utils.clip_grad_norm_(parameters, 1.0, foreach=True)
        adam.step()
        adam.zero_grad()
    model.eval()


def best_rates(
    contenders: Sequence[Contender], loss: Callable[[Contender, float], float], middle: float
) -> dict[Contender, float]:
    """Each one's best of the same rates, a factor of 2 apart. A best at an edge widens the grid for all."""
    rates = [middle / 2, middle, middle * 2]
    while True:
        best = {each: min((loss(each, rate), rate) for rate in rates)[1] for each in contenders}
        if len(rates) < _MOST_RATES and rates[-1] in best.values():
            rates.append(rates[-1] * 2)
        elif len(rates) < _MOST_RATES and rates[0] in best.values():
            rates.insert(0, rates[0] / 2)
        else:
            return best


def repeat(contenders: Sequence[Contender], score: Callable[[Contender, int], float]) -> None:
    """Run two seeds of each, and a third if the scores of any two contenders overlap."""
    ranges = sorted(sorted([score(each, 1), score(each, 2)]) for each in contenders)
    if any(lower[1] >= higher[0] for lower, higher in pairwise(ranges)):
        for each in contenders:
            score(each, 3)


def count_parameters(model: nn.Module) -> int:
    return sum(parameter.numel() for parameter in model.parameters())
