"""Figures of what positions do to one sentence. `title` names the tokens' role and language."""

from collections.abc import Mapping, Sequence

import pandas as pd
import plotly.graph_objects as go
from plotly.subplots import make_subplots
from torch import Tensor

from transformer_viz.core.words import token_label
from transformer_viz.views.positions.encoding_charts import signed_scale
from transformer_viz.views.shared.theme import BLUE, GREY, ORANGE, escape, styled, token_axis

_TERMS = {"embedding": "Embedding", "position": "+ Position", "sum": "= Their sum"}


def terms_chart(terms: Mapping[str, Tensor], tokens: Sequence[str], title: str) -> go.Figure:
    """`input_terms`, side by side on one scale, which a few outliers may exceed."""
    titles = [_TERMS[name] for name in terms]
    figure = make_subplots(
        cols=len(terms), subplot_titles=titles, shared_yaxes=True, horizontal_spacing=0.025
    )
    for column, values in enumerate(terms.values(), start=1):
        hover = "Position %{y}, dimension %{x}: %{z:.3f}<extra></extra>"
        figure.add_heatmap(
            z=values.numpy(), coloraxis="coloraxis", ygap=2, hovertemplate=hover, row=1, col=column
        )
    figure.update_xaxes(title="Dimension", showgrid=False, zeroline=False)
    figure.update_yaxes(_token_axis(tokens, "", autorange="reversed"))
    top = terms["sum"].abs().quantile(0.97).item()
    scale = signed_scale("Value") | {"cmin": -top, "cmax": top}
    return styled(figure, height=_height(tokens), yaxis_title=escape(title), coloraxis=scale)


def sentence_bias_chart(bias: Tensor, tokens: Sequence[str], title: str) -> go.Figure:
    """One head's `[query, key]` relative bias."""
    hover = "Query %{y}, key %{x}: %{z:.2f}<extra></extra>"
    return styled(
        go.Figure(go.Heatmap(z=bias.numpy(), coloraxis="coloraxis", xgap=1, ygap=1, hovertemplate=hover)),
        height=_height(tokens) + 80,
        coloraxis=signed_scale("Added to the score"),
        xaxis=_token_axis(tokens, f"Key: {title}"),
        yaxis=_token_axis(tokens, f"Query: {title}", autorange="reversed"),
    )


def norms_chart(norms: pd.DataFrame, embedding_scale: float, title: str) -> go.Figure:
    """`input_norms`: embeddings as bars, and the position that they compete with as a line."""
    figure = go.Figure()
    figure.add_bar(y=norms["stored"], name="Embedding as stored", marker_color=GREY)
    if embedding_scale != 1:
        figure.add_bar(y=norms["scaled"], name=f"Embedding × {embedding_scale:.1f}", marker_color=BLUE)
    if norms["position"].any():
        figure.add_scatter(y=norms["position"], name="Position", mode="lines+markers", line_color=ORANGE)
    return styled(
        figure.update_traces(hovertemplate="%{y:.2f}"),
        height=380,
        hovermode="x unified",
        showlegend=True,
        xaxis=_token_axis(list(norms["token"]), title, tickangle=_slant(len(norms))),
        yaxis_title="Length of the vector (L2 norm)",
    )


def shuffle_chart(
    tokens: Sequence[str], change: Sequence[float], top: float, colour: str, title: str
) -> go.Figure:
    """How far the shuffle moved each token's encoder output, on an axis up to `top`."""
    bars = go.Bar(
        y=list(change),
        marker_color=colour,
        texttemplate="%{y:.0%}",
        textposition="outside",
        hovertemplate="%{x}: %{y:.2e} of its length<extra></extra>",
    )
    return styled(
        go.Figure(bars),
        height=300,
        margin_t=8,
        xaxis=_token_axis(tokens, title, tickangle=_slant(len(tokens))),
        yaxis={"title": "Change in the encoder's output", "tickformat": ".0%", "range": [0, 1.15 * top]},
    )


def _token_axis(tokens: Sequence[str], title: str, **axis: object) -> dict[str, object]:
    return token_axis([token_label(token) for token in tokens], title, **axis)


def _slant(tokens: int) -> int | None:
    """plotly's own slant makes neighbours collide, and drops the last label over the edge."""
    return None if tokens <= 15 else -45 if tokens <= 24 else -90


def _height(tokens: Sequence[str]) -> int:
    return min(max(130 + 30 * len(tokens), 260), max(560, 12 * len(tokens)))
