"""Attention maps as heatmaps, or as lines between the sentences.

Each function takes one map, or several by title, which it draws side by side on one scale.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np
import plotly.graph_objects as go
from plotly.subplots import make_subplots

from transformer_viz.core.language import marked, tr
from transformer_viz.core.words import follows_break, token_label
from transformer_viz.data.languages import language_name
from transformer_viz.views.shared.maps import AttentionMap, Axis
from transformer_viz.views.shared.theme import (
    BLUE,
    MOST_LABELS,
    WEIGHT_SCALE,
    crowded_axis,
    escape,
    of_heads,
    styled,
    token_axis,
    translucent,
)

Maps = AttentionMap | Mapping[str, AttentionMap]

_LINE_STEPS = 25  # lines are drawn in this many strengths; any weaker than half a step is left out
QUERY, KEY = marked("Query"), marked("Key")
_TOKENS = {
    ("text", "token"): marked("token"),
    ("text", "word"): marked("word"),
    ("source", "token"): marked("{language} token"),
    ("source", "word"): marked("{language} word"),
    ("predicted", "token"): marked("{language} token predicted"),
    ("predicted", "word"): marked("{language} word predicted"),
    ("read", "token"): marked("{language} token read"),
    ("read", "word"): marked("{language} word read"),
}


def heatmap(maps: Maps, *, numbers: bool = False, height: int | None = None) -> go.Figure:
    """Queries run down and keys across. `numbers` prints the weights in cells that have room for them."""
    titled = _titled(maps)
    figure = _panels(titled)
    for column, shown in enumerate(titled.values(), start=1):
        (queries, keys), crowded = shown.weights.shape, is_crowded(shown)
        cells = go.Heatmap(
            z=shown.weights.numpy(force=True),
            x=[str(key) for key in range(keys)] if crowded else None,
            y=[str(query) for query in range(queries)] if crowded else None,
            coloraxis="coloraxis",
            xgap=int(keys <= 48),
            ygap=int(queries <= 48),
            hovertemplate=f"%{{y}} → %{{x}}<br>{shown.measure} <b>%{{z:.4f}}</b><extra></extra>",
        )
        figure.add_trace(cells, row=1, col=column)
        if numbers and keys * len(titled) <= 16 and queries <= 20:
            figure.add_traces(_numbers(shown, scale_top(titled)), rows=1, cols=column)
        across = _axis(shown.keys, KEY, crowded, range=[-0.5, keys - 0.5])
        down = _axis(shown.queries, QUERY, crowded, range=[queries - 0.5, -0.5])
        figure.update_xaxes(across, tickangle=-45 if keys <= 16 else -90, row=1, col=column)
        figure.update_yaxes(down, row=1, col=column)
    rows = max(len(shown.queries.labels) for shown in titled.values())
    return _finished(figure, titled, height or int(np.clip(150 + 28 * rows, 260, 550)))


def is_crowded(maps: Maps) -> bool:
    """Whether a heatmap may leave out labels until it is zoomed."""
    return any(max(shown.weights.shape) > MOST_LABELS for shown in _titled(maps).values())


def lines(maps: Maps, *, height: int | None = None) -> go.Figure:
    """Queries on the left, keys on the right, and a line between them as strong as the weight."""
    titled = _titled(maps)
    figure, top = _panels(titled, specs=[[{"secondary_y": True}] * len(titled)]), scale_top(titled)
    for column, shown in enumerate(titled.values(), start=1):
        for trace in _line_traces(shown, top):
            figure.add_trace(trace, row=1, col=column, secondary_y=trace.mode == "markers")
        span = [max(shown.weights.shape) - 0.5, -0.5]
        figure.update_xaxes(visible=False, range=[-0.02, 1.02], row=1, col=column)
        side = {"range": span, "tickfont": {"size": 14 if span[0] < 24 else 12}}  # the height grows to fit
        figure.update_yaxes(_axis(shown.queries, QUERY) | side, row=1, col=column, secondary_y=False)
        figure.update_yaxes(_axis(shown.keys, KEY) | side, row=1, col=column, secondary_y=True)
    rows = max(max(shown.weights.shape) for shown in titled.values())
    figure = _finished(
        figure, titled, height or int(np.clip(130 + 28 * rows, 260, 130 + max(420, 15 * rows)))
    )
    below = {"orientation": "h", "y": 0, "yanchor": "top", "len": 180, "lenmode": "pixels", "nticks": 3}
    return figure.update_layout(coloraxis_colorbar=below)


def scale_top(maps: Maps) -> float:
    """Weights are always drawn from 0 to 1. Norms have no natural top, so they take their largest."""
    largest = [float(shown.weights.max()) if shown.norm_weighted else 1 for shown in _titled(maps).values()]
    return max(largest) or 1.0


def opacity(strength: float) -> float:
    """What WEIGHT_SCALE gives a strength from 0 to 1, for drawings that cannot take a colour scale."""
    return float(np.interp(strength, [0, 0.25, 1], [0.04, 0.4, 1]))


def axis_labels(axis: Axis) -> list[str]:
    if axis.unit == "word":
        return axis.labels
    in_a_text = axis.role == "text"  # where a first word has no space before it
    return [
        token_label(token, at in axis.openers or (in_a_text and follows_break(axis.labels, axis.special, at)))
        for at, token in enumerate(axis.labels)
    ]


def axis_title(axis: Axis, part: str) -> str:
    """Such as "Query: German token predicted". `part` is `QUERY`, `KEY` or another marked message."""
    language = language_name(axis.language, tr("source") if axis.role == "source" else tr("target"))
    tokens = tr(_TOKENS[axis.role, axis.unit], language=language)
    return tr("{part}: {tokens}", part=tr(part), tokens=tokens)


def _titled(maps: Maps) -> Mapping[str, AttentionMap]:
    return {"": maps} if isinstance(maps, AttentionMap) else maps


def _axis(axis: Axis, part: str, crowded: bool = False, **settings: Any) -> dict[str, Any]:
    build = crowded_axis if crowded else token_axis
    return build(axis_labels(axis), axis_title(axis, part), ticks="", ticklabelstandoff=4, **settings)


def _panels(titled: Mapping[str, AttentionMap], **settings: Any) -> go.Figure:
    count = len(titled)
    gap = (0.5 if settings else 0.34) / count if count > 1 else 0  # room for the labels between panels
    titles = [escape(title) for title in titled]
    return make_subplots(cols=count, subplot_titles=titles, horizontal_spacing=gap, **settings)


def _finished(figure: go.Figure, titled: Mapping[str, AttentionMap], height: int) -> go.Figure:
    measure = next(iter(titled.values())).measure
    scale = {"colorscale": WEIGHT_SCALE, "cmin": 0, "cmax": scale_top(titled), "colorbar": {"title": measure}}
    of_heads(figure, [(shown.kind, shown.layer, shown.head) for shown in titled.values()])
    return styled(figure, coloraxis=scale, height=height, showlegend=False, margin_t=32 if any(titled) else 8)


def _numbers(shown: AttentionMap, top: float) -> list[go.Scatter]:
    """White on strong cells, and the page's own colour on faint ones. The faintest are left blank."""
    weights = shown.weights.numpy(force=True)
    strong = weights >= 0.5 * top
    return [
        go.Scatter(
            x=np.nonzero(cells)[1],
            y=np.nonzero(cells)[0],
            text=[f"{weight:.2f}".removeprefix("0") for weight in weights[cells]],
            mode="text",
            textfont={"size": 12, "color": colour},
            hoverinfo="skip",
        )
        for cells, colour in ((strong, "white"), (~strong & (weights >= 0.05 * top), None))
    ]


