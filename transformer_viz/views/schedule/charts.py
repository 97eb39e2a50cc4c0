"""The learning rate: its formula with a logged run over it, and twins with and without warmup."""

import math
from collections.abc import Mapping, Sequence

import pandas as pd
import plotly.graph_objects as go
from plotly.subplots import make_subplots

from transformer_viz.core.language import tr
from transformer_viz.views.schedule.rates import Schedule, schedule_curves
from transformer_viz.views.shared.curve_charts import curve_traces, metric_axis
from transformer_viz.views.shared.theme import BLUE, GOLD, GREEN, GREY, ORANGE, PINK, SKY, styled

CURVE_COLOURS = (BLUE, GREEN, PINK, GOLD, SKY)


def schedule_chart(
    schedules: Sequence[Schedule], last_step: int, logged: pd.DataFrame | None = None, log_axes: bool = False
) -> go.Figure:
    """Up to five schedules, the first in front. `logged` is a run's `metrics`."""
    figure, scale = go.Figure(), "log" if log_axes else "linear"
    for schedule, colour in zip(schedules, CURVE_COLOURS, strict=False):
        curve = schedule_curves([schedule], last_step)
        line = {"color": colour, "width": 3 if schedule is schedules[0] else 1.8}
        figure.add_scatter(
            x=curve["step"],
            y=curve["lr"],
            name=schedule.label,
            legendgroup=str(schedule),
            line=line,
            hovertemplate="%{y:.3e}",
        )
        if schedule.warmup <= last_step:
            figure.add_trace(_peak(schedule, colour))
    if logged is not None:
        figure.add_traces(_logged(logged))
        figure.update_layout(
            yaxis2={
                "title": tr("Training loss"),
                "overlaying": "y",
                "side": "right",
                "showgrid": False,
                "tickmode": "auto",
            }
        )
    if log_axes:
        figure.update_layout(xaxis_dtick=1, yaxis_dtick=1)
    return styled(
        figure,
        height=440,
        showlegend=True,
        hovermode="x unified",
        xaxis={
            "title": tr("Step"),
            "type": scale,
            "range": [0, math.log10(last_step) if log_axes else last_step],
        },
        yaxis={"title": tr("Learning rate"), "type": scale, "rangemode": "tozero", "exponentformat": "none"},
    )


def warmup_chart(pairs: Mapping[str, pd.DataFrame], metric: str) -> go.Figure:
    """Tables of curves side by side on one scale, each of a twin with warmup and then one without."""
    figure = make_subplots(
        cols=len(pairs), subplot_titles=list(pairs), shared_yaxes=True, horizontal_spacing=0.04
    )
    lines = {tr("With warmup"): BLUE, tr("Without warmup"): ORANGE}
    for column, table in enumerate(pairs.values(), start=1):
        for (_, points), (name, colour) in zip(
            table.groupby("run", observed=False), lines.items(), strict=True
        ):
            for trace in curve_traces(points, name, colour):
                figure.add_trace(trace.update(showlegend=False) if column > 1 else trace, row=1, col=column)
    figure.update_xaxes(title=tr("Step")).update_yaxes(metric_axis(metric, pd.concat(pairs.values())))
    return styled(figure, height=380, hovermode="x unified", yaxis2_title=None, legend_y=1.08)


def _peak(schedule: Schedule, colour: str) -> go.Scatter:
    """Named in the legend, under its curve: beside the mark, some other line would cross the words."""
    return go.Scatter(
        x=[schedule.warmup],
        y=[schedule.peak],
        name=tr("peak {rate:.3g} at step {step:,}", rate=schedule.peak, step=schedule.warmup),
        legendgroup=str(schedule),
        mode="markers",
        marker={"color": colour, "size": 10, "symbol": "diamond"},
        cliponaxis=False,
        hoverinfo="skip",
    )


def _logged(metrics: pd.DataFrame) -> list[go.Scatter]:
    rate = go.Scatter(
        x=metrics.index,
        y=metrics["lr"],
        name=tr("Logged rate"),
        legendgroup="logged",
        mode="markers",
        marker={"color": ORANGE, "size": 5.5},
        hovertemplate="%{y:.3e}",
    )
    loss = go.Scatter(
        x=metrics.index,
        y=metrics["loss"],
        name=tr("Logged loss (right axis)"),
        legendgroup="logged",
        yaxis="y2",
        line={"color": GREY, "width": 1.5},
        hovertemplate="%{y:.3f}",
    )
    return [rate, loss]
