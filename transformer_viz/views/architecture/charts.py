"""The values inside a block, and where a model's parameters and arithmetic go."""

import pandas as pd
import plotly.graph_objects as go
from plotly.subplots import make_subplots

from transformer_viz.core.wording import percent
from transformer_viz.data.languages import language_name
from transformer_viz.views.architecture.block_values import Values
from transformer_viz.views.shared.map_charts import axis_labels
from transformer_viz.views.shared.maps import Axis
from transformer_viz.views.shared.theme import (
    DIVERGING_SCALE,
    GOLD,
    GREEN,
    ORANGE,
    PINK,
    SKY,
    WEIGHT_SCALE,
    escape,
    styled,
    token_axis,
)

_PART_COLOURS = {
    "embeddings": PINK,
    "positions": PINK,
    "feed-forward": SKY,
    "norms": GOLD,
    "output logits": GREEN,
}


def values_heatmap(values: Values, height: int = 270) -> go.Figure:
    """One `[token, feature]` tensor."""
    scale = (
        {"colorscale": WEIGHT_SCALE, "zmin": 0, "zmax": 1}
        if values.probabilities
        else {"colorscale": DIVERGING_SCALE, "zmid": 0}
    )
    hover = "%{y}, " + values.features + " %{x}: <b>%{z:.4f}</b><extra></extra>"
    cells = go.Heatmap(
        z=values.tensor.numpy(), ygap=int(len(values.tensor) <= 48), hovertemplate=hover, **scale
    )
    across = {"title": f"Dimension of {values.features}", "showgrid": False, "zeroline": False}
    if values.columns:
        title = "The likeliest tokens of the vocabulary" if values.width else f"Key: {_title(values.columns)}"
        across = token_axis(axis_labels(values.columns), title, tickangle=-45, tickfont={"size": 11})
    down = token_axis(
        axis_labels(values.rows), _title(values.rows), autorange="reversed", tickfont={"size": 11}
    )
    height = max(height, 100 + 12 * len(values.tensor))
    return styled(go.Figure(cells), xaxis=across, yaxis=down, height=height, margin_t=4)


def cost_bars(costs: pd.DataFrame) -> go.Figure:
    """Parameters and FLOPs by part, in the diagram's colours."""
    measures = dict(list(costs.groupby("measure", sort=False)))
    titles = ["Parameters", "FLOPs of one forward pass"]
    figure = make_subplots(cols=2, subplot_titles=titles, horizontal_spacing=0.25)
    for panel, parts in enumerate(measures.values(), start=1):
        bars = go.Bar(
            x=parts["count"],
            y=parts["part"],
            orientation="h",
            text=[escape(percent(share, 1)) for share in parts["count"] / parts["count"].sum()],
            textposition="outside",
            marker={"color": [_PART_COLOURS.get(part, ORANGE) for part in parts["part"]], "cornerradius": 4},
            hovertemplate="%{y}: <b>%{x:,}</b><extra></extra>",
        )
        figure.add_trace(bars, row=1, col=panel)
        figure.update_xaxes(range=[0, 1.35 * parts["count"].max()], exponentformat="SI", row=1, col=panel)
    figure.update_yaxes(autorange="reversed", ticksuffix=" ")
    return styled(figure, height=220, showlegend=False)


def _title(axis: Axis) -> str:
    if axis.role == "source":
        return f"{language_name(axis.language, 'Source')} token"
    return f"{language_name(axis.language, 'Target')} token {axis.role}"
