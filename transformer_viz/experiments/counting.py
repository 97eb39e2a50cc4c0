"""§4: recalling a letter by its place.

At each position of a random string, name the letters that stand 1, 2, 4, … places back.
"""

from dataclasses import dataclass
from functools import partial

import torch
import torch.nn.functional as F
from torch import Tensor

from transformer_viz.experiments.ledger import Ledger, Row
from transformer_viz.experiments.letters import (
    LETTERS,
    UNASKED,
    learn,
)
from transformer_viz.experiments.mixers import build, contest
from transformer_viz.model.attention import causal_mask


@dataclass(frozen=True)
class Setup:
    distances: tuple[int, ...] = (1, 2, 4, 8, 16, 32)  # attention has a head for each
    length: int = 48
    d_model: int = 48
    batch_strings: int = 16
    steps: int = 800
    middle_rate: float = 0.016


def run(ledger: Ledger, setup: Setup) -> None:
    contest(ledger, partial(_measure, setup, ledger.device), setup.middle_rate)


def earlier_letters(letters: Tensor, distances: tuple[int, ...]) -> Tensor:
    """`[string, position, distance]`."""
    return torch.stack([F.pad(letters[:, :-back], (back, 0), value=UNASKED) for back in distances], -1)


def _measure(setup: Setup, device: torch.device, trial: bool, layer: str, rate: float, seed: int) -> Row:
    torch.manual_seed(seed)
    reader = build(layer, setup.d_model, len(setup.distances), len(setup.distances)).to(device)
    visible = causal_mask(setup.length, device)

    def ask(number: int, random: torch.Generator) -> tuple[Tensor, Tensor]:
        letters = torch.randint(LETTERS, (number, setup.length), generator=random).to(device)
        return reader(letters, visible), earlier_letters(letters, setup.distances)

    row, right = learn(reader, ask, setup.batch_strings, setup.steps, rate, seed)
    accuracy = right[:, max(setup.distances) :].float().mean((0, 1))  # where every distance is asked
    return row if trial else row | {"accuracy": [round(share, 4) for share in accuracy.tolist()]}
