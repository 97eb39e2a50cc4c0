"""Equation 1 laid out from left to right, with a row for each key."""

from itertools import accumulate, pairwise
from typing import Literal, NamedTuple

import plotly.graph_objects as go
import torch
from torch import Tensor

from transformer_viz.core.language import tr
from transformer_viz.core.wording import decimal
from transformer_viz.views.attention.head_steps import HeadSteps
from transformer_viz.views.shared.map_charts import KEY, axis_labels, axis_title
from transformer_viz.views.shared.theme import (
    BLUE,
    DIVERGING_SCALE,
    GREY,
    ORANGE,
    of_heads,
    styled,
    token_axis,
    translucent,
)

Step = Literal["query", "keys", "rotate", "products", "scale", "bias", "mask", "softmax", "values", "output"]

_VECTOR_WIDTH, _GAP = 2.1, 0.16  # beside a column of numbers, which is 1 wide
_STRIP, _TITLE = 26, 34  # pixels


class _Column(NamedTuple):
    step: Step
    title: str
    numbers: Tensor


class _Panel(NamedTuple):
    """Vectors as rows of colour."""

    step: Step
    title: str
    vectors: Tensor
    x: str
    y: str


def steps_figure(steps: HeadSteps, step: Step | None = None, before: HeadSteps | None = None) -> go.Figure:
    """Frames `step`. Given the head as it was `before` a change, its weights and output are marked too."""
    columns, rows = _columns(steps), len(steps.keys)
    outputs = torch.stack([each.output for each in (before, steps) if each])
    leading = 1 if steps.angles is None else 2  # columns of vectors: rotary ones stand before and after
    widths = [*[_VECTOR_WIDTH] * leading, *[1.0] * len(columns), _VECTOR_WIDTH]
    across = _domains([size for width in widths for size in (width, _GAP)][:-1])[::2]
    heights = [_STRIP * len(outputs), _TITLE, max(70, min(30 * rows, max(340, 15 * rows))), _TITLE, _STRIP]
    output_row, _, key_rows, _, query_row = _domains(heights)

    figure, last = go.Figure(), f"x{len(across)}"
    keys_axis = token_axis(axis_labels(steps.key_axis), axis_title(steps.key_axis, KEY))
    output_labels = [tr("before"), tr("now")] if before else [""]
    figure.update_layout(
        {
            f"xaxis{index}": {"domain": domain, "visible": False, "fixedrange": True}
            for index, domain in enumerate(across, start=1)
        },
        yaxis=keys_axis
        | {"domain": key_rows, "range": [rows - 0.5, -0.5], "ticks": "", "ticklabelstandoff": 4},
        yaxis_tickfont_size=14 if rows <= 24 else 12,  # the height grows to fit
        yaxis2={"domain": query_row, "visible": False},
        yaxis3=token_axis(output_labels, domain=output_row, autorange="reversed", ticks="", anchor=last),
    )
    for panel in _panels(steps, outputs, last):
        # On one scale a small vector would be blank: T5's queries are a fraction of its values.
        peers = torch.cat([steps.values, outputs]) if panel.x == last else panel.vectors
        _vectors(figure, panel, float(peers.abs().max()) or 1.0, min(1, 340 / sum(heights)))
        _title(figure, panel.title, panel.x, panel.y, framed=panel.step == step)

    # The scores share one scale, so that the division shows.
    scores = torch.cat([column.numbers for column in columns if column.step != "softmax"])
    least, most = map(float, scores.nan_to_num(neginf=0).aminmax())
    for index, column in enumerate(columns, start=leading + 1):
        low, high = (0, 1) if column.step == "softmax" else (min(least, 0), max(most, 1e-6))
        _bars(figure, column, f"x{index}", low, high)
        _title(figure, column.title, f"x{index}", "y", framed=column.step == step)
    if before:
        figure.add_scatter(
            x=before.weights.numpy(),
            y=list(range(rows)),
            xaxis=f"x{len(across) - 1}",
            mode="markers",
            marker={"symbol": "line-ns-open", "color": ORANGE, "size": 12, "line_width": 2},
            hovertemplate="%{y}<br>" + tr("weight before") + " <b>%{x:.4f}</b><extra></extra>",
        )
    of_heads(figure, [(steps.kind, steps.layer, steps.head)])
    return styled(figure, height=sum(heights) + 44, showlegend=False, margin_b=12)


