"""A word alignment as ribbons from the sentence down to its translation."""

from typing import Any

import numpy as np
import plotly.graph_objects as go

from transformer_viz.core.language import tr
from transformer_viz.data.languages import language_name
from transformer_viz.views.shared.maps import AttentionMap
from transformer_viz.views.shared.theme import BLUE, escape, styled, token_axis, translucent

FAINTEST = 0.1  # lighter weights get no ribbon

_HEIGHTS = np.linspace(0, 1, 19).round(3)
_EASED = (1 - np.cos(np.pi * _HEIGHTS)) / 2


def for_the_page(words: AttentionMap) -> dict[str, Any]:
    """What ribbons.mjs draws: the two sentences, and each link's source word, target word and weight."""
    weights, sides = words.weights, (words.keys, words.queries)
    return {
        "sentences": [
            {"title": title, "words": side.labels} for title, side in zip(_titles(words), sides, strict=True)
        ],
        "links": [
            [key, row, float(weights[row, key])] for row, key in (weights >= FAINTEST).nonzero().tolist()
        ],
        "colour": BLUE,
    }


def ribbons(words: AttentionMap) -> go.Figure:
    """Each ribbon is as wide as its weight. Both sentences are spread over the whole width."""
    weights = words.weights.numpy(force=True)
    sources, targets = words.keys.labels, words.queries.labels
    source_at, target_at = ((np.arange(len(side)) + 0.5) / len(side) for side in (sources, targets))
    rows, columns = np.nonzero(weights >= FAINTEST)
    middles = target_at[rows, None] + (source_at[columns] - target_at[rows])[:, None] * _EASED
    half_widths = weights[rows, columns, None] * 0.16 / max(len(sources), len(targets), 8)
    gaps = np.full((len(rows), 1), np.nan)
    outlines = {
        "type": "scatter",
        "x": np.hstack([middles - half_widths, (middles + half_widths)[:, ::-1], gaps]).ravel().round(4),
        "y": np.tile(np.r_[_HEIGHTS, _HEIGHTS[::-1], np.nan], len(rows)),
        "mode": "lines",
        "line": {"width": 0, "simplify": False},
        "fill": "toself",
        "fillcolor": translucent(BLUE, 0.5),
        "hoverinfo": "skip",
    }
    hover_points = {
        "type": "scatter",
        "x": middles[:, 12],
        "y": np.full(len(rows), _HEIGHTS[12]),
        "xaxis": "x2",
        "mode": "markers",
        "opacity": 0,
        "text": [
            f"{escape(sources[column])} → {escape(targets[row])} <b>{weights[row, column]:.4f}</b>"
            for row, column in zip(rows, columns, strict=True)
        ],
        "hoverinfo": "text",
    }
    size = 18 if max(len(sources), len(targets)) <= 16 else 13
    row = {"range": [0, 1], "tickfont": {"size": size}, "fixedrange": True}
    source_title, target_title = _titles(words)
    layout = {
        "xaxis": token_axis(targets, target_title, tickvals=target_at, **row),
        "xaxis2": token_axis(sources, source_title, tickvals=source_at, side="top", overlaying="x", **row),
        "yaxis": {"visible": False, "range": [-0.03, 1.03], "fixedrange": True},
        "showlegend": False,
        "hoverdistance": 80,
        "height": 270 if size == 18 else 360,
    }
    return styled(go.Figure([outlines, hover_points], layout))


def _titles(words: AttentionMap) -> tuple[str, str]:
    return (
        tr("{language} source", language=language_name(words.keys.language)).strip(),
        tr("{language} translation", language=language_name(words.queries.language)).strip(),
    )
