"""What a choice loses when attention edges are cut. Every figure here is measured in a pass with the cut."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from statistics import mean

import pandas as pd
import torch

from transformer_viz.analysis.question import Outcome, Question
from transformer_viz.core.edits import CutEdge
from transformer_viz.core.spec import ATTENTION, KINDS, attention_site

CUT_IN_TEST = 10
_DRAWS = 5


def decisive_edges(question: Question, count: int = 16) -> dict[CutEdge, Outcome]:
    """Single heads' edges, the one whose cut lowers the measure most first.

    One backward pass estimates every cut, and the `count` most promising are then really made. Cutting a
    key of weight w moves the head's output by −w (v − output) / (1 − w): its score's gradient over 1 − w.
    """
    info, slopes, found = question.model.info, question.slopes("*.scores"), []
    for kind, place in info.attention.items():
        sites = [attention_site(kind, layer, "scores") for layer in range(info.layers(kind))]
        scores, gradients = (torch.stack([slopes[site][part] for site in sites]) for part in (0, 1))
        if place.causal:
            scores = scores.masked_fill(torch.ones_like(scores[0, 0]).triu(1).bool(), -torch.inf)
        has_others = scores.isfinite().sum(-1, keepdim=True) > 1
        lost = gradients / (1 - scores.softmax(-1)).clamp(min=1e-4) * has_others
        best = lost.flatten().topk(min(count, lost.numel()))
        places = torch.stack(torch.unravel_index(best.indices, lost.shape), 1).tolist()
        found += [(each, kind, at) for each, at in zip(best.values.tolist(), places, strict=True) if each > 0]
    cuts = [CutEdge(kind, *at) for _, kind, at in sorted(found, reverse=True)[:count]]
    cuts.sort(key=lambda cut: (cut.kind != "encoder", cut.layer))  # those of one layer share a pass
    outcomes = zip(cuts, question.outcomes([cut] for cut in cuts), strict=True)
    return dict(sorted(outcomes, key=lambda each: each[1].change))


@dataclass(frozen=True)
class RouteTest:
    """Changes in the answer's log-probability, in nats."""

    edges: int
    strongest: float
    others: float  # a mean over several draws


def try_route(question: Question, route: pd.DataFrame, count: int = CUT_IN_TEST) -> RouteTest:
    """Cut the route's strongest edges between tokens, in all heads, and then as many of its others."""
    crossing = (route["kind"] == "cross") | (route["from_position"] != route["to_position"])
    edges = route[route["kind"].isin(KINDS) & crossing].sort_values("flow", ascending=False)
    count = min(count, len(edges) // 2)
    draws = [edges.iloc[count:].sample(frac=1, random_state=seed) for seed in range(_DRAWS)]
    trials = [_cuts(question, each, count) for each in (edges, *draws)]
    strongest, *others = replace(question, rival=None).outcomes(trials)
    return RouteTest(count, strongest.change, mean(each.change for each in others))


def _cuts(question: Question, edges: pd.DataFrame, count: int) -> Sequence[CutEdge]:
    """Of the first `count` edges that leave their query something to look at."""
    ids = question.example.ids
    keys = edges["kind"].map({kind: len(ids[ATTENTION[kind].keys]) for kind in question.model.info.attention})
    edges = edges[edges.groupby(["kind", "layer", "to_position"]).cumcount() < keys - 1].head(count)
    places = edges[["kind", "layer", "to_position", "from_position"]].itertuples(index=False)
    heads = range(question.model.info.heads)
    return [CutEdge(kind, layer, head, query, key) for kind, layer, query, key in places for head in heads]
