"""What a check finds, and the search that names a mistake.

A part is a few steps, and each step can be done in several ways, right or wrong. The combination with the
fewest slips that gives the student's numbers says what their code does.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import product
from typing import Any, NamedTuple

import torch
from torch import Tensor

from transformer_viz.core.language import tr

_MOST_SLIPS = 3  # with more, a match would begin to be chance


@dataclass(frozen=True)
class Mistake:
    name: str  # the same in every language, such as "softmax-axis"
    message: str
    section: str  # of the paper
    example: Mapping[str, Any] = field(
        default_factory=dict, repr=False
    )  # an input that shows it, and results

    def __str__(self) -> str:
        return f"{self.message} (§{self.section})" if self.section else self.message


class Picture(NamedTuple):
    """The student's numbers and ours: two matrices, or with `x` two curves."""

    title: str
    theirs: Tensor
    ours: Tensor
    x: Tensor | None = None


class Findings(NamedTuple):
    mistakes: Sequence[Mistake] = ()
    conventions: Sequence[str] = ()
    picture: Picture | None = None


class Way(NamedTuple):
    """One way to do one step."""

    does: Any
    says: str = ""  # marked: a right way's convention, or what is wrong
    slip: str = ""  # a wrong way's name


def closest(steps: Sequence[Sequence[Way]], fits: Callable[..., bool]) -> tuple[Way, ...] | None:
    """The ways, one for each step, for whose `does` values `fits` holds."""
    combinations = sorted((ways for ways in product(*steps) if slips(ways) <= _MOST_SLIPS), key=slips)
    return next((ways for ways in combinations if fits(*(way.does for way in ways))), None)


def mended(steps: Sequence[Sequence[Way]], ways: Sequence[Way] | None) -> list[Any]:
    """What each step should do: as the student has it where that is right, or else the paper's first way."""
    ways = ways or [step[0] for step in steps]
    return [(step[0] if way.slip else way).does for step, way in zip(steps, ways, strict=True)]


def slips(ways: Iterable[Way]) -> int:
    return sum(bool(way.slip) for way in ways)


def mistakes_of(ways: Iterable[Way], section: str) -> list[Mistake]:
    return [Mistake(way.slip, tr(way.says), section) for way in ways if way.slip]


def conventions_of(ways: Iterable[Way]) -> list[str]:
    return [tr(way.says) for way in ways if way.says and not way.slip]


def agree(theirs: Tensor, ours: Tensor, within: float = 2e-4) -> bool:
    """To single precision, with room for a different order of sums."""
    return theirs.shape == ours.shape and torch.allclose(theirs.double(), ours.double(), within, within)


def unknown(section: str, inputs: Mapping[str, Any], theirs: Tensor, ours: Tensor) -> Mistake:
    message = tr("The result is wrong, in a way that we have no name for. Here is the smallest input found.")
    return Mistake("unknown", message, section, {**inputs, "yours": theirs, "ours": ours})
