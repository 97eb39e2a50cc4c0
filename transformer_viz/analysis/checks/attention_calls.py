"""The shapes in which a student's attention may want its inputs."""

from collections.abc import Callable
from dataclasses import dataclass
from inspect import Parameter
from typing import Any, NamedTuple

import torch
from torch import Tensor

from transformer_viz.analysis.checks.calling import (
    USUAL_NAMES,
    Function,
    as_arrays,
    call,
    numbers,
    parameters_of,
    wrong_shape,
)
from transformer_viz.core.language import marked


class Sizes(NamedTuple):
    """All different, so that no axis can stand in for another."""

    batch: int = 2
    heads: int = 3
    queries: int = 4
    keys: int = 5
    d_k: int = 11
    d_v: int = 7


class Inputs(NamedTuple):
    q: Tensor  # [batch, head, position, width], all three
    k: Tensor
    v: Tensor

    @classmethod
    def of(cls, sizes: Sizes, whole: bool = False) -> "Inputs":
        """Always the same. `whole` numbers are easier to follow by hand."""
        chance = torch.Generator().manual_seed(0)
        shapes = (sizes.queries, sizes.d_k), (sizes.keys, sizes.d_k), (sizes.keys, sizes.d_v)
        drawn = (torch.randn(sizes.batch, sizes.heads, *shape, generator=chance) for shape in shapes)
        return cls(*((2 * each).round() + 0.0 if whole else each for each in drawn))


class Layout(NamedTuple):
    """`[batch, head, position, width]` as the function takes it, which may leave room for one of an axis."""

    fixed: dict[str, int]
    there: Callable[[Tensor], Tensor]
    back: Callable[[Tensor], Tensor]
    says: str = ""


LAYOUTS = (
    Layout({}, lambda x: x, lambda x: x),
    Layout(
        {"heads": 1},
        lambda x: x[:, 0],
        lambda x: x[:, None],
        marked("It takes one head: [batch, position, d]."),
    ),
    Layout(
        {},
        lambda x: x.transpose(1, 2).contiguous(),
        lambda x: x.transpose(1, 2),
        marked("It takes the heads third: [batch, position, head, d]."),
    ),
    Layout(
        {"batch": 1, "heads": 1},
        lambda x: x[0, 0],
        lambda x: x[None, None],
        marked("It takes one head of one sentence: [position, d]."),
    ),
)


class MaskShape(NamedTuple):
    """Which of `[batch, head, query, key]` a mask has ("b"), holds once ("1") or lacks ("-")."""

    axes: str
    says: str = ""

    def seen(self, sizes: Sizes) -> Tensor:
        """Every query sees a key and every key is seen, and yet the pattern has no symmetry."""
        batch, head, query, key = (
            torch.arange(size if axis.isalpha() else 1) for size, axis in zip(sizes, self.axes, strict=False)
        )
        turn = batch[:, None, None, None] + head[:, None, None] + query[:, None]
        return (key + 2 * turn) % 3 != 1

    def given(self, mask: Tensor) -> Tensor:
        return mask[tuple(0 if axis == "-" else slice(None) for axis in self.axes)]


_OWN_HEAD_AXIS = marked("The mask comes as [batch, query, key].")
MASK_SHAPES = (
    MaskShape("b1qk"),
    MaskShape("b-qk", _OWN_HEAD_AXIS),
    MaskShape("--qk", marked("The mask comes as [query, key].")),
    MaskShape("bhqk", marked("The mask comes as [batch, head, query, key].")),
    MaskShape("b--k", marked("The mask comes as [batch, key].")),
)


@dataclass(frozen=True)
class Caller:
    function: Function
    layout: Layout
    arrays: bool  # NumPy's
    blank: tuple[MaskShape, Function] | None = None  # its shape and spelling, if a mask must always be given

    def arguments(self, inputs: Inputs, mask: Tensor | None) -> dict[str, Any]:
        if mask is None and self.blank:
            shape, spell = self.blank
            sizes = Sizes(len(inputs.q), inputs.q.size(1), inputs.q.size(2), inputs.k.size(2))
            mask = shape.given(spell(torch.ones_like(shape.seen(sizes))))
        given = {name: self.layout.there(each) for name, each in inputs._asdict().items()} | {"mask": mask}
        return as_arrays(given) if self.arrays else given

    def __call__(self, inputs: Inputs, mask: Tensor | None = None) -> tuple[Tensor, Tensor | None]:
        """The output in our layout, and whatever came with it."""
        given = self.arguments(inputs, mask)
        result = call(self._by_its_signature, given)
        parts = result if isinstance(result, tuple | list) and len(result) == 2 else [result, None]
        first, second = (None if at and part is None else numbers(part) for at, part in enumerate(parts))
        wanted = self.layout.there(inputs.q[..., :1].expand(-1, -1, -1, inputs.v.size(-1))).shape
        for output, other in ((first, second), (second, first)):
            if output is not None and output.shape == wanted:
                return self.layout.back(output).float(), other
        assert first is not None
        raise wrong_shape(given, first, wanted)

    def _by_its_signature(self, q: Any, k: Any, v: Any, mask: Any) -> Any:
        """The mask may have any name and place, and may have no default. d_k may be an argument."""
        later = parameters_of(self.function)[3:]
        needed = [
            each.name for each in later if each.default is Parameter.empty and "VAR" not in each.kind.name
        ]
        widths = {name: q.shape[-1] for name in needed if USUAL_NAMES["d_k"].fullmatch(name)}
        if mask is None and len(needed) == len(widths):
            return self.function(q, k, v, **widths)
        named = next((each for each in later if "mask" in each.name), None)
        if named and named.kind is not Parameter.POSITIONAL_ONLY:
            return self.function(q, k, v, **widths, **{named.name: mask})
        return self.function(q, k, v, mask, **widths)
