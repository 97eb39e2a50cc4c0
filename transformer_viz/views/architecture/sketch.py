"""Boxes and arrows as a plotly figure, so that a diagram is clicked and downloaded like any other."""

import math
from dataclasses import dataclass, field
from typing import Any

import plotly.graph_objects as go

from transformer_viz.views.shared.theme import GREY, styled, translucent

Point = tuple[float, float]  # y runs upwards

_BEND, _TIP = 7, 4
_TALLEST = 580  # pixels: a taller drawing is squeezed, so that a laptop shows where it starts


@dataclass(frozen=True)
class Box:
    x: float  # of its middle
    y: float  # of its bottom
    width: float
    height: float
    label: str
    colour: str
    name: str  # what a click reports
    hover: str
    marked: bool = False


@dataclass
class Sketch:
    boxes: list[Box] = field(default_factory=list)
    shapes: list[dict[str, Any]] = field(default_factory=list)
    symbols: list[tuple[float, float, str, int]] = field(default_factory=list)
    texts: list[tuple[float, float, str, int]] = field(default_factory=list)

    def box(self, box: Box) -> None:
        self.boxes.append(box)
        self.text(box.x, box.y + box.height / 2, f"<b>{box.label}</b>" if box.marked else box.label)

    def text(self, x: float, y: float, text: str, size: int = 14) -> None:
        self.texts.append((x, y, text, size))

    def plus(self, x: float, y: float) -> None:
        self.symbols.append((x, y, "circle-cross-open", 17))

    def frame(self, x: float, y: float, width: float, height: float) -> None:
        left, right, top = x - width / 2, x + width / 2, y + height
        outline = _path([(x, y), (right, y), (right, top), (left, top), (left, y), (x, y)], bend=14)
        line = {"color": translucent(GREY, 0.45), "width": 1}
        self.shapes.append({"path": outline, "line": line, "fillcolor": translucent(GREY, 0.07)})

    def wire(self, *points: Point, dashed: bool = False) -> None:
        line = {"color": GREY, "width": 1.5, "dash": "dot" if dashed else "solid"}
        self.shapes.append({"path": _path(list(dict.fromkeys(points)), _BEND), "line": line})

    def arrow(self, *points: Point, dashed: bool = False) -> None:
        """The last stretch must run up, left or right."""
        (before_x, _), (x, _) = points[-2:]
        tip = _towards(points[-1], points[-2], _TIP)
        self.wire(*points[:-1], tip, dashed=dashed)
        self.symbols.append(
            (*tip, f"triangle-{'up' if x == before_x else 'left' if x < before_x else 'right'}", 7)
        )

    def figure(self, width: float, height: float) -> go.Figure:
        x, y, symbol, size = zip(*self.symbols, strict=True)
        marker = {
            "symbol": symbol,
            "size": size,
            "color": GREY,
            "opacity": 1,
            "line": {"width": 1.5, "color": GREY},
        }
        symbols = go.Scatter(x=x, y=y, mode="markers", marker=marker, hoverinfo="skip")
        symbols.update(unselected_marker_opacity=1)
        labels = [
            {"x": x, "y": y, "text": text, "font": {"size": size}, "showarrow": False}
            for x, y, text, size in self.texts
            if text
        ]
        return styled(
            go.Figure([self._bars(), symbols]),
            shapes=[shape | {"type": "path", "layer": "below"} for shape in self.shapes],
            annotations=labels,
            xaxis={"visible": False, "range": [0, width], "fixedrange": True},
            yaxis={"visible": False, "range": [0, height], "fixedrange": True},
            height=round(min(height, _TALLEST)),
            margin={"l": 0, "r": 0, "t": 0, "b": 0},
            showlegend=False,
            barmode="overlay",
        )

    def _bars(self) -> go.Bar:
        """Unlike a shape, a bar reports a click anywhere on it."""
        boxes = self.boxes
        return go.Bar(
            x=[box.x for box in boxes],
            width=[box.width for box in boxes],
            base=[box.y for box in boxes],
            y=[box.height for box in boxes],
            customdata=[box.name for box in boxes],
            hovertext=[box.hover for box in boxes],
            hoverinfo="text",
            marker={
                "color": [translucent(box.colour, 0.5 if box.marked else 0.2) for box in boxes],
                "line": {
                    "color": [box.colour for box in boxes],
                    "width": [2.5 if box.marked else 1 for box in boxes],
                },
                "cornerradius": 7,
            },
            unselected_marker_opacity=1,
        )


def _path(points: list[Point], bend: float) -> str:
    """An SVG path through `points`, with its corners rounded."""
    steps = ["M{},{}".format(*points[0])]
    for before, corner, after in zip(points, points[1:], points[2:], strict=False):
        start, end = _towards(corner, before, bend), _towards(corner, after, bend)
        steps.append("L{},{} Q{},{} {},{}".format(*start, *corner, *end))
    return " ".join([*steps, "L{},{}".format(*points[-1])])


def _towards(start: Point, end: Point, distance: float) -> Point:
    share = min(distance / math.dist(start, end), 0.5)
    return start[0] + share * (end[0] - start[0]), start[1] + share * (end[1] - start[1])
