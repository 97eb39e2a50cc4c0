"""Attention maps with their labels, and the ways to view one."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal, cast

import pandas as pd
import torch
from torch import Tensor

from transformer_viz.core.errors import InputError
from transformer_viz.core.language import marked, tr
from transformer_viz.core.spec import Kind, ModelSpec
from transformer_viz.core.trace import START_TOKEN, Rows, Stream, Trace
from transformer_viz.core.words import follows_break, spell, word_spans
from transformer_viz.generate.model import Model
from transformer_viz.views.shared.cells import places

Role = Literal["source", "predicted", "read", "text"]  # "text" where a model has one stack
END_TOKEN = "</s>"
KIND_NAMES: dict[Kind, str] = {
    "encoder": marked("Encoder"),
    "decoder": marked("Decoder"),
    "cross": marked("Cross"),
}


class _Default(str):
    """Tells an argument that was left out from one that was given."""


MAIN_KIND = cast(Kind, _Default("cross"))  # as a default: a translator's cross-attention, or the only kind


def chosen_kind(trace: Trace, kind: Kind) -> Kind:
    return trace.kinds[-1] if kind is MAIN_KIND else kind


def kind_names(info: ModelSpec) -> dict[Kind, str]:
    """The kinds of attention that a model has, worded. The main one is the last."""
    return {kind: tr(KIND_NAMES[kind]) for kind in info.attention}


def head_name(layer: int, head: int | None) -> str:
    if head is None:
        return tr("Layer {layer}, mean of its heads", layer=layer)
    return tr("Layer {layer}, head {head}", layer=layer, head=head)


@dataclass(frozen=True)
class Axis:
    """The queries or the keys of a map."""

    labels: list[str]
    special: list[bool]
    role: Role
    language: str = ""
    unit: Literal["token", "word"] = "token"
    openers: frozenset[int] = frozenset()  # positions that follow a break, though it is hidden now

    def words(self) -> tuple["Axis", Tensor]:
        """This axis in words, and `[word, token]`: 1 where the token is a piece of the word."""
        spans = word_spans(self.labels, self.special)
        membership = torch.zeros(len(spans), len(self.labels))
        for word, span in enumerate(spans):
            membership[word, span.start : span.stop] = 1
        labels = [spell(self.labels[span.start : span.stop]) for span in spans]
        special = [self.special[span.start] for span in spans]
        return replace(self, labels=labels, special=special, unit="word"), membership

    def without_special(self) -> tuple["Axis", list[int]]:
        """This axis without special tokens, unless it has no others, and the positions kept."""
        kept = [at for at, special in enumerate(self.special) if not special or all(self.special)]
        labels, special = [self.labels[at] for at in kept], [self.special[at] for at in kept]
        openers = frozenset(
            new for new, at in enumerate(kept) if follows_break(self.labels, self.special, at)
        )
        return replace(self, labels=labels, special=special, openers=openers), kept


@dataclass(frozen=True, eq=False)
class AttentionMap:
    """One head's `[query, key]` weights, or a whole `[layer, head, query, key]` stack of them."""

    weights: Tensor
    queries: Axis
    keys: Axis
    norm_weighted: bool = False
    hidden_share: float = 0.0  # of the rows shown, what went to the special tokens that are not
    kind: Kind | None = None  # these three say where it was taken, as far as that is known
    layer: int | None = None
    head: int | None = None

    @classmethod
    def from_tokens(
        cls,
        weights: Tensor,
        kind: Kind,
        source_tokens: Sequence[str],
        target_tokens: Sequence[str],
        source_language: str = "",
        target_language: str = "",
        rows: Rows = "predicted",
    ) -> "AttentionMap":
        """Label bare `[..., query, key]` weights, such as a training snapshot's."""
        source = Axis(list(source_tokens), [t == END_TOKEN for t in source_tokens], "source", source_language)
        target = Axis(
            list(target_tokens), [t == END_TOKEN for t in target_tokens], "predicted", target_language
        )
        return cls(weights, *_axes(kind, source, target, rows), kind=kind)

    @property
    def measure(self) -> str:
        return tr("weight × norm") if self.norm_weighted else tr("weight")

    def select(self, layer: int, head: int | None = None) -> "AttentionMap":
        """One head of a stack or, without `head`, the mean of a layer's."""
        layers, heads = self.weights.shape[:2]
        if layer not in range(layers) or head not in (None, *range(heads)):
            raise InputError(
                tr(
                    "Choose a layer from 0 to {layer} and a head from 0 to {head}.",
                    layer=layers - 1,
                    head=heads - 1,
                )
            )
        weights = self.weights[layer].mean(0) if head is None else self.weights[layer, head]
        return replace(self, weights=weights, layer=layer, head=head)

    def merge_words(self) -> "AttentionMap":
        """A word receives the sum of its pieces and gives their mean, so rows keep their total."""
        (queries, rows), (keys, columns) = self.queries.words(), self.keys.words()
        weights = (rows / rows.sum(1, keepdim=True)) @ self.weights @ columns.T
        return replace(self, weights=weights, queries=queries, keys=keys)

    def hide_special(self) -> "AttentionMap":
        """Drop special tokens. Plain weights are scaled back to a sum of 1; norms keep their size."""
        (queries, rows), (keys, columns) = self.queries.without_special(), self.keys.without_special()
        whole = self.weights[..., rows, :]
        shown = whole[..., columns]
        tiny = torch.finfo(whole.dtype).tiny  # a row may have nothing left
        hidden_share = float((whole.sum() - shown.sum()).clamp(min=0) / whole.sum().clamp(min=tiny))
        if not self.norm_weighted:
            shown = shown / shown.sum(-1, keepdim=True).clamp(min=tiny)
        return replace(self, weights=shown, queries=queries, keys=keys, hidden_share=hidden_share)

    def frame(self) -> pd.DataFrame:
        """One row per cell. Positions tell repeated words apart."""
        names = ["layer", "head", "query_position", "key_position"][-self.weights.dim() :]
        table = places(self.weights.shape, *names)
        table.insert(len(names) - 1, "query", pd.Series(self.queries.labels)[table.query_position].to_numpy())
        table["key"] = pd.Series(self.keys.labels)[table.key_position].to_numpy()
        table["weight_times_norm" if self.norm_weighted else "weight"] = self.weights.flatten().numpy()
        return table


