"""A blank figure to draw an idea on, in units of the caller's choosing."""

from collections.abc import Sequence
from typing import Any

import plotly.graph_objects as go

from transformer_viz.views.shared.theme import GREY, styled, translucent

Point = tuple[float, float]
FAINT = translucent(GREY, 0.3)


class Sketch:
    """x runs to the right and y downwards, from 0."""

    def __init__(self, width: float, height: float, to_scale: bool = False) -> None:
        self.size, self.to_scale = (width, height), to_scale
        self.shapes: list[dict[str, Any]] = []
        self.notes: list[dict[str, Any]] = []
        self.traces: list[go.Scatter] = []

    def text(self, at: Point, text: str, anchor: str = "center", **font: Any) -> None:
        place = {"x": at[0], "y": at[1], "xanchor": anchor, "yanchor": "middle"}
        self.notes.append(place | {"text": text, "showarrow": False, "font": font})

    def box(self, middle: Point, size: Point, colour: str, opacity: float, text: str = "") -> None:
        (x, y), (width, height) = middle, size
        corners = {"x0": x - width / 2, "x1": x + width / 2, "y0": y - height / 2, "y1": y + height / 2}
        self.shapes.append(
            corners | {"type": "rect", "fillcolor": translucent(colour, opacity), "line_width": 0}
        )
        if text:
            self.text(middle, text)

    def arrow(self, start: Point, end: Point, colour: str, width: float = 2) -> None:
        ends = {"ax": start[0], "ay": start[1], "x": end[0], "y": end[1], "axref": "x", "ayref": "y"}
        self.notes.append(ends | {"text": "", "arrowcolor": colour, "arrowwidth": width, "arrowhead": 2})

    def lines(self, segments: Sequence[tuple[Point, Point]], colour: str, width: float = 1) -> None:
        x, y = zip(*(point for segment in segments for point in (*segment, (None, None))), strict=True)
        self.traces.append(go.Scatter(x=x, y=y, mode="lines", line={"color": colour, "width": width}))

    def figure(self) -> go.Figure:
        hidden = {"visible": False, "fixedrange": True}
        y_axis = hidden | {"range": [self.size[1], 0]} | ({"scaleanchor": "x"} if self.to_scale else {})
        return styled(
            go.Figure(self.traces or [go.Scatter()]),
            shapes=self.shapes,
            annotations=self.notes,
            xaxis=hidden | {"range": [0, self.size[0]]},
            yaxis=y_axis,
            height=290,
            margin_t=8,
            showlegend=False,
            hovermode=False,
        )
