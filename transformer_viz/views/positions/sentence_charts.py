"""Figures of what positions do to one sentence. `title` names the tokens' role and language."""

from collections.abc import Mapping, Sequence

import pandas as pd
import plotly.graph_objects as go
from plotly.subplots import make_subplots
from torch import Tensor

from transformer_viz.core.language import marked, tr
from transformer_viz.core.words import token_label
from transformer_viz.views.positions.encoding_charts import cell_hover, signed_scale
from transformer_viz.views.shared.outliers import colour_limit
from transformer_viz.views.shared.theme import BLUE, GREY, ORANGE, escape, styled, token_axis
from transformer_viz.views.shared.waves import dimension_axis

_TERMS = {
    "embedding": marked("Embedding"),
    "position": marked("+ Position"),
    "sum": marked("= Their sum"),
    "query": marked("Query"),
    "turned": marked("Query, turned"),
    "change": marked("What changed"),
}


def terms_chart(
    terms: Mapping[str, Tensor], tokens: Sequence[str], title: str, alternating: bool = False
) -> go.Figure:
    """`input_terms` or `turned_queries`, side by side on one scale, which a few outliers may exceed."""
    titles = [tr(_TERMS[name]) for name in terms]
    figure = make_subplots(
        cols=len(terms), subplot_titles=titles, shared_yaxes=True, horizontal_spacing=0.025
    )
    order, axis = dimension_axis(next(iter(terms.values())).size(1), alternating)
    for column, values in enumerate(terms.values(), start=1):
        hover = cell_hover(tr("Dimension"), tr("Token"))
        figure.add_heatmap(
            z=values[:, order].numpy(),
            x=order,
            coloraxis="coloraxis",
            ygap=2,
            hovertemplate=hover,
            row=1,
            col=column,
        )
    figure.update_xaxes(axis | {"title": ""}).update_xaxes(title=axis["title"], col=2)
    figure.update_yaxes(_token_axis(tokens, "", autorange="reversed"))
    top = max(colour_limit(values, 0.97) for values in terms.values())
    scale = signed_scale(tr("Value")) | {"cmin": -top, "cmax": top}
    return styled(figure, height=_height(tokens), yaxis_title=escape(title), coloraxis=scale)


def sentence_bias_chart(bias: Tensor, tokens: Sequence[str], title: str) -> go.Figure:
    """One head's `[query, key]` relative bias."""
    hover = cell_hover(tr("Key"), tr("Query"), digits=2)
    return styled(
        go.Figure(go.Heatmap(z=bias.numpy(), coloraxis="coloraxis", xgap=1, ygap=1, hovertemplate=hover)),
        height=_height(tokens) + 80,
        coloraxis=signed_scale(tr("Added to the score")),
        xaxis=_token_axis(tokens, tr("{part}: {tokens}", part=tr("Key"), tokens=title)),
        yaxis=_token_axis(
            tokens, tr("{part}: {tokens}", part=tr("Query"), tokens=title), autorange="reversed"
        ),
    )


def norms_chart(norms: pd.DataFrame, embedding_scale: float, title: str) -> go.Figure:
    """`input_norms`: embeddings as bars, and the position that they compete with as a line."""
    figure = go.Figure()
    figure.add_bar(y=norms["stored"], name=tr("Embedding as stored"), marker_color=GREY)
    if embedding_scale != 1:
        figure.add_bar(
            y=norms["scaled"], name=tr("Embedding × {scale:.1f}", scale=embedding_scale), marker_color=BLUE
        )
    if norms["position"].any():
        figure.add_scatter(y=norms["position"], name=tr("Position"), mode="lines+markers", line_color=ORANGE)
    return styled(
        figure.update_traces(hovertemplate="%{y:.2f}"),
        height=330,
        hovermode="x unified",
        showlegend=True,
        xaxis=_token_axis(list(norms["token"]), title, tickangle=_slant(len(norms))),
        yaxis_title=tr("Length of the vector"),
    )


def shuffle_chart(
    tokens: Sequence[str], change: Sequence[float], top: float, colour: str, title: str
) -> go.Figure:
    """How far the shuffle moved each token's output, on an axis up to `top`."""
    bars = go.Bar(
        y=list(change),
        marker_color=colour,
        texttemplate="%{y:.0%}",
        textposition="outside",
        hovertemplate=tr("{token}: {share} of its length", token="%{x}", share="%{y:.2e}")
        + "<extra></extra>",
    )
    return styled(
        go.Figure(bars),
        height=260,
        margin_t=8,
        xaxis=_token_axis(tokens, title, tickangle=_slant(len(tokens))),
        yaxis={"title": tr("Change in its output"), "tickformat": ".0%", "range": [0, 1.15 * top]},
    )


def _token_axis(tokens: Sequence[str], title: str, **axis: object) -> dict[str, object]:
    return token_axis([token_label(token) for token in tokens], title, **axis)


def _slant(tokens: int) -> int | None:
    """plotly's own slant makes neighbours collide, and drops the last label over the edge."""
    return None if tokens <= 15 else -45 if tokens <= 24 else -90


def _height(tokens: Sequence[str]) -> int:
    return min(max(130 + 30 * len(tokens), 260), max(560, 12 * len(tokens)))
