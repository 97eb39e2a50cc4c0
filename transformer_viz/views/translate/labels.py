"""A classifier's logit lens: each label's probability after each layer."""

import pandas as pd
import plotly.graph_objects as go
import torch

from transformer_viz.core.language import tr
from transformer_viz.core.trace import Trace
from transformer_viz.generate.model import Model
from transformer_viz.views.shared.theme import escape, styled

_MOST_LABELS = 6


@torch.no_grad()
def labels_by_layer(trace: Trace, model: Model) -> pd.DataFrame:
    """Of the labels that end likeliest."""
    layers = range(model.info.encoder_layers)
    states = torch.stack([trace.sites[f"encoder.{layer}.feed_forward.residual"][0] for layer in layers])
    chances = model.read_out(states).softmax(-1).cpu()  # [layer, label]
    ids = chances[-1].argsort(descending=True)[:_MOST_LABELS].tolist()
    rows = [(model.info.labels[id_], layer, chances[layer, id_].item()) for id_ in ids for layer in layers]
    return pd.DataFrame(rows, columns=["label", "layer", "probability"])


def layer_lines(table: pd.DataFrame) -> go.Figure:
    figure = go.Figure()
    for label, rows in table.groupby("label", sort=False):
        figure.add_scatter(
            x=rows.layer,
            y=rows.probability,
            name=escape(str(label)),
            mode="lines+markers",
            hovertemplate="<b>%{y:.2%}</b>",
        )
    return styled(
        figure,
        xaxis={"title": tr("After encoder layer"), "dtick": 1},
        yaxis={"title": tr("Probability"), "range": [-0.04, 1.04], "tickformat": ".0%"},
        hovermode="x unified",
        showlegend=True,
        height=340,
    )
