"""Equation 1 laid out from left to right, with a row for each key."""

from itertools import accumulate, pairwise
from typing import Literal, NamedTuple

import plotly.graph_objects as go
import torch
from torch import Tensor

from transformer_viz.core.wording import decimal
from transformer_viz.views.attention.head_steps import HeadSteps
from transformer_viz.views.shared.map_charts import axis_labels, axis_title
from transformer_viz.views.shared.theme import (
    BLUE,
    DIVERGING_SCALE,
    GREY,
    ORANGE,
    styled,
    token_axis,
    translucent,
)

Step = Literal["query", "keys", "products", "scale", "mask", "softmax", "values", "output"]

_VECTOR_WIDTH, _GAP = 2.1, 0.16  # beside a column of numbers, which is 1 wide
_STRIP, _TITLE = 26, 34  # pixels


class _Column(NamedTuple):
    step: Step
    title: str
    numbers: Tensor


def steps_figure(steps: HeadSteps, step: Step | None = None, before: HeadSteps | None = None) -> go.Figure:
    """Frames `step`. Given the head as it was `before` a change, its weights and output are marked too."""
    columns, rows = _columns(steps), len(steps.keys)
    outputs = torch.stack([each.output for each in (before, steps) if each])
    widths = [_VECTOR_WIDTH, *[1.0] * len(columns), _VECTOR_WIDTH]
    across = _domains([size for width in widths for size in (width, _GAP)][:-1])[::2]
    heights = [_STRIP * len(outputs), _TITLE, max(70, min(30 * rows, max(340, 15 * rows))), _TITLE, _STRIP]
    output_row, _, key_rows, _, query_row = _domains(heights)

    figure = go.Figure()
    keys_axis = token_axis(axis_labels(steps.key_axis), axis_title(steps.key_axis, "Key"))
    figure.update_layout(
        yaxis=keys_axis
        | {"domain": key_rows, "range": [rows - 0.5, -0.5], "ticks": "", "ticklabelstandoff": 4},
        yaxis_tickfont_size=14 if rows <= 24 else 12,  # the height grows to fit
        yaxis2={"domain": query_row, "visible": False},
        yaxis3=token_axis(["before", "now"] if before else [""], domain=output_row, autorange="reversed"),
        yaxis3_ticks="",
        yaxis3_anchor=f"x{len(across)}",
    )
    for index, domain in enumerate(across, start=1):
        figure.update_layout({f"xaxis{index}": {"domain": domain, "visible": False, "fixedrange": True}})

    last = f"x{len(across)}"
    changed = not torch.allclose(steps.output, steps.weights @ steps.values, atol=1e-4)
    vectors: list[tuple[Step, str, Tensor, str, str]] = [
        ("query", "the query, q", steps.q[None], "x", "y2"),
        ("keys", "the keys, K", steps.keys, "x", "y"),
        ("values", "the values, V", steps.values, last, "y"),
        ("output", "the output, " + ("edited" if changed else "weights × V"), outputs, last, "y3"),
    ]
    for name, title, vector, x, y in vectors:
        hover = f"{title}<br>component %{{x}}: <b>%{{z:.4f}}</b><extra></extra>"
        # On one scale a small vector would be blank: T5's queries are a fraction of its values.
        peers = torch.cat([steps.values, outputs]) if x == last else vector
        top = float(peers.abs().max()) or 1.0
        figure.add_heatmap(
            z=vector.numpy(),
            xaxis=x,
            yaxis=y,
            zmin=-top,
            zmax=top,
            colorscale=DIVERGING_SCALE,
            showscale=name == "keys",
            colorbar={
                "title": "component, scaled per panel",
                "len": min(1, 340 / sum(heights)),
                "tickvals": [-top, 0, top],
                "ticktext": ["−", "0", "+"],
            },
            ygap=2,
            hovertemplate=hover,
        )
        _title(figure, title, x, y, framed=name == step)

    # The scores share one scale, so that the division shows.
    scores = torch.cat([column.numbers for column in columns if column.step != "softmax"])
    least, most = map(float, scores.nan_to_num(neginf=0).aminmax())
    for index, column in enumerate(columns, start=2):
        low, high = (0, 1) if column.step == "softmax" else (min(least, 0), max(most, 1e-6))
        _bars(figure, column, f"x{index}", low, high)
        _title(figure, column.title, f"x{index}", "y", framed=column.step == step)
    if before:
        figure.add_scatter(
            x=before.weights.numpy(),
            y=list(range(rows)),
            xaxis=f"x{len(columns) + 1}",
            mode="markers",
            marker={"symbol": "line-ns-open", "color": ORANGE, "size": 12, "line_width": 2},
            hovertemplate="%{y}<br>weight before <b>%{x:.4f}</b><extra></extra>",
        )
    return styled(figure, height=sum(heights) + 44, showlegend=False, margin_b=12)


