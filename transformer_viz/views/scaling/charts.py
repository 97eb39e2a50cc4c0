"""Figures of what the scale does to the softmax."""

from collections.abc import Mapping

import pandas as pd
import plotly.graph_objects as go
from plotly.subplots import make_subplots

from transformer_viz.core.language import tr
from transformer_viz.views.shared.run_logs import SATURATION_MEASURES
from transformer_viz.views.shared.theme import BLUE, GREEN, ORANGE, WEIGHT_SCALE, styled, translucent

_COLOURS = {"√d_k": BLUE, "nothing": ORANGE, "d_k": GREEN}
_SYMBOLS = {"√d_k": "circle", "nothing": "square", "d_k": "diamond"}


def divided_by(divisor: str) -> str:
    return tr("Not divided") if divisor == "nothing" else tr("Divided by {divisor}", divisor=divisor)


def row_chart(row: pd.DataFrame) -> go.Figure:
    """`typical_row`: the same scores through the softmax, from the sharpest to the flattest."""
    effects = {
        "nothing": tr("one takes all"),
        "√d_k": tr("graded"),
        "d_k": tr("nearly even"),
    }
    short = {divisor: divided_by(divisor) if divisor == "nothing" else f"÷ {divisor}" for divisor in effects}
    titles = [f"<b>{short[divisor]}</b><br>{effect}" for divisor, effect in effects.items()]
    figure = make_subplots(cols=3, subplot_titles=titles, shared_yaxes=True, horizontal_spacing=0.05)
    for column, divisor in enumerate(effects, start=1):
        weights = row[row["divisor"] == divisor]
        bars = go.Bar(x=weights["key"], y=weights["weight"], marker_color=_COLOURS[divisor])
        figure.add_trace(bars.update(hovertemplate="%{y:.3f}<extra></extra>"), row=1, col=column)
    figure.update_xaxes(title=tr("Keys"), showticklabels=False).update_annotations(font_size=14)
    y_axis = {"title": tr("Attention weight"), "range": [0, 1.02]}
    return styled(figure, height=270, margin_t=48, showlegend=False, yaxis=y_axis)


def sweep_chart(sweep: pd.DataFrame, measure: str) -> go.Figure:
    """One measure of `sweep_d_k` against d_k, with a line for each divisor."""
    metric, figure = SATURATION_MEASURES[measure], go.Figure()
    for divisor, colour in _COLOURS.items():
        rows = sweep[sweep["divisor"] == divisor]
        figure.add_scatter(
            x=rows["d_k"],
            y=rows[measure],
            name=divided_by(divisor),
            line_color=colour,
            marker={"symbol": _SYMBOLS[divisor], "size": 7},
            mode="lines+markers",
            hovertemplate="%{y:.3f}",
        )
    return styled(
        figure,
        height=320,
        hovermode="x unified",
        xaxis={"title": "d_k", "type": "log", "tickvals": [4**power for power in range(6)]},
        yaxis={"title": metric.label}
        | ({"type": "log", "dtick": 1} if metric.log_axis else {"rangemode": "tozero"}),
    )


def histogram_chart(histograms: pd.DataFrame) -> go.Figure:
    """`score_histograms`, overlaid."""
    figure = go.Figure()
    for divisor, rows in histograms.groupby("divisor", sort=False):
        figure.add_bar(
            x=rows["score"],
            y=rows["share"],
            name=divided_by(str(divisor)),
            marker={"color": translucent(_COLOURS[str(divisor)], 0.65), "line_width": 0},
            hovertemplate=tr("{share} of the scores are near {score}", share="%{y:.2%}", score="%{x:.1f}"),
        )
    return styled(
        figure,
        height=360,
        barmode="overlay",
        bargap=0,
        xaxis_title=tr("Score entering the softmax, less its row's mean"),
        yaxis={"title": tr("Share of the scores"), "tickformat": ".0%"},
    )


def saturation_chart(by_head: pd.DataFrame, measure: str) -> go.Figure:
    """`saturation_by_head` as layer × head maps on one scale."""
    maps: Mapping[str, pd.DataFrame] = {
        divided_by(str(divisor)): rows.pivot(index="layer", columns="head", values=measure)
        for divisor, rows in by_head.groupby("divisor", sort=False)
    }
    figure = make_subplots(
        cols=len(maps), subplot_titles=list(maps), shared_yaxes=True, horizontal_spacing=0.04
    )
    for column, values in enumerate(maps.values(), start=1):
        hover = tr("Layer {layer}, head {head}", layer="%{y}", head="%{x}") + ": %{z:.3f}<extra></extra>"
        figure.add_heatmap(
            z=values, coloraxis="coloraxis", xgap=2, ygap=2, hovertemplate=hover, row=1, col=column
        )
    plain = {"dtick": 1, "showgrid": False, "zeroline": False}
    figure.update_xaxes(title=tr("Head"), **plain).update_yaxes(autorange="reversed", **plain)
    top = 1 if measure in ("top_weight", "entropy", "saturated") else by_head[measure].max()
    scale = {"colorscale": WEIGHT_SCALE, "cmin": 0, "cmax": top}
    bar = {"colorbar_title_text": SATURATION_MEASURES[measure].label}
    return styled(figure, height=360, yaxis_title=tr("Layer"), coloraxis=scale | bar)
