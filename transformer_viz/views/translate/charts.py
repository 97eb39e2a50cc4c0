"""How a translation was chosen."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
import plotly.graph_objects as go
from plotly.subplots import make_subplots

from transformer_viz.core.words import token_label
from transformer_viz.views.shared.theme import (
    BLUE,
    GREY,
    ORANGE,
    PALETTE,
    escape,
    styled,
    token_axis,
    translucent,
)

_ROW_HEIGHT = 32
_STEPS_IN_VIEW = 16
_BEHIND_TEXT = [[0, translucent(BLUE, 0.03)], [0.25, translucent(BLUE, 0.24)], [1, translucent(BLUE, 0.62)]]
_FATES = {  # the legend's name, the colour, the line's width and dash, the marker
    "pruned": ("pruned", translucent(GREY, 0.6), 1, "dot", "x-thin"),
    "kept": ("kept in the beam", ORANGE, 1.5, "solid", "circle"),
    "winner": ("the translation", BLUE, 3.5, "solid", "circle"),
}


def token_grid(
    table: pd.DataFrame, column: str, title: str, taken: Sequence[str], language: str
) -> go.Figure:
    """A token for each step and `column`, shaded by its probability. The token taken is in bold.

    A click on a cell selects its row of `table`, by `point_index`.
    """
    shades = table.pivot(index="step", columns=column, values="probability")
    labels = [escape(token_label(token)) for token in table.token]
    cells = [
        f"{f'<b>{label}</b>' if is_taken else label}  <span style='font-size:12px'>{_percent(share)}</span>"
        for label, is_taken, share in zip(labels, table.taken, table.probability, strict=True)
    ]
    heatmap = go.Heatmap(z=shades.to_numpy(), coloraxis="coloraxis", xgap=3, ygap=3, hoverinfo="skip")
    texts = go.Scatter(
        x=table[column],
        y=table.step,
        text=cells,
        customdata=labels,
        mode="markers+text",
        marker={"color": table.probability, "coloraxis": "coloraxis", "opacity": 0},
        selected={"marker": {"opacity": 0}},
        unselected={"marker": {"opacity": 0}},
        hovertemplate="%{customdata} <b>%{marker.color:.2%}</b><extra></extra>",
    )
    steps, width = shades.shape
    numbers = [str(at + (column == "place")) for at in range(width)]
    rows = [token_label(token) for token in taken]
    return styled(
        go.Figure([heatmap, texts]),
        xaxis=token_axis(numbers, title, side="top", range=[-0.5, width - 0.5], fixedrange=True),
        yaxis=token_axis(
            rows, f"{language} token taken", range=[steps - 0.5, -0.5], tickfont={"size": 14}, fixedrange=True
        ),
        coloraxis={
            "colorscale": _BEHIND_TEXT,
            "cmin": 0,
            "cmax": 1,
            "colorbar": {
                "title": "probability",
                "tickformat": ".0%",
                "lenmode": "pixels",
                "len": min(260, _ROW_HEIGHT * steps),
                "y": 1,
                "yanchor": "top",
            },
        },
        hovermode="closest",
        hoverdistance=-1,  # anywhere in a cell counts
        height=70 + _ROW_HEIGHT * max(steps, 4),
    )


def beam_figure(tree: pd.DataFrame) -> go.Figure:
    """The rows of `analysis.beam_tree`. A long search gets a slider to move along it.

    A click on a node selects it, and its `customdata` ends in its `ids`.
    """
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
            name=name,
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
            hovertemplate="%{customdata[0]}<br>log-probability %{customdata[1]:.3f}, "
            "in all <b>%{customdata[2]:.3f}</b><extra></extra>",
        )
    steps, lanes = int(tree.step.max()) + 1, int(tree.lane.max()) + 1
    return styled(
        figure,
        xaxis={
            "title": "Step",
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


def probability_bars(tables: Mapping[str, pd.DataFrame], language: str) -> go.Figure:
    """Each translation's tokens and their probabilities, side by side, by title."""
    figure = make_subplots(
        cols=len(tables), subplot_titles=list(map(escape, tables)), horizontal_spacing=0.14
    )
    steps = max(map(len, tables.values()))
    for column, table in enumerate(tables.values(), start=1):
        figure.add_bar(
            x=table.probability,
            y=table.step,
            orientation="h",
            marker_color=PALETTE[column - 1],
            text=[_percent(share) for share in table.probability],
            textposition="outside",
            hovertemplate="%{y} <b>%{x:.3%}</b><extra></extra>",
            row=1,
            col=column,
        )
        labels = [token_label(token) for token in table.token]
        axis = token_axis(labels, f"{language} token", range=[steps - 0.5, -0.5], tickfont={"size": 14})
        figure.update_yaxes(axis, row=1, col=column)
    figure.update_xaxes(title="Probability, given the tokens above", range=[0, 1.12], tickformat=".0%")
    return styled(figure, showlegend=False, height=110 + 26 * max(steps, 4))


def _percent(share: float) -> str:
    return f"{share:.0%}" if share >= 0.01 else "&lt;1%"
