"""How an output was chosen: the tokens that it was chosen from, and the search."""

import html
import re

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from transformer_viz.core.language import marked, tr
from transformer_viz.core.trace import Trace
from transformer_viz.core.wording import percent
from transformer_viz.core.words import token_label
from transformer_viz.data.languages import language_name
from transformer_viz.views.shared.theme import (
    BLUE,
    GREY,
    ORANGE,
    escape,
    styled,
    token_axis,
    translucent,
)
from transformer_viz.views.translate.predictions import opens_at

_ROW_HEIGHT = 32
_ROOMY_COLUMNS = 8  # more leave no room for a percentage in each cell
_MOST_COLUMNS = 12
_STEPS_IN_VIEW = 16
_LETTER, _MARGINS, _LAPTOP = 7, 190, 1120  # pixels: a letter's width, a grid's axis and colour bar, a page
_BEHIND_TEXT = [[0, translucent(BLUE, 0.03)], [0.25, translucent(BLUE, 0.24)], [1, translucent(BLUE, 0.62)]]
_FATES = {  # the legend's name, the colour, the line's width and dash, the marker
    "pruned": (marked("pruned"), translucent(GREY, 0.6), 1, "dot", "x-thin"),
    "kept": (marked("kept in the beam"), ORANGE, 1.5, "solid", "circle"),
    "winner": (marked("the winner"), BLUE, 3.5, "solid", "circle"),
}


def candidate_grid(table: pd.DataFrame, trace: Trace) -> go.Figure:
    """A click on a cell selects its row of `predictions.candidates`, by `point_index`."""
    places = [str(place + 1) for place in table.place.unique()]
    return _token_grid(table, "place", places, tr("Candidates, likeliest first"), trace)


