"""The paper's Figures 3 to 5: the sentence twice, and each head's links in a colour of its own."""

from typing import Any, NamedTuple
from unicodedata import east_asian_width

import numpy as np
import plotly.graph_objects as go

from transformer_viz.core.language import tr
from transformer_viz.views.attention.links import Head, Link
from transformer_viz.views.shared.maps import Axis, head_name
from transformer_viz.views.shared.theme import (
    GREY,
    PALETTE,
    TEXT,
    escape,
    of_heads,
    styled,
    token_axis,
    translucent,
)

MOST_HEADS = 6
QUERY_ROW, KEY_ROW = 0, 1  # the traces whose bars are the words
_STRENGTHS = 20  # lines are drawn in this many; any weaker than half a step is left out
_UPRIGHT_LETTERS = 140  # a longer row, with its gaps, has its words turned as in the paper
_GAP, _SWATCH = 170, 26  # pixels, which are also the y axis's units


class _Row(NamedTuple):
    """Where a sentence's words stand, on an x axis from 0 to 1."""

    middles: np.ndarray
    widths: np.ndarray


def links_figure(link: Link, heads: list[Head]) -> go.Figure:
    """Queries stand above and keys below. Under the keys stand each head's weights for the chosen word."""
    maps = link.maps
    turned = max(_letters(axis).sum() for axis in (maps.queries, maps.keys)) > _UPRIGHT_LETTERS
    above, below = _row(maps.queries, turned), _row(maps.keys, turned)
    box = 84 if turned else 32
    keys_top = box + _GAP
    swatch_tops = [keys_top + box + 8 + _SWATCH * row for row in range(max(3, len(heads)) + 1)]
    traces = [
        _words(maps.queries, above, link.word, base=0, height=box, turned=turned),
        _words(maps.keys, below, link.to, base=keys_top, height=box, turned=turned),
    ]
    ticks = {box / 2: tr("From (query)"), keys_top + box / 2: tr("To (key)")}
    for row, (head, colour) in enumerate(zip(heads, PALETTE, strict=False)):
        weights = maps.select(*head).weights.numpy(force=True)
        name, top = head_name(*head), swatch_tops[row]
        if link.word is not None:
            weights = weights * (np.arange(len(weights)) == link.word)[:, None]
            traces.append(_swatches(weights[link.word], maps.keys, below, top, colour))
        else:  # the many links into special tokens would cover the others
            weights = weights * ~np.logical_or.outer(maps.queries.special, maps.keys.special)
            traces.append(_line([0, 0.04], [top + _SWATCH / 2] * 2, colour, 1))
        ticks[top + _SWATCH / 2] = name
        aside = 0.007 * (row - (len(heads) - 1) / 2)  # so that heads that agree do not hide each other
        traces += _lines(
            weights, above.middles + aside, below.middles + aside, (box + 2, keys_top - 2), colour
        )
    figure = styled(
        go.Figure(traces),
        height=swatch_tops[-1] + 16,
        margin={"t": 8, "l": 128},
        barmode="overlay",
        showlegend=False,
        dragmode=False,
        xaxis={"visible": False, "range": [0, 1], "fixedrange": True},
        yaxis=token_axis(
            list(ticks.values()), tickvals=list(ticks), range=[swatch_tops[-1], -2], fixedrange=True
        ),
        yaxis_ticklabelstandoff=6,
    )
    return of_heads(figure, [(maps.kind, *head) for head in heads])


def _letters(axis: Axis) -> np.ndarray:
    """Each word's width, with its gap. A Chinese character is two letters wide."""
    return np.array([2 + sum(2 if east_asian_width(c) in "WF" else 1 for c in word) for word in axis.labels])


def _row(axis: Axis, turned: bool) -> _Row:
    sizes = np.ones(len(axis.labels)) if turned else _letters(axis) + 1
    widths = sizes / sizes.sum()
    return _Row(widths.cumsum() - widths / 2, widths)


def _boxes(row: _Row, base: int, height: int, **more: Any) -> dict[str, Any]:
    """A bar for each word. Plotly shrinks a bar's text to fit it, so labels never run together."""
    return {
        "type": "bar",
        "x": row.middles.tolist(),
        "y": [height] * len(row.middles),
        "base": base,
        "width": (row.widths - min(0.004, row.widths.min() / 8)).tolist(),
        "textposition": "inside",
        "insidetextanchor": "middle",
        "textangle": 0,
    } | more


def _words(axis: Axis, row: _Row, chosen: int | None, base: int, height: int, turned: bool) -> dict[str, Any]:
    places = range(len(axis.labels))
    return _boxes(
        row,
        base,
        height,
        text=[
            f"<b>{escape(word)}</b>" if at == chosen else escape(word) for at, word in enumerate(axis.labels)
        ],
        textangle=-90 if turned else 0,
        textfont={"size": 16 if _letters(axis).sum() < 105 else 14, "color": TEXT},
        marker={
            "color": [translucent(GREY, 0.04 if special else 0.14) for special in axis.special],
            "line": {"color": GREY, "width": [2.5 if at == chosen else 0 for at in places]},
            "cornerradius": 5,
        },
        hoverinfo="none",  # "skip" would drop clicks too
    )


def _swatches(weights: np.ndarray, keys: Axis, row: _Row, top: int, colour: str) -> dict[str, Any]:
    return _boxes(
        row,
        top,
        _SWATCH - 3,
        text=[f"{weight:.2f}" if weight >= 0.1 else "" for weight in weights],
        textfont={"size": 13, "color": ["white" if weight >= 0.65 else TEXT for weight in weights]},
        marker={
            "color": [translucent(colour, max(0.04, weight)) for weight in weights],
            "line": {"width": 0},
        },
        hovertext=[
            f"{escape(key)} <b>{weight:.4f}</b>" for key, weight in zip(keys.labels, weights, strict=True)
        ],
        hoverinfo="text",
    )


def _lines(
    weights: np.ndarray, starts: np.ndarray, ends: np.ndarray, heights: tuple[int, int], colour: str
) -> list[dict[str, Any]]:
    """One trace for each strength, since a trace has one colour."""
    steps, traces = np.rint(weights * _STRENGTHS), []
    for step in np.unique(steps[steps > 0]):
        queries, keys = np.nonzero(steps == step)
        x = np.column_stack([starts[queries], ends[keys], np.full(len(keys), np.nan)]).ravel()
        traces.append(_line(x, np.tile([*heights, np.nan], len(keys)), colour, float(step) / _STRENGTHS))
    return traces


def _line(x: Any, y: Any, colour: str, strength: float) -> dict[str, Any]:
    line = {"color": translucent(colour, 0.08 + 0.87 * strength), "width": 1 + 4 * strength}
    return {"type": "scatter", "mode": "lines", "x": x, "y": y, "line": line, "hoverinfo": "skip"}
