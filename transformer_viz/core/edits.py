"""Changes to one call's forward pass. Anything with `matches` and `apply` is an edit."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from fnmatch import fnmatchcase
from numbers import Integral
from typing import Protocol, runtime_checkable

from torch import Tensor

from transformer_viz.core.errors import InputError
from transformer_viz.core.language import tr
from transformer_viz.core.spec import ATTENTION, KINDS, Kind, Stack, attention_site


class Site(str):
    """A hook site's name, which also tells what the value at hand holds."""

    sentences: Tensor  # [row]: each row's place in the caller's list of texts
    positions: Tensor  # [position]: along the value's second-last axis, counted from the sentence's start
    padding: Tensor  # [row, position]: true where a shorter sentence has no token


@runtime_checkable
class Edit(Protocol):
    def matches(self, site: str) -> bool: ...

    def apply(self, value: Tensor, site: Site) -> Tensor:
        """The value to go on with. `value` itself must stay as it is."""


@dataclass(frozen=True)
class AblateHead:
    """Switch one head off: it still attends, but its output is zero. Layers and heads count from 0."""

    kind: Kind
    layer: int
    head: int

    def __post_init__(self) -> None:
        _check_kind(self.kind)

    def matches(self, site: str) -> bool:
        return site == attention_site(self.kind, self.layer, "heads")

    def apply(self, value: Tensor, site: str) -> Tensor:
        if self.head not in range(value.size(1)):
            raise matches_nothing(self)
        value = value.clone()
        value[:, self.head] = 0
        return value


@dataclass(frozen=True)
class CutEdge:
    """Keep one head's `query` from seeing one `key`: that score becomes −inf, so the others gain.

    Both are positions, counted from 0. In a text too short to have them, nothing changes.
    """

    kind: Kind
    layer: int
    head: int
    query: int
    key: int

    def __post_init__(self) -> None:
        _check_kind(self.kind)
        if not all(isinstance(at, Integral) and at >= 0 for at in (self.query, self.key)):
            raise InputError(f"{self} needs two positions, counted from 0.")
        if ATTENTION[self.kind].causal and self.key > self.query:
            raise InputError(f"{self} cuts nothing: the mask already hides later keys.")

    def matches(self, site: str) -> bool:
        return site == attention_site(self.kind, self.layer, "scores")

    def apply(self, value: Tensor, site: Site) -> Tensor:
        if self.head not in range(value.size(1)):
            raise matches_nothing(self)
        row = self.query - int(site.positions[0])
        if row not in range(value.size(2)) or self.key >= value.size(3):
            return value
        value = value.clone()
        value[:, self.head, row, self.key] = -math.inf
        seen = value[:, self.head, row, : self.query + 1 if ATTENTION[self.kind].causal else None]
        if seen.isneginf().all():
            raise InputError(
                tr("That cut would leave the head nothing to look at. Switch the head off instead.")
            )
        return value


@dataclass(frozen=True)
class AblateNeuron:
    """Switch one neuron of a feed-forward block off: its activation is zero at every position."""

    stack: Stack
    layer: int
    neuron: int

    def matches(self, site: str) -> bool:
        return site == f"{self.stack}.{self.layer}.feed_forward.hidden"

    def apply(self, value: Tensor, site: str) -> Tensor:
        if self.neuron not in range(value.size(-1)):
            raise matches_nothing(self)
        value = value.clone()
        value[..., self.neuron] = 0
        return value


@dataclass(frozen=True)
class ScaleScores:
    """Multiply every head's scores before the softmax. A factor of √d_k undoes the paper's scaling."""

    factor: float

    def __post_init__(self) -> None:
        if not (math.isfinite(self.factor) and abs(self.factor) <= 1e6):
            raise InputError(
                tr("The factor must be a number within ±1,000,000, not {factor}.", factor=self.factor)
            )

    def matches(self, site: str) -> bool:
        return site.endswith(".scores")

    def apply(self, value: Tensor, site: str) -> Tensor:
        return value.where(value.isneginf(), value * self.factor)  # a cut edge stays cut


@dataclass(frozen=True)
class Hook:
    """Call `function(value, site)` at every site that matches `pattern`, such as `"decoder.*.cross.q"`.

    The value's first axis is the batch. Change it in place, or return a tensor of the same shape to
    replace it. While decoding, decoder sites hold one position a call.
    """

    pattern: str
    function: Callable[[Tensor, Site], Tensor | None]

    def matches(self, site: str) -> bool:
        return fnmatchcase(site, self.pattern)

    def apply(self, value: Tensor, site: Site) -> Tensor:
        value = value.clone()  # it may be a view of the shared weights, or another site's value too
        replacement = self.function(value, site)
        if replacement is None:
            return value
        if not isinstance(replacement, Tensor) or replacement.shape != value.shape:
            raise InputError(f"The hook at {site} must return None or a tensor shaped {tuple(value.shape)}.")
        return replacement.to(value)


def listed_edits(edits: Iterable[Edit]) -> list[Edit]:
    """Edits that can be gone through more than once, even if they came from a generator."""
    if isinstance(edits, Iterable):
        edits = list(edits)
        if all(isinstance(edit, Edit) for edit in edits):
            return edits
    raise InputError(
        "edits takes a list of values such as AblateHead, ScaleScores and Hook(pattern, function)."
    )


def treat_rows_alike(edits: Iterable[Edit]) -> bool:
    """Whether the order of a batch's rows is nothing to these edits."""
    return all(isinstance(edit, AblateHead | AblateNeuron | CutEdge | ScaleScores) for edit in edits)


def matches_nothing(edit: Edit) -> InputError:
    return InputError(tr("{edit} matches nothing in this model. Layers and heads count from 0.", edit=edit))


def _check_kind(kind: str) -> None:
    if kind not in KINDS:
        raise InputError(
            tr(
                "The kind of attention is one of {kinds}, not {kind}.",
                kinds=", ".join(KINDS),
                kind=repr(kind),
            )
        )
