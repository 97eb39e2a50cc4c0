"""Attention maps from any PyTorch code, with the tokens that label them."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor

from transformer_viz.analysis.watching import record
from transformer_viz.core.errors import InputError
from transformer_viz.core.files import write_atomically
from transformer_viz.core.language import tr
from transformer_viz.core.spec import Kind
from transformer_viz.core.words import WORD_START
from transformer_viz.views.shared.choices import listed, one_of
from transformer_viz.views.shared.maps import MAIN_KIND, AttentionMap, Axis, Role
from transformer_viz.views.shared.watched_html import document, stacks_html

Weights = Tensor | np.ndarray
_NUMBER = re.compile(r"(?<![^.])\d+(?![^.#])")  # a whole part of a module's path, as a ModuleList gives it
_KINDS: tuple[Kind, ...] = ("encoder", "decoder", "cross")


def watch(module: Callable[..., Any], /, *args: Any, **kwargs: Any) -> "AttentionMaps":
    """Run `module(*args, **kwargs)`, and give every attention map in it, before any dropout.

    The result maps each module's name to its `[batch, head, query, key]` weights, in the order of the calls.
    Its `output` is what the module returned.
    """
    if not callable(module):
        raise InputError(
            tr("tv.watch runs a PyTorch module. For a model from tv.load, use its trace method.")
        )
    maps, output = record(module, *args, **kwargs)
    if not maps:
        raise InputError(
            tr(
                "The module ran, but no softmax in it went on to mix values. "
                "TorchScript and custom kernels cannot be looked into."
            )
        )
    watched = AttentionMaps(maps)
    watched.output = output
    return watched


class AttentionMaps(Mapping[str, Tensor]):
    """`[batch, head, query, key]` weights by name. In a notebook they draw themselves.

    `weights` is one tensor, a list with one for each layer, or a mapping from names. A tensor may leave out
    the batch, or the batch and the head. The other arguments are those of `with_tokens`.
    """

    output: Any = None

    def __init__(
        self,
        weights: Weights | Sequence[Weights] | Mapping[str, Weights],
        tokens: Sequence[str] | None = None,
        target: Sequence[str] | None = None,
        *,
        item: int = 0,
    ) -> None:
        if isinstance(weights, list | tuple):
            weights = {f"layers.{layer}": each for layer, each in enumerate(weights)}
        named = weights if isinstance(weights, Mapping) else {"attention": weights}
        self._maps = {str(name): _four_axes(each) for name, each in listed(named.items(), "weights")}
        self._item = one_of(range(min(map(len, self._maps.values()))), item, "item")
        self._source = self._axis(tokens, "tokens", "text" if target is None else "source")
        self._target = self._axis(target, "target", "read")

    def with_tokens(
        self, tokens: Sequence[str], target: Sequence[str] | None = None, *, item: int = 0
    ) -> "AttentionMaps":
        """The same maps, labelled. `target` is what a decoder read, and `item` the batch's row to draw."""
        labelled = AttentionMaps(self._maps, tokens, target, item=item)
        labelled.output = self.output
        return labelled

    def save(self, path: str | PathLike[str]) -> None:
        """Write one HTML file with every head, which needs no network."""
        write_atomically(Path(path).expanduser(), document(self.stacks()).encode())

    def stacks(self) -> dict[str, AttentionMap]:
        """Maps whose names differ only in numbers, as `[layer, head, query, key]` under "layers.*.attn"."""
        groups: dict[tuple[str, torch.Size], dict[str, list[Tensor]]] = {}
        for name, weights in self._maps.items():
            layers = groups.setdefault((_pattern(name), weights.shape[1:]), {})
            layers.setdefault(_layer(name, heads=weights.size(1)), []).append(weights[self._item])
        stacks: dict[str, Tensor] = {}
        for (pattern, shape), layers in groups.items():
            heads = [torch.cat(each) for each in layers.values()]
            even = len({len(each) for each in heads}) == 1
            name = f"{pattern} {list(shape)}" if pattern in stacks else pattern
            stacks[name] = torch.stack(heads) if even else torch.cat(heads)[:, None]
        kinds = self._kinds(list(stacks.values()))
        return {name: self._labelled(stacks[name], kind) for name, kind in zip(stacks, kinds, strict=True)}

    def view(
        self,
        kind: str = MAIN_KIND,
        layer: int | None = None,
        head: int | None = None,
        *,
        words: bool = False,
        hide_special: bool = False,
    ) -> AttentionMap:
        """As `attention_map` does for a trace. `kind` may also be the name of a stack or of one map."""
        stacks = self.stacks()
        choices = {shown.kind: shown for shown in reversed(stacks.values()) if shown.kind} | stacks
        if kind is MAIN_KIND:
            shown = [*stacks.values()][-1]
        elif kind in self._maps and kind not in stacks:
            weights = self._maps[kind][self._item][None]
            alike = stacks.get(f"{_pattern(kind)} {list(weights.shape[1:])}") or stacks[_pattern(kind)]
            shown = replace(alike, weights=weights)
        else:
            shown = choices[one_of(choices, kind, "kind")]
        shown = shown if layer is None else shown.select(layer, head)
        shown = shown.merge_words() if words else shown
        return shown.hide_special() if hide_special else shown

    def __getitem__(self, name: str) -> Tensor:
        return self._maps[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._maps)

    def __len__(self) -> int:
        return len(self._maps)

    def __repr__(self) -> str:
        return "\n".join(f"{name}: {list(weights.shape)}" for name, weights in self._maps.items())

    def _repr_html_(self) -> str:
        return stacks_html(self.stacks())

    def _axis(self, tokens: Sequence[str] | None, name: str, role: Role) -> Axis | None:
        if tokens is None:
            return None
        labels = [
            str(token) for token in listed(tokens.tolist() if hasattr(tokens, "tolist") else tokens, name)
        ]
        lengths = sorted({length for weights in self._maps.values() for length in weights.shape[-2:]})
        if len(labels) not in lengths:
            refusal = tr("{name} has {count} entries, but these maps have {lengths} positions.")
            raise InputError(
                refusal.format(name=name, count=len(labels), lengths=", ".join(map(str, lengths)))
            )
        return Axis(_pieces(labels), [bool(re.fullmatch(r"<.+>|\[.+\]", each)) for each in labels], role)

    def _kinds(self, stacks: list[Tensor]) -> Sequence[Kind | None]:
        """Sizes tell the kinds apart. With sentences of one length, the causal mask and the order must."""
        if not self._source or not self._target:
            return [None] * len(stacks)
        source, target = len(self._source.labels), len(self._target.labels)
        if source != target:
            sizes = dict(zip([(source, source), (target, target), (target, source)], _KINDS, strict=True))
            return [sizes.get((each.size(-2), each.size(-1))) for each in stacks]
        causal = [not each.triu(1).any() for each in stacks]
        if not any(causal):
            return [*[_KINDS[0]] * len(stacks), *_KINDS[1:]][-len(stacks) :]
        first = causal.index(True)
        return [_KINDS[0 if at < first else 1 if masked else 2] for at, masked in enumerate(causal)]

    def _labelled(self, weights: Tensor, kind: Kind | None) -> AttentionMap:
        def fitting(length: int, target_first: bool) -> Axis:
            given = (self._target, self._source) if target_first else (self._source, self._target)
            numbered = Axis([f"{WORD_START}{at}" for at in range(length)], [False] * length, "text")
            return next((axis for axis in given if axis and len(axis.labels) == length), numbered)

        queries = fitting(weights.size(-2), target_first=kind in ("decoder", "cross"))
        return AttentionMap(weights, queries, fitting(weights.size(-1), kind == "decoder"), kind=kind)


