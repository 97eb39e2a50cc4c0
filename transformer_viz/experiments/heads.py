"""§3.2.2: one attention layer must fetch letters from several places at once, with few heads or many.

At each position, name in order the letters that stand at some fixed offsets from it.
"""

from dataclasses import dataclass
from functools import partial

import torch
from torch import Tensor

from transformer_viz.experiments.fairness import best_rates, repeat
from transformer_viz.experiments.ledger import Ledger, Row
from transformer_viz.experiments.letters import LETTERS, Reader, learn, reader_config

_OFFSETS = (-1, 1, -2, 2)  # a task of n places asks for the first n
_MARGIN = max(_OFFSETS)  # positions this near an end are not asked


@dataclass(frozen=True)
class Setup:
    places: tuple[int, ...] = (1, 2, 4)
    heads: tuple[int, ...] = (1, 2, 4, 8)
    d_model: int = 64
    length: int = 16
    batch_strings: int = 16
    steps: int = 500
    middle_rate: float = 0.016


def run(ledger: Ledger, setup: Setup) -> None:
    measure = partial(_measure, setup, ledger.device)

    def trial(places: int, heads: int, rate: float) -> float:
        return float(ledger.run(measure, trial=True, places=places, heads=heads, rate=rate, seed=0)["loss"])

    def score(places: int, rates: dict[int, float], heads: int, seed: int) -> float:
        row = ledger.run(measure, trial=False, places=places, heads=heads, rate=rates[heads], seed=seed)
        return float(row["accuracy"])

    for places in setup.places:
        rates = best_rates(setup.heads, partial(trial, places), setup.middle_rate)
        repeat(setup.heads, partial(score, places, rates))


def neighbours(letters: Tensor, places: int) -> Tensor:
    """`[string, asked position, place]`."""
    return torch.stack([letters.roll(-offset, 1) for offset in _OFFSETS[:places]], -1)[:, _MARGIN:-_MARGIN]


def _measure(
    setup: Setup, device: torch.device, trial: bool, places: int, heads: int, rate: float, seed: int
) -> Row:
    torch.manual_seed(seed)
    reader = Reader(reader_config(1, setup.d_model, 2 * setup.d_model, heads), places).to(device)

    def ask(number: int, random: torch.Generator) -> tuple[Tensor, Tensor]:
        letters = torch.randint(LETTERS, (number, setup.length), generator=random).to(device)
        return reader(letters)[:, _MARGIN:-_MARGIN], neighbours(letters, places)

    row, right = learn(reader, ask, setup.batch_strings, setup.steps, rate, seed)
    return row if trial else row | {"accuracy": round(float(right.all(-1).float().mean()), 4)}