def attention_map(
    trace: Trace,
    kind: Kind = MAIN_KIND,
    layer: int | None = None,
    head: int | None = None,
    *,
    words: bool = False,
    hide_special: bool = False,
    rows: Rows = "predicted",
    norms: Tensor | None = None,
) -> AttentionMap:
    """One head; without `head`, the mean of a layer; without `layer`, every head of every layer.

    Given `norms` from `value_norms`, each weight is multiplied by the norm of the vector that it carries.
    """
    kind = chosen_kind(trace, kind)
    queries, keys = (_axis(trace, stream) for stream in trace.axes(kind, rows))
    weights = trace.attention[kind] if norms is None else trace.attention[kind] * norms[:, :, None, :]
    shown = AttentionMap(weights, queries, keys, norm_weighted=norms is not None, kind=kind)
    if layer is not None:
        shown = shown.select(layer, head)
    if words:
        shown = shown.merge_words()
    return shown.hide_special() if hide_special else shown


def value_norms(trace: Trace, kind: Kind, model: Model) -> Tensor:
    """`[layer, head, key]`: ‖v W^O‖, the size of what a key adds to the output (Kobayashi et al. 2020)."""
    norms = []
    for layer, values in enumerate(trace.stack(kind, "v")):  # [head, key, d_v]
        by_head = model.output_weight(kind, layer).to(values).unflatten(1, (len(values), -1))
        norms.append(torch.einsum("hkv,mhv->hkm", values, by_head).norm(dim=-1))
    return torch.stack(norms)


def _axis(trace: Trace, stream: Stream) -> Axis:
    role: Role = "predicted" if stream is trace.target else "source" if stream is trace.source else "read"
    return Axis(stream.tokens, stream.special, role if len(trace.streams) > 1 else "text", stream.language)


def _axes(kind: Kind, source: Axis, predicted: Axis, rows: Rows) -> tuple[Axis, Axis]:
    """The queries and the keys of one kind of a translator's attention."""
    read = Axis(
        [START_TOKEN, *predicted.labels[:-1]], [True, *predicted.special[:-1]], "read", predicted.language
    )
    target = predicted if rows == "predicted" else read
    return {"encoder": (source, source), "decoder": (target, read), "cross": (target, source)}[kind]
