"""Figures of a table of positions: sinusoids, learned vectors or a relative bias."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
import plotly.graph_objects as go
from plotly.subplots import make_subplots
from torch import Tensor

from transformer_viz.core.language import tr
from transformer_viz.views.positions.encoding import frequencies
from transformer_viz.views.shared.outliers import colour_limit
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
from transformer_viz.views.shared.waves import dimension_axis

_PLAIN = {"showgrid": False, "zeroline": False}
_HEIGHT = 350


def signed_scale(title: str) -> dict[str, object]:
    return {"colorscale": DIVERGING_SCALE, "cmid": 0, "colorbar": {"title": {"text": title}}}


def cell_hover(across: str, down: str, digits: int = 3) -> str:
    return f"{across} %{{x}}<br>{down} %{{y}}<br><b>%{{z:.{digits}f}}</b><extra></extra>"


def table_chart(table: Tensor, rotary: bool = False, alternating: bool = False) -> go.Figure:
    """A `[position, dimension]` table, with positions running to the right as they do in a sentence."""
    down, value = (
        (tr("Pair of dimensions"), tr("Cosine of its angle")) if rotary else (tr("Dimension"), tr("Value"))
    )
    order, axis = dimension_axis(table.size(1), alternating)
    hover = cell_hover(tr("Position"), down)
    cells = go.Heatmap(z=table.T[order].numpy(), y=order, coloraxis="coloraxis", hovertemplate=hover)
    top = colour_limit(table)
    return styled(
        go.Figure(cells),
        height=_HEIGHT,
        margin_t=8,
        coloraxis=signed_scale(value) | {"cmin": -top, "cmax": top},
        xaxis={"title": tr("Position")} | _PLAIN,
        yaxis=axis | {"autorange": "reversed"} | ({"title": down} if rotary else {}),
    )


def waves_chart(table: Tensor, dimensions: Sequence[int], rotary: bool = False) -> go.Figure:
    """Single dimensions of the table along the positions, one above the other."""
    figure = make_subplots(rows=len(dimensions), shared_xaxes=True, vertical_spacing=0.04)
    reach = 1.15 * table[:, list(dimensions)].abs().max().item()
    for row, dimension in enumerate(dimensions, start=1):
        figure.add_scatter(
            y=table[:, dimension].numpy(),
            mode="lines+markers" if len(table) <= 100 else "lines",
            line={"color": BLUE, "shape": "spline", "width": 1.5},
            marker_size=4,
            hovertemplate=tr("Position") + " %{x}: <b>%{y:.3f}</b><extra></extra>",
            row=row,
            col=1,
        )
        title = tr("Pair {index}", index=dimension) if rotary else tr("Dim. {index}", index=dimension)
        figure.update_yaxes(title=title, range=[-reach, reach], nticks=3, row=row)
    figure.update_xaxes(range=[-0.5, len(table) - 0.5], zeroline=False)
    figure.update_xaxes(title=tr("Position"), row=len(dimensions))
    return styled(figure, height=_HEIGHT, margin_t=8, showlegend=False)


def offset_chart(similarity: pd.DataFrame, offset: int, rotary: bool = False) -> go.Figure:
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
    title = tr("Dot product of one vector, turned for p and p + k") if rotary else "PE(p) · PE(p + k)"
    return styled(
        figure, height=_HEIGHT, hovermode="x unified", xaxis_title=tr("Offset k"), yaxis_title=title
    )


def rotation_chart(
    d_model: int, pairs: Sequence[int], position: int, offset: int, rotary: Tensor | None = None
) -> go.Figure:
    """Up to four pairs of a sine and a cosine as clock hands, at `position` and `offset` positions later.

    `rotary` holds the speeds of a model that turns its queries and keys, in place of the paper's.
    """
    speeds = np.degrees((frequencies(d_model) if rotary is None else rotary)[list(pairs)].numpy())
    members = [(2 * pair, 2 * pair + 1) if rotary is None else (pair, pair + len(rotary)) for pair in pairs]
    titles = [
        tr(
            "Dimensions {one} and {other} turn <b>{angle:.1f}°</b>",
            one=one,
            other=other,
            angle=offset * speed,
        )
        for (one, other), speed in zip(members, speeds, strict=True)
    ]
    figure = make_subplots(
        2, 2, specs=[[{"type": "polar"}] * 2] * 2, subplot_titles=titles, vertical_spacing=0.12
    )
    hands = {
        f"PE({at})" if rotary is None else tr("Position {index}", index=at): (at, colour)
        for at, colour in ((position, BLUE), (position + offset, ORANGE))
    }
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
                hovertemplate=f"sin {np.sin(angle):.3f}, cos {np.cos(angle):.3f}",
                showlegend=index == 0,
                **place,
            )
    figure.update_polars(
        bgcolor=translucent(GREY, 0.08),
        radialaxis={"visible": False, "range": [0, 1.08]},
        # So that the sine runs to the right.
        angularaxis={"visible": False, "rotation": 90, "direction": "clockwise"},
    )
    figure.update_annotations(font_size=14)
    return styled(
        figure, height=_HEIGHT, legend={"y": -0.02, "yanchor": "top", "x": 0.5, "xanchor": "center"}
    )


def similarity_maps(similarities: Mapping[str, Tensor]) -> go.Figure:
    """`[position, position]` cosine similarities, side by side."""
    figure = make_subplots(
        cols=len(similarities), subplot_titles=list(map(escape, similarities)), shared_yaxes=True
    )
    for column, values in enumerate(similarities.values(), start=1):
        hover = cell_hover(tr("Position"), tr("Position"))
        figure.add_heatmap(z=values.numpy(), coloraxis="coloraxis", hovertemplate=hover, row=1, col=column)
    figure.update_xaxes(title=tr("Position"), **_PLAIN).update_yaxes(autorange="reversed", **_PLAIN)
    return styled(
        figure, height=_HEIGHT, yaxis_title=tr("Position"), coloraxis=signed_scale(tr("Cosine similarity"))
    )


def bias_chart(bias: pd.DataFrame) -> go.Figure:
    """`bias_by_offset`, a row for each head."""
    hover = cell_hover(tr("Offset"), tr("Head"), digits=2)
    cells = go.Heatmap(
        x=bias["offset"], y=bias["head"], z=bias["bias"], coloraxis="coloraxis", ygap=3, hovertemplate=hover
    )
    return styled(
        go.Figure(cells),
        height=_HEIGHT,
        coloraxis=signed_scale(tr("Added to the score")),
        xaxis={"title": tr("Offset: the key's position less the query's")} | _PLAIN,
        yaxis={"title": tr("Head"), "autorange": "reversed", "dtick": 1} | _PLAIN,
    )
