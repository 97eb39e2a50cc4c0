"""What each head does in one sentence, as a few numbers."""

from dataclasses import dataclass

import torch
from torch import Tensor

from transformer_viz.analysis.agreement import agreement_by_token
from transformer_viz.core.language import marked, tr
from transformer_viz.core.saturation import saturation
from transformer_viz.core.spec import KINDS, Kind
from transformer_viz.core.trace import Trace

SELF_KINDS: tuple[Kind, ...] = ("encoder", "decoder")


@dataclass(frozen=True)
class Statistic:
    """`title` and `meaning` come in the reader's language."""

    english_title: str
    english_meaning: str
    kinds: tuple[Kind, ...] = KINDS

    @property
    def title(self) -> str:
        return tr(self.english_title)

    @property
    def meaning(self) -> str:
        return tr(self.english_meaning)


STATISTICS = {
    "entropy": Statistic(
        marked("Entropy"), marked("1 when a row spreads evenly over its keys, 0 when it picks one.")
    ),
    "saturated": Statistic(
        marked("Saturated rows"), marked("The share of rows in which one key takes at least 0.99.")
    ),
    "distance": Statistic(
        marked("Distance"),
        marked("How far the head looks, in tokens: from the query or, across sentences, the diagonal."),
    ),
    "previous": Statistic(
        marked("Previous token"), marked("The weight on the token just before the query."), SELF_KINDS
    ),
    "next": Statistic(
        marked("Next token"), marked("The weight on the token just after the query."), ("encoder",)
    ),
    "special": Statistic(
        marked("Special tokens"),
        marked("The weight on start and end marks, on any prefix, and on a decoder's first token."),
    ),
    "agreement": Statistic(
        marked("Aligns (predicted)"),
        marked(
            "The weight on the source token that the other heads align with the token that a row predicts."
        ),
        ("cross",),
    ),
    "agreement_read": Statistic(
        marked("Aligns (read)"),
        marked("The weight on the source token that the other heads align with the token that a row reads."),
        ("cross",),
    ),
}


def statistics_of(kind: Kind) -> dict[str, Statistic]:
    return {name: statistic for name, statistic in STATISTICS.items() if kind in statistic.kinds}


def head_statistics(trace: Trace, kind: Kind) -> dict[str, Tensor]:
    """Each of `statistics_of(kind)` as `[layer, head]`: the mean over the rows that count, or else 0."""
    return {name: rows.nanmean(-1).nan_to_num() for name, rows in row_statistics(trace, kind).items()}


def row_statistics(trace: Trace, kind: Kind) -> dict[str, Tensor]:
    """Each of `statistics_of(kind)` as `[layer, head, row]`, with NaN in the rows that do not count."""
    weights, visible = trace.attention[kind], trace.visible(kind)
    special_queries, special_keys = _special(trace, kind)
    has_choice, words = visible.sum(-1) > 1, ~special_queries
    # Each row goes in as a map of its own.
    sharpness = saturation(weights[..., None, :], trace.stack(kind, "scores")[..., None, :], visible[:, None])
    queries, keys = visible.shape
    offsets = torch.arange(keys) - torch.linspace(0, keys - 1, queries)[:, None]

    def neighbour(offset: int) -> Tensor:
        # A special neighbour is left out, or a sink would look positional in a short sentence.
        beside = (offsets.round() == offset) & ~special_keys
        return _only((weights * beside).sum(-1), words & beside.any(-1))

    found = {
        "entropy": _only(sharpness["entropy"], has_choice),
        "saturated": _only(sharpness["saturated"], has_choice),
        "distance": _only((weights * offsets.abs()).sum(-1), words),
        "special": _only((weights * special_keys).sum(-1), words),
    }
    if kind == "cross":
        agreement = agreement_by_token(trace)
        found |= {"agreement": agreement["predicted"], "agreement_read": agreement["read"]}
    else:
        found |= {"previous": neighbour(-1), "next": neighbour(+1)}
    return {name: found[name] for name in statistics_of(kind)}


def _special(trace: Trace, kind: Kind) -> tuple[Tensor, Tensor]:
    """Which queries and which keys are no part of the text."""
    if kind == "decoder":  # GPT-2 has no start token, and its heads rest on whichever comes first
        read = torch.tensor([True, *trace.read.special[1:]])
        return read, read
    queries, keys = trace.axes(kind)
    return torch.tensor(queries.special), torch.tensor(keys.special)


def _only(rows: Tensor, counted: Tensor) -> Tensor:
    return rows.masked_fill(~counted, torch.nan)
