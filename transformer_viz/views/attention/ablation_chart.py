"""Where in an output the edits are felt."""

import numpy as np
import plotly.graph_objects as go

from transformer_viz.analysis.ablation import Effect
from transformer_viz.core.language import tr
from transformer_viz.core.words import token_label
from transformer_viz.views.shared.theme import BLUE, MOST_LABELS, ORANGE, crowded_axis, styled, token_axis


def change_by_token(effect: Effect) -> go.Figure:
    table = effect.frame()
    crowded = len(table) > MOST_LABELS
    bars = go.Bar(
        x=[str(at) for at in range(len(table))] if crowded else None,
        y=table.change,
        width=min(0.8, len(table) / 8),  # a lone token's bar would fill the chart
        marker_color=np.where(table.change < 0, ORANGE, BLUE),
        customdata=np.exp(table[["before", "after"]]),
        hovertemplate="%{x}<br>"
        + tr("probability")
        + " %{customdata[0]:.3f} → %{customdata[1]:.3f}<extra></extra>",
    )
    labels = [token_label(token) for token in table.token]
    return styled(
        go.Figure(bars),
        height=250,
        margin_t=8,
        xaxis_range=[-0.5, len(table) - 0.5],
        xaxis=(crowded_axis if crowded else token_axis)(
            labels, tr("Token of the output scored"), tickangle=-90 if len(table) > 20 else -45
        ),
        # At least ±0.25 nats, so that a change too small to matter looks it.
        yaxis={"title": tr("Change, in nats"), "autorangeoptions": {"include": [-0.25, 0.25]}},
    )
