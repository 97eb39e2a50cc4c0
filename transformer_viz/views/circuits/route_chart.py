"""A table from `flow` as a picture: tokens across, layers upwards, and a decoder above its encoder."""

from collections import defaultdict
from collections.abc import Mapping

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from transformer_viz.core.language import tr
from transformer_viz.core.spec import ATTENTION, Stack
from transformer_viz.core.wording import percent
from transformer_viz.core.words import token_label
from transformer_viz.views.circuits.names import title_of
from transformer_viz.views.circuits.parts import Block, Edge, Part, spell
from transformer_viz.views.shared.maps import KIND_NAMES
from transformer_viz.views.shared.theme import (
    BLUE,
    GREEN,
    GREY,
    ORANGE,
    escape,
    styled,
    token_axis,
    translucent,
)

_BLOCK = 0.84  # how far up its layer a feed-forward block stands
_STEPS = np.linspace(0, 1, 13)
_HANDLES = slice(2, -2, 2)  # the steps along an edge that take a click
_MOST_COLUMNS = 40  # past this, only tokens that a drawn part touches get one

Curve = tuple[np.ndarray, np.ndarray]


def route_chart(
    route: pd.DataFrame, shown: Mapping[Part, float], opened: Part | None = None, answer: str = ""
) -> go.Figure:
    """`shown` gives the parts to draw and their flow. A point's `customdata` is its part's spelling."""
    shown = {opened: 0.0, **shown} if opened else shown
    plan, figure = _Plan(route, shown), go.Figure()
    edges = {part: plan.curve(part) for part in shown if isinstance(part, Edge)}
    top = max([shown[edge] for edge in edges] + [1e-9])
    _add_lines(figure, plan.streams(route), translucent(GREY, 0.3))
    _add_lines(
        figure, [(_width(shown[edge] / top), curve) for edge, curve in edges.items()], translucent(BLUE, 0.5)
    )
    if isinstance(opened, Edge):
        _add_lines(figure, [(max(3.0, _width(shown[opened] / top)), edges[opened])], ORANGE)

    def hover(part: Part) -> str:
        carried = tr("Carries {share} of the route", share=percent(shown[part], 1))
        return f"{escape(title_of(part, plan.tokens))}<br>{escape(carried)}"

    points = [(edge, *at) for edge, curve in edges.items() for at in list(zip(*curve, strict=True))[_HANDLES]]
    blocks = [part for part in shown if isinstance(part, Block)]
    squares = {
        "symbol": "square",
        "size": [7 + 9 * min(1, 2 * shown[block] ** 0.5) for block in blocks],
        "color": [ORANGE if block == opened else GREEN for block in blocks],
        "line_width": 0,
        "opacity": 1,
    }
    for targets, marker in (
        (points, {"size": 8, "color": translucent(BLUE, 0)}),
        (
            [
                (each, plan.x[each.stack][each.position], plan.base[each.stack] + each.layer + _BLOCK)
                for each in blocks
            ],
            squares,
        ),
    ):
        figure.add_scatter(
            x=[x for _, x, _ in targets],
            y=[y for _, _, y in targets],
            customdata=[spell(part) for part, _, _ in targets],
            hovertext=[hover(part) for part, _, _ in targets],
            hoverinfo="text",
            mode="markers",
            marker=marker,
            unselected_marker_opacity=1,
        )
    return _labelled(figure, plan, answer)


