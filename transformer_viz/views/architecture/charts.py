"""The values inside a block, and where a model's parameters and arithmetic go."""

import pandas as pd
import plotly.graph_objects as go
from plotly.subplots import make_subplots

from transformer_viz.core.language import marked, tr
from transformer_viz.core.wording import percent
from transformer_viz.views.architecture.block_values import Values
from transformer_viz.views.shared.map_charts import axis_labels
from transformer_viz.views.shared.outliers import colour_limit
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
from transformer_viz.views.shared.waves import dimension_axis

AXES = {  # the others are the paper's symbols
    "head": marked("head"),
    "token": marked("token"),
    "key": marked("key"),
    "pair": marked("pair of dimensions"),
    "vocabulary": marked("vocabulary"),
    "label": marked("label"),
}
_COLUMNS = {
    "key": marked("Key"),
    "vocabulary": marked("The likeliest tokens of the vocabulary"),
    "label": marked("Label"),
}
_PARTS = {
    "embeddings": (marked("embeddings"), PINK),
    "positions": (marked("positions"), PINK),
    "attention": (marked("attention"), ORANGE),
    "projections": (marked("attention projections"), ORANGE),
    "feed_forward": (marked("feed-forward"), SKY),
    "norms": (marked("norms"), GOLD),
    "logits": (marked("output logits"), GREEN),
}
_TOKENS = {
    "text": marked("Token"),
    "source": marked("Source token"),
    "read": marked("Target token read"),
    "predicted": marked("Target token predicted"),
}


def values_heatmap(values: Values, height: int = 250) -> go.Figure:
    """One `[token, feature]` tensor."""
    feature = tr(AXES.get(values.features, values.features))
    hover = "%{y}, " + feature + " %{x}: <b>%{z:.4f}</b><extra></extra>"
    order, across = dimension_axis(values.tensor.size(1), values.alternating)
    cells = go.Heatmap(
        z=values.tensor[:, order].numpy(),
        x=order,
        ygap=int(len(values.tensor) <= 48),
        hovertemplate=hover,
        **_scale(values),
    )
    if not values.alternating:
        across["title"] = feature if values.features in AXES else tr("Dimension of {size}", size=feature)
    if values.columns:
        title = tr(_COLUMNS[values.features])
        across = token_axis(axis_labels(values.columns), title, tickangle=-45, tickfont={"size": 11})
    down = token_axis(
        axis_labels(values.rows), tr(_TOKENS[values.rows.role]), autorange="reversed", tickfont={"size": 11}
    )
    height = max(height, 100 + 12 * len(values.tensor))
    return styled(go.Figure(cells), xaxis=across, yaxis=down, height=height, margin_t=4)


def cost_bars(costs: pd.DataFrame) -> go.Figure:
    """Parameters and FLOPs by part, in the diagram's colours."""
    measures = dict(list(costs.groupby("measure", sort=False)))
    titles = [tr("Parameters"), tr("FLOPs of one forward pass")]
    figure = make_subplots(cols=2, subplot_titles=titles, horizontal_spacing=0.25)
    for panel, parts in enumerate(measures.values(), start=1):
        names = [tr(_PARTS[part][0]) for part in parts["part"]]
        if "projections" in set(parts["part"]):  # then "attention" is the rest of it
            names[list(parts["part"]).index("attention")] = tr("attention scores")
        bars = go.Bar(
            x=parts["count"],
            y=names,
            orientation="h",
            text=[escape(percent(share, 1)) for share in parts["count"] / parts["count"].sum()],
            textposition="outside",
            marker={"color": [_PARTS[part][1] for part in parts["part"]], "cornerradius": 4},
            hovertemplate="%{y}: <b>%{x:,}</b><extra></extra>",
        )
        figure.add_trace(bars, row=1, col=panel)
        figure.update_xaxes(range=[0, 1.35 * parts["count"].max()], exponentformat="SI", row=1, col=panel)
    figure.update_yaxes(autorange="reversed", ticksuffix=" ")
    return styled(figure, height=220, showlegend=False)


def _scale(values: Values) -> dict[str, object]:
    if values.probabilities:
        return {"colorscale": WEIGHT_SCALE, "zmin": 0, "zmax": 1}
    if values.width:  # logits, whose zero means nothing
        return {"colorscale": WEIGHT_SCALE}
    top = colour_limit(values.tensor)
    return {"colorscale": DIVERGING_SCALE, "zmin": -top, "zmax": top}
