"""Figures of a table of positions: sinusoids, learned vectors or a relative bias."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
import plotly.graph_objects as go
from plotly.subplots import make_subplots
from torch import Tensor

from transformer_viz.views.positions.encoding import frequencies
from transformer_viz.views.shared.theme import (
    BLUE,
    DIVERGING_SCALE,
    GREEN,
    GREY,
    ORANGE,
    escape,
    styled,
    translucent,
)

_PLAIN = {"showgrid": False, "zeroline": False}


def signed_scale(title: str) -> dict[str, object]:
    return {"colorscale": DIVERGING_SCALE, "cmid": 0, "colorbar": {"title": {"text": title}}}


def table_chart(table: Tensor) -> go.Figure:
    """A `[position, d_model]` table, with positions running to the right as they do in a sentence."""
    hover = "Position %{x}, dimension %{y}: %{z:.3f}<extra></extra>"
    return styled(
        go.Figure(go.Heatmap(z=table.T.numpy(), coloraxis="coloraxis", hovertemplate=hover)),
        height=440,
        coloraxis=signed_scale("Value"),
        xaxis={"title": "Position"} | _PLAIN,
        yaxis={"title": "Dimension", "autorange": "reversed"} | _PLAIN,
    )


def waves_chart(table: Tensor, dimensions: Sequence[int]) -> go.Figure:
    """Single dimensions of the table along the positions, one above the other."""
    figure = make_subplots(rows=len(dimensions), shared_xaxes=True, vertical_spacing=0.04)
    reach = 1.15 * table[:, list(dimensions)].abs().max().item()
    for row, dimension in enumerate(dimensions, start=1):
        figure.add_scatter(
            y=table[:, dimension].numpy(),
            mode="lines+markers",
            line={"color": BLUE, "shape": "spline", "width": 1.5},
            marker_size=4,
            hovertemplate=f"Position %{{x}}, dimension {dimension}: %{{y:.3f}}<extra></extra>",
            row=row,
            col=1,
        )
        figure.update_yaxes(title=f"Dim. {dimension}", range=[-reach, reach], nticks=3, row=row)
    figure.update_xaxes(range=[-0.5, len(table) - 0.5], zeroline=False)
    figure.update_xaxes(title="Position", row=len(dimensions))
    return styled(figure, height=440, showlegend=False)


def offset_chart(similarity: pd.DataFrame, offset: int) -> go.Figure:
    """`similarity_by_offset`. Each position gets its own mark, so lines that coincide still show."""
    marks = [
        {"mode": "lines", "line": {"color": BLUE, "width": 2}},
        {
            "mode": "markers",
            "marker": {"color": ORANGE, "symbol": "circle-open", "size": 10, "line_width": 2},
        },
        {"mode": "markers", "marker": {"color": GREEN, "size": 5}},
    ]
    figure = go.Figure()
    for (position, rows), mark in zip(similarity.groupby("position"), marks, strict=False):
        figure.add_scatter(
            x=rows["offset"], y=rows["dot_product"], name=f"p = {position}", hovertemplate="%{y:.3f}", **mark
        )
    figure.add_vline(offset, line={"color": GREY, "dash": "dot", "width": 1})
    return styled(
        figure, height=400, hovermode="x unified", xaxis_title="Offset k", yaxis_title="PE(p) · PE(p + k)"
    )


def rotation_chart(d_model: int, pairs: Sequence[int], position: int, offset: int) -> go.Figure:
    """Up to four pairs of a sine and a cosine as clock hands, at `position` and `offset` positions later."""
    speeds = np.degrees(frequencies(d_model)[list(pairs)].numpy())
    titles = [
        f"Dimensions {2 * pair} and {2 * pair + 1} turn <b>{offset * speed:.1f}°</b>"
        for pair, speed in zip(pairs, speeds, strict=True)
    ]
    figure = make_subplots(
        2, 2, specs=[[{"type": "polar"}] * 2] * 2, subplot_titles=titles, vertical_spacing=0.12
    )
    hands = {f"PE({position})": (position, BLUE), f"PE({position + offset})": (position + offset, ORANGE)}
    for index, speed in enumerate(speeds):
        place = {"row": index // 2 + 1, "col": index % 2 + 1}
        arc = position * speed + np.linspace(0, offset * speed % 360, 60)
        figure.add_scatterpolar(
            r=[0, *np.ones(len(arc)), 0],
            theta=[0, *arc, 0],
            mode="none",
            fill="toself",
            fillcolor=translucent(ORANGE, 0.2),
            hoverinfo="skip",
            showlegend=False,
            **place,
        )
        for name, (at, colour) in hands.items():
            angle = np.radians(at * speed)
            figure.add_scatterpolar(
                r=[0, 1],
                theta=[at * speed] * 2,
                name=name,
                line={"color": colour, "width": 3},
                marker={"size": [0, 11], "opacity": 1, "line_width": 0},
                hovertemplate=f"sine {np.sin(angle):.3f}, cosine {np.cos(angle):.3f}",
                showlegend=index == 0,
                **place,
            )
    figure.update_polars(
        bgcolor=translucent(GREY, 0.08),
        radialaxis={"visible": False, "range": [0, 1.08]},
        angularaxis={
            "visible": False,
            "rotation": 90,
            "direction": "clockwise",
        },  # the sine runs to the right
    )
    figure.update_annotations(font_size=14)
    return styled(figure, height=400, legend={"y": -0.02, "yanchor": "top", "x": 0.5, "xanchor": "center"})


def similarity_maps(similarities: Mapping[str, Tensor]) -> go.Figure:
    """`[position, position]` cosine similarities, side by side."""
    figure = make_subplots(
        cols=len(similarities), subplot_titles=list(map(escape, similarities)), shared_yaxes=True
    )
    for column, values in enumerate(similarities.values(), start=1):
        hover = "Positions %{y} and %{x}: %{z:.3f}<extra></extra>"
        figure.add_heatmap(z=values.numpy(), coloraxis="coloraxis", hovertemplate=hover, row=1, col=column)
    figure.update_xaxes(title="Position", **_PLAIN).update_yaxes(autorange="reversed", **_PLAIN)
    return styled(figure, height=400, yaxis_title="Position", coloraxis=signed_scale("Cosine similarity"))


def bias_chart(bias: pd.DataFrame) -> go.Figure:
    """`bias_by_offset`, a row for each head."""
    hover = "Head %{y}, offset %{x}: %{z:.2f}<extra></extra>"
    cells = go.Heatmap(
        x=bias["offset"], y=bias["head"], z=bias["bias"], coloraxis="coloraxis", ygap=3, hovertemplate=hover
    )
    return styled(
        go.Figure(cells),
        height=400,
        coloraxis=signed_scale("Added to the score"),
        xaxis={"title": "Offset: the key's position less the query's"} | _PLAIN,
        yaxis={"title": "Head", "autorange": "reversed", "dtick": 1} | _PLAIN,
    )
