"""Figures for the experiments on normalisation, label smoothing and layer types."""

from collections.abc import Sequence

import pandas as pd
import plotly.graph_objects as go
from plotly.subplots import make_subplots

from transformer_viz.core.language import tr
from transformer_viz.core.words import token_label
from transformer_viz.experiments.layers import ATTENTION, CONVOLUTIONAL, RECURRENT
from transformer_viz.views.experiments.layer_types import LAYER_NAMES
from transformer_viz.views.experiments.normalisation import NORMS, NormExperiment
from transformer_viz.views.experiments.smoothing import best_confidence, smoothed_loss
from transformer_viz.views.shared.theme import (
    BLUE,
    GREEN,
    GREY,
    ORANGE,
    escape,
    styled,
    token_axis,
    translucent,
)

LAYER_COLOURS = {ATTENTION: BLUE, RECURRENT: ORANGE, CONVOLUTIONAL: GREEN}
_PALE_SCALE = ["#E4EDFB", "#7FAAEE"]  # opaque, so that dark text reads on it on any page
_MAX_POINTS = 1500  # in one scatter plot; more only overlap


def norm_outputs_chart(experiment: NormExperiment) -> go.Figure:
    """Each normalised value of the sentence, alone against in the batch. Unmoved ones lie on the diagonal."""
    titles = [
        tr("{norm}: moves by up to {change:.2f}", norm=norm, change=experiment.largest_change(norm))
        for norm in NORMS
    ]
    figure = make_subplots(cols=2, shared_xaxes="all", shared_yaxes=True, subplot_titles=titles)
    for column, (norm, colour) in enumerate(zip(NORMS, (BLUE, ORANGE), strict=True), start=1):
        alone, in_batch = (values.flatten().numpy() for values in experiment.outputs(norm))
        stride = len(alone) // _MAX_POINTS + 1
        points = go.Scatter(
            x=alone[::stride],
            y=in_batch[::stride],
            mode="markers",
            marker={"color": translucent(colour, 0.45), "size": 5},
            hovertemplate=tr("{alone} alone, {batched} in the batch", alone="%{x:.3f}", batched="%{y:.3f}")
            + "<extra></extra>",
        )
        figure.add_trace(points, row=1, col=column)
    figure.update_xaxes(title=tr("Output with the sentence alone")).update_annotations(font_size=14)
    return styled(figure, height=290, showlegend=False, yaxis_title=tr("Output in the batch"))


def batch_chart(experiment: NormExperiment) -> go.Figure:
    """The batch's tokens, each coloured by the standard deviation that LayerNorm divides it by."""
    mates = [tr("Batch-mate {number}", number=number) for number in range(1, len(experiment.tokens))]
    rows = [tr("Your sentence"), *mates]
    length = len(experiment.tokens[0])
    cells = go.Heatmap(
        z=experiment.divisors().numpy(),
        text=[[escape(token_label(token)) for token in tokens] for tokens in experiment.tokens],
        texttemplate="%{text}" if length <= 32 else "",
        textfont={"size": 12 if length <= 19 else 10 if length <= 24 else 9, "color": "#1B1F27"},
        colorscale=_PALE_SCALE,
        colorbar={"title": "σ", "nticks": 3},
        xgap=2,
        ygap=2,
        hovertemplate="%{text}: σ = %{z:.3f}<extra></extra>",
    )
    return styled(
        go.Figure(cells),
        height=max(150, 70 + 32 * len(rows)),
        margin_t=8,
        xaxis={"title": tr("Position"), "showgrid": False, "zeroline": False},
        yaxis=token_axis(rows, autorange="reversed"),
    )


def smoothing_chart(
    losses: pd.DataFrame, smoothing: float, classes: int, confidences: Sequence[tuple[str, float]] = ()
) -> go.Figure:
    """Draw `loss_by_confidence`, with a tick along the bottom for each of a sentence's tokens."""
    figure = go.Figure()
    lines = {"smoothed": (f"ε = {smoothing:g}", BLUE), "plain": (tr("No smoothing"), ORANGE)}
    for column, (name, colour) in lines.items():
        line = {"color": colour, "width": 2.2}
        figure.add_scatter(x=losses["confidence"], y=losses[column], name=name, mode="lines", line=line)
    hover = tr("confidence {confidence}: loss {loss}", confidence="%{x:.3f}", loss="%{y:.3f}")
    figure.update_traces(hovertemplate=f"{hover}<extra></extra>")
    if confidences:
        figure.add_scatter(
            x=[confidence for _, confidence in confidences],
            y=[0] * len(confidences),
            text=[escape(token_label(token)) for token, _ in confidences],
            name=tr("Predictions for your text"),
            mode="markers",
            marker={"symbol": "line-ns", "size": 14, "line": {"color": GREY, "width": 2}},
            hovertemplate="%{text}: %{x:.3f}<extra></extra>",
        )
    if smoothing > 0:
        best = best_confidence(smoothing, classes)
        least = float(smoothed_loss(best, smoothing, classes))
        figure.add_annotation(
            x=best, y=least, text=tr("least at {best:.2f}", best=best), ax=-24, ay=-40, arrowcolor=BLUE
        )
    x_axis = {"title": tr("Confidence in the right token"), "range": [0, 1.01]}
    return styled(figure, height=340, xaxis=x_axis, yaxis_title=tr("Loss (nats)"))


def timing_chart(milliseconds: pd.DataFrame, d: int) -> go.Figure:
    figure = _layer_lines(milliseconds, "%{y:.2f} ms")
    figure.add_vline(d, line={"color": GREY, "dash": "dot", "width": 1})
    lengths = list(milliseconds.index)
    labels = [f"{n} = d" if n == d else str(n) for n in lengths]
    return figure.update_layout(
        xaxis={"title": tr("Length n"), "type": "log", "tickvals": lengths, "ticktext": labels},
        yaxis={"title": tr("Forward pass (ms)"), "dtick": 1},
    )


def reach_chart(reach: pd.DataFrame) -> go.Figure:
    figure = _layer_lines(reach.where(reach > 0), "%{y:.2~g}")  # a log axis has no place for zero
    return figure.update_layout(
        xaxis_title=tr("Distance back from the last position"),
        yaxis={"title": tr("Gradient norm"), "exponentformat": "e"},
    )


def _layer_lines(table: pd.DataFrame, hover: str) -> go.Figure:
    lines = [
        go.Scatter(
            x=table.index,
            y=table[name],
            name=tr(LAYER_NAMES[name]),
            mode="lines+markers",
            line={"color": colour, "width": 2.2},
            marker={"size": 5},
            hovertemplate=hover,
        )
        for name, colour in LAYER_COLOURS.items()
    ]
    return styled(go.Figure(lines), height=310, hovermode="x unified", yaxis_type="log")
