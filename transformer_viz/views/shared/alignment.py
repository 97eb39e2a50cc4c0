"""Which source token each target token translates, from the cross heads that agree about it.

A decoder row reads one token and predicts the next. Some heads look at the source of the token
predicted and others at the source of the token read, so every head is tried both ways.
"""

from dataclasses import dataclass, replace

import torch
import torch.nn.functional as F
from torch import Tensor

from transformer_viz.analysis.agreement import ROWS, agreement_by_token, by_token
from transformer_viz.core.trace import Rows, Trace
from transformer_viz.views.shared.maps import AttentionMap, attention_map


@dataclass(frozen=True)
class Aligner:
    layer: int
    head: int
    rows: Rows
    agreement: float


@dataclass(frozen=True, eq=False)
class Alignment:
    weights: Tensor  # [target token, source token]; a row sums to 1, and special tokens get 0
    heads: tuple[Aligner, ...]  # those averaged, best first

    def words(self, trace: Trace) -> AttentionMap:
        """The map between the words of `trace`, without special tokens."""
        return replace(attention_map(trace, "cross"), weights=self.weights).merge_words().hide_special()


def align(trace: Trace, heads: int = 3) -> Alignment:
    """Average the maps of the cross heads that agree best, each labelled the way that suits it."""
    agreed = agreement_by_token(trace)
    agreement, labelling = torch.stack([agreed[rows].nanmean(-1).nan_to_num() for rows in ROWS]).max(0)
    ranked = [
        Aligner(layer, head, ROWS[labelling[layer, head]], agreement[layer, head].item())
        for layer in range(agreement.size(0))
        for head in range(agreement.size(1))
    ]
    best = sorted(ranked, key=lambda aligner: -aligner.agreement)[:heads]
    cross = trace.attention["cross"]
    weights = torch.stack([by_token(cross[one.layer, one.head], one.rows) for one in best]).sum(0)
    words = ~torch.tensor(trace.target_special)[:, None] & ~torch.tensor(trace.source_special)
    return Alignment(F.normalize(weights * words, p=1, dim=-1), tuple(best))