def as_maps(given: AttentionMaps | Weights) -> AttentionMaps:
    return given if isinstance(given, AttentionMaps) else AttentionMaps(given)


def _four_axes(weights: object) -> Tensor:
    if not isinstance(weights, Tensor | np.ndarray) or not 2 <= weights.ndim <= 4 or 0 in weights.shape:
        given = list(weights.shape) if isinstance(weights, Tensor | np.ndarray) else type(weights).__name__
        wanted = tr(
            "Weights are a tensor of shape [batch, head, query, key], or its last 2 or 3 axes, not {given}."
        )
        raise InputError(wanted.format(given=given))
    return torch.as_tensor(weights).detach().to("cpu", torch.float32)[(None,) * (4 - weights.ndim)]


def _pattern(name: str) -> str:
    return _NUMBER.sub("*", name.partition("#")[0])


def _layer(name: str, heads: int) -> str:
    """Where each head is a module of its own, as "blocks.0.heads.3" is, those of one list make a layer."""
    listed_head = heads == 1 and re.search(r"heads?\.\d+", name)
    return re.sub(r"(heads?)\.\d+", r"\1", name) if listed_head else name


def _pieces(tokens: list[str]) -> list[str]:
    """Tokens in our spelling, whether a word's start is marked (▁, Ġ), or its rest (##), or neither."""
    if any(token.startswith((WORD_START, "Ġ")) for token in tokens):
        return [token.replace("Ġ", WORD_START) for token in tokens]
    return [token[2:] if re.match(r"##.", token) else WORD_START + token for token in tokens]
