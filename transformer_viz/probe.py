"""Hook sites, and the edits that act on them.

A model's modules hold weights only. Whatever reads or changes a forward pass travels with the call
in a `Probe`, so one loaded model serves many threads.
"""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from fnmatch import fnmatchcase
from typing import Literal

from torch import Tensor

from transformer_viz.errors import InputError

Kind = Literal["encoder", "decoder", "cross"]
KINDS: tuple[Kind, ...] = ("encoder", "decoder", "cross")

_ATTENTION_SCOPES = {"encoder": "encoder.{}.self", "decoder": "decoder.{}.self", "cross": "decoder.{}.cross"}
_ATTENTION_SITES = ("q", "k", "v", "raw_scores", "scores", "weights", "heads", "output", "residual")
_FEED_FORWARD_SITES = ("hidden", "output", "residual")


def attention_site(kind: Kind, layer: int, name: str) -> str:
    """`attention_site("cross", 2, "weights")` is `"decoder.2.cross.weights"`."""
    return f"{_ATTENTION_SCOPES[kind].format(layer)}.{name}"


def site_names(encoder_layers: int, decoder_layers: int) -> tuple[str, ...]:
    """Every site of a forward pass, in the order computed."""
    names: list[str] = []
    for stack, layers, attentions in (
        ("encoder", encoder_layers, ["self"]),
        ("decoder", decoder_layers, ["self", "cross"]),
    ):
        names += [f"{stack}.embeddings", f"{stack}.positions", f"{stack}.input"]
        for layer in range(layers):
            names += [f"{stack}.{layer}.{block}.{name}" for block in attentions for name in _ATTENTION_SITES]
            names += [f"{stack}.{layer}.feed_forward.{name}" for name in _FEED_FORWARD_SITES]
        names.append(f"{stack}.output")
    return tuple(names)


@dataclass(frozen=True)
class AblateHead:
    """Switch one head off: it still attends, but its output is zero. Layers and heads count from 0."""

    kind: Kind
    layer: int
    head: int

    def __post_init__(self) -> None:
        if self.kind not in KINDS:
            raise InputError(f"The kind of attention is one of {', '.join(KINDS)}, not {self.kind!r}.")

    def matches(self, site: str) -> bool:
        return site == attention_site(self.kind, self.layer, "heads")

    def apply(self, value: Tensor, site: str) -> Tensor:
        value = value.clone()
        value[:, self.head] = 0
        return value


@dataclass(frozen=True)
class ScaleScores:
    """Multiply every head's scores before the softmax. A factor of √d_k undoes the paper's scaling."""

    factor: float

    def __post_init__(self) -> None:
        if not (math.isfinite(self.factor) and abs(self.factor) <= 1e6):
            raise InputError(f"The factor must be a number within ±1,000,000, not {self.factor}.")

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
    function: Callable[[Tensor, str], Tensor | None]

    def matches(self, site: str) -> bool:
        return fnmatchcase(site, self.pattern)

    def apply(self, value: Tensor, site: str) -> Tensor:
        value = value.clone()  # it may be a view of the shared weights, or another site's value too
        replacement = self.function(value, site)
        if replacement is None:
            return value
        if not isinstance(replacement, Tensor) or replacement.shape != value.shape:
            raise InputError(f"The hook at {site} must return None or a tensor shaped {tuple(value.shape)}.")
        return replacement.to(value)


Edit = AblateHead | ScaleScores | Hook


def listed_edits(edits: Iterable[Edit]) -> list[Edit]:
    """Edits that can be gone through more than once, even if they came from a generator."""
    if isinstance(edits, Iterable):
        edits = list(edits)
        if all(isinstance(edit, Edit) for edit in edits):
            return edits
    raise InputError("edits takes a list of AblateHead, ScaleScores and Hook(pattern, function) values.")


@dataclass(frozen=True)
class Probe:
    """Applies edits at the sites of one call and, given a `captured` dict, records every site in it."""

    edits: dict[str, list[Edit]] = field(default_factory=dict)
    captured: dict[str, Tensor] | None = None
    scope: str = ""

    @classmethod
    def with_edits(
        cls,
        edits: Sequence[Edit],
        sites: Sequence[str],
        heads: int,
        captured: dict[str, Tensor] | None = None,
    ) -> "Probe":
        """Bind edits to a model's sites. One that matches nothing raises."""
        by_site: dict[str, list[Edit]] = {}
        for edit in listed_edits(edits):
            matched = [site for site in sites if edit.matches(site)]
            if not matched or (isinstance(edit, AblateHead) and edit.head not in range(heads)):
                raise InputError(f"{edit} matches nothing in this model. Layers and heads count from 0.")
            for site in matched:
                by_site.setdefault(site, []).append(edit)
        return cls(by_site, captured)

    @property
    def active(self) -> bool:
        return self.captured is not None or bool(self.edits)

    def at(self, scope: str) -> "Probe":
        """The same probe, one level further down the site names."""
        return replace(self, scope=f"{self.scope}{scope}.") if self.active else self

    def watches(self, *names: str) -> bool:
        return self.captured is not None or any(self.scope + name in self.edits for name in names)

    def __call__(self, name: str, value: Tensor) -> Tensor:
        site = self.scope + name
        for edit in self.edits.get(site, ()):
            value = edit.apply(value, site)
        if self.captured is not None:
            self.captured[site] = value
        return value


NO_PROBE = Probe()
