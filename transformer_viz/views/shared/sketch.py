"""Boxes, lines and words as a plotly figure, so that a drawing is clicked and downloaded like any other."""

import math
from dataclasses import dataclass, field
from typing import Any

import plotly.graph_objects as go

from transformer_viz.views.shared.theme import GREY, styled, translucent

Point = tuple[float, float]
FAINT = translucent(GREY, 0.3)
_BEND = 7


@dataclass(frozen=True)
class Box:
    middle: Point
    size: Point
    colour: str
    opacity: float
    label: str = ""
    outline: float = 0
    name: str = ""  # what a click reports
    hover: str = ""


@dataclass
class Sketch:
    """In units of the caller's choosing: x runs to the right from 0, and y downwards unless `upwards`."""

    upwards: bool = False
    boxes: list[Box] = field(default_factory=list)
    shapes: list[dict[str, Any]] = field(default_factory=list)
    symbols: list[tuple[float, float, str, float, str]] = field(default_factory=list)
    texts: list[dict[str, Any]] = field(default_factory=list)

    def text(self, at: Point, text: str, anchor: str = "center", **font: Any) -> None:
        if text:
            place = {"x": at[0], "y": at[1], "xanchor": anchor, "yanchor": "middle"}
            self.texts.append(place | {"text": text, "showarrow": False, "font": font})

    def box(self, box: Box) -> None:
        self.boxes.append(box)
        self.text(box.middle, box.label)

    def plus(self, at: Point) -> None:
        self.symbols.append((*at, "circle-cross-open", 17, GREY))

    def frame(self, x: float, y: float, width: float, height: float) -> None:
        """From the middle of one edge."""
        left, right, far = x - width / 2, x + width / 2, y + height
        outline = _path([(x, y), (right, y), (right, far), (left, far), (left, y), (x, y)], 2 * _BEND)
        line = {"color": translucent(GREY, 0.45), "width": 1}
        self.shapes.append({"path": outline, "line": line, "fillcolor": translucent(GREY, 0.07)})

    def line(self, *points: Point, colour: str = GREY, width: float = 1.5, dashed: bool = False) -> None:
        line = {"color": colour, "width": width, "dash": "dot" if dashed else "solid"}
        self.shapes.append({"path": _path(list(dict.fromkeys(points)), _BEND), "line": line})

    def arrow(self, *points: Point, colour: str = GREY, width: float = 1.5, dashed: bool = False) -> None:
        """The last stretch must be level or upright."""
        self.line(*points, colour=colour, width=width, dashed=dashed)
        (before_x, before_y), (x, y) = points[-2:]
        upright = "up" if (y > before_y) == self.upwards else "down"
        way = upright if x == before_x else "left" if x < before_x else "right"
        self.symbols.append((x, y, f"arrow-{way}", 5 + 2 * width, colour))

    def figure(self, width: float, height: float, pixels: int = 290, to_scale: bool = False) -> go.Figure:
        """The part from 0 to `width` and to `height`, drawn `pixels` tall."""
        hidden = {"visible": False, "fixedrange": True}
        down = {"range": [0, height] if self.upwards else [height, 0], "scaleanchor": to_scale and "x"}
        return styled(
            go.Figure([self._bars(), self._symbols()]),
            shapes=[shape | {"type": "path", "layer": "below"} for shape in self.shapes],
            annotations=self.texts,
            xaxis=hidden | {"range": [0, width]},
            yaxis=hidden | down,
            height=pixels,
            margin={"l": 0, "r": 0, "t": 0, "b": 0},
            showlegend=False,
            barmode="overlay",
        )

    def _bars(self) -> go.Bar:
        """Unlike a shape, a bar reports a click anywhere on it."""
        boxes, clickable = self.boxes, any(box.name for box in self.boxes)
        return go.Bar(
            x=[box.middle[0] for box in boxes],
            width=[box.size[0] for box in boxes],
            base=[box.middle[1] - box.size[1] / 2 for box in boxes],
            y=[box.size[1] for box in boxes],
            customdata=[box.name for box in boxes],
            hovertext=[box.hover for box in boxes],
            hoverinfo="text" if clickable else "skip",
            marker={
                "color": [translucent(box.colour, box.opacity) for box in boxes],
                "line": {"color": [box.colour for box in boxes], "width": [box.outline for box in boxes]},
                "cornerradius": 7 if clickable else 2,
            },
            unselected_marker_opacity=1,
        )

    def _symbols(self) -> go.Scatter:
        x, y, symbol, size, colour = ([each[part] for each in self.symbols] for part in range(5))
        marker = {"symbol": symbol, "size": size, "color": colour, "opacity": 1}
        marker["line"] = {"width": 1.5, "color": colour}
        return go.Scatter(
            x=x, y=y, mode="markers", marker=marker, hoverinfo="skip", unselected_marker_opacity=1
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