def lens_grid(table: pd.DataFrame, trace: Trace) -> go.Figure:
    """The rows of `predictions.logit_lens`. Of a deep model, evenly spaced layers that end with the last."""
    last = int(table.layer.max())
    stride = last // _MOST_COLUMNS + 1
    shown = table[(last - table.layer) % stride == 0]
    title = tr("After decoder layer") if "decoder" in trace.streams else tr("After encoder layer")
    layers = [str(layer) for layer in shown.layer.unique()]
    return _token_grid(shown.assign(layer=shown.layer // stride), "layer", layers, title, trace)


def least_width(figure: go.Figure) -> int:
    """Of a grid or a tree of tokens: the pixels in which the words of neighbouring columns stay apart."""
    texts = [text for trace in figure.data if trace.type == "scatter" for text in _texts(trace)]
    longest = max(sum(1 + (letter >= "\u2e80") for letter in text) for text in texts)
    low, high = figure.layout.xaxis.range
    return min(_LAPTOP, _MARGINS + round((high - low) * _LETTER * longest))


def _texts(trace: go.Scatter) -> list[str]:
    return [] if trace.text is None else [html.unescape(re.sub("<.*?>", "", text)) for text in trace.text]


def _token_grid(table: pd.DataFrame, column: str, numbers: list[str], title: str, trace: Trace) -> go.Figure:
    """A token for each step and `column`, shaded by its probability. The token taken is in bold."""
    shades = table.pivot(index="step", columns=column, values="probability")
    labels = [
        token_label(token, opens_at(trace, step)) for step, token in zip(table.step, table.token, strict=True)
    ]
    roomy = len(numbers) <= _ROOMY_COLUMNS
    cells = [_cell(*cell, roomy) for cell in zip(labels, table.taken, table.probability, strict=True)]
    heatmap = go.Heatmap(z=shades.to_numpy(), coloraxis="coloraxis", xgap=3, ygap=3, hoverinfo="skip")
    texts = go.Scatter(
        x=table[column],
        y=table.step,
        text=cells,
        customdata=list(map(escape, labels)),
        mode="markers+text",
        marker={"color": table.probability, "coloraxis": "coloraxis", "opacity": 0},
        selected={"marker": {"opacity": 0}},
        unselected={"marker": {"opacity": 0}},
        hovertemplate="%{customdata} <b>%{marker.color:.2%}</b><extra></extra>",
    )
    steps, width = shades.shape
    rows = [token_label(token, opens_at(trace, step)) for step, token in enumerate(trace.target_tokens)]
    language = language_name(trace.target_language)
    taken = tr("{language} token taken", language=language) if language else tr("Token taken")
    return styled(
        go.Figure([heatmap, texts]),
        xaxis=token_axis(numbers, title, side="top", range=[-0.5, width - 0.5], fixedrange=True),
        yaxis=token_axis(rows, taken, range=[steps - 0.5, -0.5], tickfont={"size": 14}, fixedrange=True),
        coloraxis={
            "colorscale": _BEHIND_TEXT,
            "cmin": 0,
            "cmax": 1,
            "colorbar": {
                "title": tr("Probability"),
                "tickformat": ".0%",
                "lenmode": "pixels",
                "len": min(260, _ROW_HEIGHT * max(steps, 3)),
                "y": 1,
                "yanchor": "top",
            },
        },
        hovermode="closest",
        hoverdistance=-1,  # anywhere in a cell counts
        height=70 + _ROW_HEIGHT * max(steps, 3),
    )


def _cell(label: str, taken: bool, probability: float, roomy: bool) -> str:
    text = escape(label if roomy or len(label) <= 10 else f"{label[:9]}…")
    text = f"<b>{text}</b>" if taken else text
    return f"{text}  <span style='font-size:12px'>{escape(percent(probability))}</span>" if roomy else text


def beam_figure(tree: pd.DataFrame) -> go.Figure:
    """The rows of `beam_tree`. A long search gets a slider to move along it.

    A click on a node selects it, and its `customdata` ends in its `ids`.
    """
    scores = tr(
        "log-probability {own}, in all {total}",
        own="%{customdata[1]:.3f}",
        total="<b>%{customdata[2]:.3f}</b>",
    )
    figure = go.Figure()
    for fate, (name, colour, width, dash, symbol) in _FATES.items():
        nodes = tree[tree.fate == fate]
        step, start, end = nodes.step, nodes.parent_lane, nodes.lane
        # An edge changes lanes midway between two steps, which keeps it clear of their labels.
        figure.add_scatter(
            x=np.column_stack([step - 1, step - 0.64, step - 0.36, step, step * np.nan]).ravel(),
            y=np.column_stack([start, start, end, end, end]).ravel(),
            mode="lines",
            line={"color": colour, "width": width, "dash": dash},
            hoverinfo="skip",
            showlegend=False,
        )
        figure.add_scatter(
            x=step,
            y=end,
            name=tr(name),
            mode="markers+text",
            marker={"color": colour, "symbol": symbol, "size": 8, "line": {"color": colour, "width": 1.5}},
            text=[escape(token_label(token)) for token in nodes.token],
            textposition="top center",
            textfont={"color": GREY, "size": 12} if fate == "pruned" else {"weight": 600},
            selected={"marker": {"opacity": 1}},
            unselected={"marker": {"opacity": 1}},
            customdata=list(
                zip(map(escape, nodes.text), nodes.log_prob, nodes.total, nodes.ids, strict=True)
            ),
            hovertemplate=f"%{{customdata[0]}}<br>{scores}<extra></extra>",
        )
    steps, lanes = int(tree.step.max()) + 1, int(tree.lane.max()) + 1
    return styled(
        figure,
        xaxis={
            "title": tr("Step"),
            "range": [-0.7, min(steps, _STEPS_IN_VIEW) - 0.4],
            "rangeslider": {"visible": steps > _STEPS_IN_VIEW, "thickness": 0.06},
            "dtick": 1,
            "showgrid": False,
            "zeroline": False,
        },
        yaxis={"visible": False, "range": [lanes - 0.6, -0.7], "fixedrange": True},
        legend={"traceorder": "reversed", "itemclick": False, "itemdoubleclick": False},
        dragmode="pan",
        hovermode="closest",
        hoverdistance=30,  # the label above a node counts
        height=130 + 46 * lanes,
    )