class _Plan:
    """Where each token's column and each stack's layers lie."""

    def __init__(self, route: pd.DataFrame, shown: Mapping[Part, float]) -> None:
        self.tokens: dict[Stack, dict[int, str]] = {}
        self.x: dict[Stack, dict[int, int]] = {}
        self.base: dict[Stack, float] = {}
        self.layers: dict[Stack, int] = {}
        self.last = int(route["to_position"].iloc[0])
        for stack in ("encoder", "decoder"):
            if len(own := route[route["from_site"].str.startswith(stack)]):
                self.tokens[stack] = dict(zip(own["from_position"], own["from_token"], strict=True))
                self.base[stack] = sum(self.layers.values()) + 0.4 * len(self.layers)
                self.layers[stack] = int(route.loc[route["to_site"].str.startswith(stack), "layer"].max()) + 1
        self.stack = list(self.tokens)[-1]
        touched = {(self.stack, self.last)}.union(*map(_touches, shown))
        every = {(stack, at) for stack, tokens in self.tokens.items() for at in tokens}
        column = 0
        for stack in self.tokens:
            kept = sorted(
                at for of, at in (touched if len(every) > _MOST_COLUMNS else every | touched) if of == stack
            )
            self.x[stack] = {at: column + index for index, at in enumerate(kept)}
            column += len(kept) + 1
        self.width, self.height = column - 1, self.base[self.stack] + self.layers[self.stack]

    def curve(self, edge: Edge) -> Curve:
        place = ATTENTION[edge.kind]
        floor = self.base[place.queries] + edge.layer
        start = self.layers["encoder"] if edge.kind == "cross" else floor
        end = floor + (0.45 if edge.kind == "decoder" and len(self.x) > 1 else 0.68)
        left, right = self.x[place.keys][edge.key], self.x[place.queries][edge.query]
        across = left + (right - left) * (3 * _STEPS**2 - 2 * _STEPS**3)
        bulge = 0.3 * np.sin(np.pi * _STEPS) * (left == right)
        return across + bulge, start + (end - start) * _STEPS

    def streams(self, route: pd.DataFrame) -> list[tuple[float, Curve]]:
        """Each token's residual stream, as wide as all that passes through it at the end of each layer."""
        ends = route[route["to_site"].str.endswith("feed_forward.residual")]
        lines = []
        for row in (
            ends.groupby(["to_site", "layer", "to_position"])["flow"].sum().reset_index().to_dict("records")
        ):
            stack, layer, flow = row["to_site"].partition(".")[0], row["layer"], row["flow"]
            if (x := self.x[stack].get(row["to_position"])) is not None:
                lines.append((_width(flow, 14), (np.full(2, x), self.base[stack] + layer + np.arange(2.0))))
        return lines


def _touches(part: Part) -> set[tuple[Stack, int]]:
    if isinstance(part, Block):
        return {(part.stack, part.position)}
    return {(ATTENTION[part.kind].queries, part.query), (ATTENTION[part.kind].keys, part.key)}


def _width(share: float, widest: int = 7) -> float:
    return max(1, round(2 * widest * share**0.5)) / 2


def _add_lines(figure: go.Figure, lines: list[tuple[float, Curve]], colour: str) -> None:
    """A trace for each width, which is far quicker than one for each line."""
    by_width = defaultdict(list)
    for width, curve in lines:
        by_width[width].append(np.pad(np.array(curve, dtype=float), [(0, 0), (0, 1)], constant_values=np.nan))
    for width, curves in by_width.items():
        x, y = np.concatenate(curves, axis=1)
        figure.add_scatter(x=x, y=y, mode="lines", line={"width": width, "color": colour}, hoverinfo="skip")


def _labelled(figure: go.Figure, plan: _Plan, answer: str) -> go.Figure:
    labels = {
        stack: [token_label(plan.tokens[stack].get(at, "")) for at in columns]
        for stack, columns in plan.x.items()
    }
    first, *upper = labels
    slant, font = -50, {"size": 13 if plan.width <= 24 else 11}
    for stack in upper:
        for x, label in zip(plan.x[stack].values(), labels[stack], strict=True):
            figure.add_annotation(
                x=x,
                y=plan.base[stack],
                text=escape(label),
                textangle=slant,
                xanchor="right",
                yanchor="top",
                xshift=8,
                font=font,
                showarrow=False,
            )
    for stack in labels if upper else ():
        figure.add_annotation(
            x=0,
            xref="paper",
            xanchor="right",
            xshift=-22,
            y=plan.base[stack] + plan.layers[stack] / 2,
            text=tr("{stack} layer", stack=tr(KIND_NAMES[stack])),
            textangle=-90,
            showarrow=False,
        )
    if answer:
        figure.add_annotation(
            x=plan.x[plan.stack][plan.last],
            y=plan.height,
            text=f"“<b>{escape(answer)}</b>”",
            yanchor="bottom",
            xanchor="right" if plan.last else "left",
            xshift=14 if plan.last else -14,
            font_size=16,
            showarrow=False,
        )
    ticks = {
        plan.base[stack] + layer + 0.5: layer
        for stack, layers in plan.layers.items()
        for layer in range(0, layers, 1 + layers // 16)
    }
    return styled(
        figure,
        height=int(min(620, max(300, 100 + 33 * plan.height))),
        margin={"t": 26, "l": 46},
        showlegend=False,
        hovermode="closest",
        dragmode=False,
        xaxis=token_axis(
            labels[first], range=[-0.6, plan.width - 0.4], fixedrange=True, tickangle=slant, tickfont=font
        ),
        yaxis={
            "title": "" if upper else tr("Layer"),
            "tickvals": list(ticks),
            "ticktext": list(ticks.values()),
            "range": [-0.05, plan.height + 0.05],
            "showgrid": False,
            "zeroline": False,
            "fixedrange": True,
        },
    )