def _panels(steps: HeadSteps, outputs: Tensor, last: str) -> list[_Panel]:
    keys, values = tr("the keys, K"), tr("the values, V")
    if len(steps.sharing) > 1:
        heads = {"first": steps.sharing[0], "last": steps.sharing[-1]}
        keys, values = tr("K of heads {first}–{last}", **heads), tr("V of heads {first}–{last}", **heads)
    edited = not torch.allclose(steps.output, steps.weights @ steps.values, atol=1e-4)
    plain = steps.unrotated()
    turned = [
        _Panel("rotate", tr("q, turned"), steps.q[None], "x2", "y2"),
        _Panel("rotate", tr("K, turned"), steps.keys, "x2", "y"),
    ]
    return [
        _Panel("query", tr("the query, q"), plain.q[None], "x", "y2"),
        _Panel("keys", keys, plain.keys, "x", "y"),
        *([] if steps.angles is None else turned),
        _Panel("values", values, steps.values, last, "y"),
        _Panel(
            "output",
            tr("the output, edited") if edited else tr("the output, weights × V"),
            outputs,
            last,
            "y3",
        ),
    ]


def _columns(steps: HeadSteps) -> list[_Column]:
    def hooked(title: str, site: str) -> str:
        return tr("{step} (hook)", step=title) if site in steps.edited else title

    division = f"÷ {steps.divisor:.3g}"
    columns = [_Column("products", hooked("q · k", "raw_scores"), steps.products)]
    if not steps.divide_late and steps.divisor != 1:
        columns.append(_Column("scale", division, steps.divided))
    if steps.bias is not None:
        columns.append(_Column("bias", tr("position bias"), steps.bias))
        columns.append(_Column("bias", tr("their sum"), steps.divided + steps.bias))
    if steps.factor != 1:
        columns.append(_Column("scale", tr("× {factor:.3g} (edit)", factor=steps.factor), steps.scores))
    if "scores" in steps.edited:
        columns.append(_Column("scale", hooked(tr("scores"), "scores"), steps.scores))
    softmax = hooked(f"softmax {division}" if steps.divide_late else "softmax", "weights")
    return [*columns, _Column("mask", tr("mask"), steps.masked), _Column("softmax", softmax, steps.weights)]


def _vectors(figure: go.Figure, panel: _Panel, top: float, bar_length: float) -> None:
    component = tr("component {index}", index="%{x}")
    figure.add_heatmap(
        z=panel.vectors.numpy(),
        xaxis=panel.x,
        yaxis=panel.y,
        zmin=-top,
        zmax=top,
        colorscale=DIVERGING_SCALE,
        showscale=panel.step == "keys",
        colorbar={
            "title": tr("component, scaled per panel"),
            "len": bar_length,
            "tickvals": [-top, 0, top],
            "ticktext": ["−", "0", "+"],
        },
        ygap=2,
        hovertemplate=f"{panel.title}<br>{component}: <b>%{{z:.4f}}</b><extra></extra>",
    )


def _bars(figure: go.Figure, column: _Column, x: str, low: float, high: float) -> None:
    """A bar for each number, which is printed to the right of them all."""
    rows, weights = list(range(len(column.numbers))), column.step == "softmax"
    digits = 3 if weights else 2 if max(high, -low) < 100 else 1
    printed = [decimal(number, digits).replace("inf", "∞") for number in column.numbers.tolist()]
    edge = high + 1.1 * (high - low)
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
