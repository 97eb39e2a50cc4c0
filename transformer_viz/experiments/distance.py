"""§4: recalling a letter by a cue.

Every letter stands twice in a string. At its second place, name the letter that followed its first.
"""

from dataclasses import dataclass
from functools import partial
from itertools import pairwise

import torch
from torch import Tensor

from transformer_viz.experiments.ledger import Ledger, Row
from transformer_viz.experiments.letters import LETTERS, TEST_SEED, TEST_STRINGS, UNASKED, learn
from transformer_viz.experiments.mixers import build, contest
from transformer_viz.model.attention import causal_mask

LENGTH = 2 * LETTERS


@dataclass(frozen=True)
class Setup:
    distances: tuple[int, ...] = (1, 2, 4, 8, 16, 32, LENGTH)  # each group runs up to the next
    d_model: int = 48
    heads: int = 2
    batch_strings: int = 16
    steps: int = 1500
    middle_rate: float = 0.008


def run(ledger: Ledger, setup: Setup) -> None:
    contest(ledger, partial(_measure, setup, ledger.device), setup.middle_rate)


def strings(number: int, random: torch.Generator) -> tuple[Tensor, Tensor, Tensor]:
    """The letters, the answers, and how far back each answer stands: all `[string, position]`."""
    letters = torch.rand(number, LENGTH, generator=random).argsort() % LETTERS
    needed = (letters[:, :, None] == letters[:, None]).int().argmax(-1) + 1  # just after the first place
    distance = torch.arange(LENGTH) - needed
    answers = letters.gather(1, needed.clamp(max=LENGTH - 1))
    return letters, answers.masked_fill(distance < 1, UNASKED), distance


def _measure(setup: Setup, device: torch.device, trial: bool, layer: str, rate: float, seed: int) -> Row:
    torch.manual_seed(seed)
    reader, visible = build(layer, setup.d_model, setup.heads).to(device), causal_mask(LENGTH, device)

    def ask(number: int, random: torch.Generator) -> tuple[Tensor, Tensor]:
        letters, answers, _ = strings(number, random)
        return reader(letters.to(device), visible), answers[..., None].to(device)

    row, right = learn(reader, ask, setup.batch_strings, setup.steps, rate, seed)
    distance = strings(TEST_STRINGS, torch.Generator().manual_seed(TEST_SEED))[2]
    groups = [right.cpu()[(low <= distance) & (distance < high)] for low, high in pairwise(setup.distances)]
    return row if trial else row | {"accuracy": [round(float(each.float().mean()), 4) for each in groups]}
