"""The aligner's vote as a map to draw: between the words that a reader sees, without special tokens."""

from dataclasses import replace

import torch.nn.functional as F

from transformer_viz.analysis.alignment import Voter, vote
from transformer_viz.core.trace import Trace
from transformer_viz.views.shared.maps import AttentionMap, attention_map


def aligned_words(trace: Trace) -> tuple[AttentionMap, list[Voter]]:
    """The map, whose rows sum to 1, and the three heads that weighed most in it."""
    cross = attention_map(trace, "cross")
    (queries, target), (keys, source) = cross.queries.words(), cross.keys.words()
    (queries, rows), (keys, columns) = queries.without_special(), keys.without_special()
    found = vote(trace, source[columns].bool(), target[rows].bool())
    weights = F.normalize(found.scores, p=1, dim=-1)
    return replace(cross, weights=weights, queries=queries, keys=keys), found.leaders(3)
