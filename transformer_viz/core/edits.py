"""Changes to one call's forward pass. Anything with `matches` and `apply` is an edit."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from fnmatch import fnmatchcase
from typing import Protocol, runtime_checkable

from torch import Tensor

from transformer_viz.core.errors import InputError
from transformer_viz.core.language import tr
from transformer_viz.core.spec import KINDS, Kind, attention_site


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
        if self.kind not in KINDS:
            raise InputError(
                tr(
                    "The kind of attention is one of {kinds}, not {kind}.",
                    kinds=", ".join(KINDS),
                    kind=repr(self.kind),
                )
            )

    def matches(self, site: str) -> bool:
        return site == attention_site(self.kind, self.layer, "heads")

    def apply(self, value: Tensor, site: str) -> Tensor:
        if self.head not in range(value.size(1)):
            raise matches_nothing(self)
        value = value.clone()
        value[:, self.head] = 0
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
        return value * self.factor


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
    return all(isinstance(edit, AblateHead | ScaleScores) for edit in edits)


def matches_nothing(edit: Edit) -> InputError:
    return InputError(tr("{edit} matches nothing in this model. Layers and heads count from 0.", edit=edit))