def _line_traces(shown: AttentionMap, top: float) -> list[go.Scatter]:
    """One trace for each strength, since a trace has one colour, and one of points to hover over."""
    weights = shown.weights.numpy(force=True)
    steps = np.rint(weights / top * _LINE_STEPS)
    traces = []
    for step in np.unique(steps[steps > 0]):
        queries, keys = np.nonzero(steps == step)
        strength = float(step) / _LINE_STEPS
        traces.append(
            go.Scatter(
                x=np.tile(np.array([0, 1, np.nan], np.float32), len(keys)),
                y=np.column_stack([queries, keys, keys]).astype(np.float32).ravel(),
                mode="lines",
                line={"color": translucent(BLUE, opacity(strength)), "width": 1 + 3 * strength},
                hoverinfo="skip",
            )
        )
    queries, keys = np.nonzero(steps)
    query_labels, key_labels = axis_labels(shown.queries), axis_labels(shown.keys)
    along = 0.42  # off the middle, where many lines cross
    points = go.Scatter(
        x=np.full(len(keys), along, np.float32),
        y=(queries + along * (keys - queries)).astype(np.float32),
        mode="markers",
        marker={"color": weights[queries, keys], "coloraxis": "coloraxis", "opacity": 0, "size": 10},
        text=[escape(f"{query_labels[q]} → {key_labels[k]}") for q, k in zip(queries, keys, strict=True)],
        hovertemplate=f"%{{text}}<br>{shown.measure} <b>%{{marker.color:.4f}}</b><extra></extra>",
    )
    return [*traces, points]