def _columns(steps: HeadSteps) -> list[_Column]:
    division = f"÷ {steps.divisor:.3g}"
    columns = [
        _Column("products", "q · k (hook)" if "raw_scores" in steps.edited else "q · k", steps.products)
    ]
    if not steps.divide_late and steps.divisor != 1:
        columns.append(_Column("scale", division, steps.divided))
    if steps.bias is not None:
        columns.append(_Column("scale", "+ position bias", steps.divided + steps.bias))
    if steps.factor != 1:
        columns.append(_Column("scale", f"× {steps.factor:.3g} (edit)", steps.scores))
    if "scores" in steps.edited:
        columns.append(_Column("scale", "scores (hook)", steps.scores))
    softmax = f"softmax {division}" if steps.divide_late else "softmax"
    if "weights" in steps.edited:
        softmax += " (hook)"
    return [*columns, _Column("mask", "mask", steps.masked), _Column("softmax", softmax, steps.weights)]


def _bars(figure: go.Figure, column: _Column, x: str, low: float, high: float) -> None:
    """A bar for each number, which is printed to the right of them all."""
    rows, weights = list(range(len(column.numbers))), column.step == "softmax"
    printed = [decimal(number, 3 if weights else 2).replace("inf", "∞") for number in column.numbers.tolist()]
    edge = high + 0.8 * (high - low)
    figure.add_bar(
        x=column.numbers.nan_to_num(neginf=0).numpy(),
        y=rows,
        xaxis=x,
        orientation="h",
        marker={"color": BLUE if weights else translucent(GREY, 0.6), "line_width": 0},
        hovertemplate=f"%{{y}}<br>{column.title}: <b>%{{x:.4f}}</b><extra></extra>",
    )
    figure.add_scatter(
        x=[edge] * len(rows),
        y=rows,
        xaxis=x,
        mode="text",
        text=printed,
        textposition="middle left",
        textfont_size=13,
        hoverinfo="skip",
    )
    figure.update_layout(
        {x.replace("x", "xaxis"): {"range": [low - 0.05 * (high - low), edge + 0.08 * (high - low)]}}
    )


def _title(figure: go.Figure, title: str, x: str, y: str, framed: bool) -> None:
    panel = {"xref": f"{x} domain", "yref": f"{y} domain"}
    text = f"<b>{title}</b>" if framed else title
    figure.add_annotation(**panel, x=0.5, y=1, yanchor="bottom", yshift=3, text=text, showarrow=False)
    line = {"color": ORANGE, "width": 2} if framed else {"color": translucent(GREY, 0.25), "width": 1}
    figure.add_shape(**panel, type="rect", x0=-0.01, x1=1.01, y0=0, y1=1, line=line)


def _domains(sizes: list[float] | list[int]) -> list[tuple[float, float]]:
    """Consecutive parts of the range 0 to 1, in proportion to `sizes`."""
    edges = [0.0, *accumulate(sizes)]
    return [(start / edges[-1], end / edges[-1]) for start, end in pairwise(edges)]
