"""Curves of training runs: a line for each run, and a band for the range over its seeds."""

from collections.abc import Sequence
from itertools import cycle
from typing import Any

import pandas as pd
import plotly.graph_objects as go

from transformer_viz.core.language import tr
from transformer_viz.views.shared.run_logs import METRICS
from transformer_viz.views.shared.theme import PALETTE, escape, styled, translucent

_DASHES = ("solid", "dash", "dot", "dashdot")  # tell runs apart once the palette is used up


def curve_chart(
    table: pd.DataFrame, metric: str, colours: Sequence[str] = PALETTE, **layout: Any
) -> go.Figure:
    """Draw a table from `run_logs.curves`. A run keeps its colour even where another has no data."""
    figure = go.Figure()
    runs = table.groupby("run", observed=False)
    for index, ((name, points), colour) in enumerate(zip(runs, cycle(colours))):
        dash = _DASHES[index // len(colours) % len(_DASHES)]
        figure.add_traces(curve_traces(points, str(name), colour, dash))
    y_axis = metric_axis(metric, table)
    styled(figure, height=340, hovermode="x unified", showlegend=True, xaxis_title=tr("Step"), yaxis=y_axis)
    return figure.update_layout(**layout)


def metric_axis(metric: str, table: pd.DataFrame) -> dict[str, Any]:
    axis: dict[str, Any] = {"title": METRICS[metric].label, "exponentformat": "none"}
    positive = table["mean"][table["mean"] > 0]
    if METRICS[metric].log_axis and positive.max() > 5 * positive.min():
        crowded = positive.max() > 300 * positive.min()  # then ticks at 2 and 5 have no room
        axis |= {"type": "log", "dtick": 1 if crowded else "D2", "minorloglabels": "complete"}
    return axis


def curve_traces(points: pd.DataFrame, name: str, colour: str, dash: str = "solid") -> list[go.Scatter]:
    """One run's rows of a curves table as a line, after its band if it has several seeds."""
    if points.empty:
        return []
    steps = points["step"].tolist()
    line = go.Scatter(
        x=steps,
        y=points["mean"],
        name=escape(name),
        legendgroup=name,
        mode="lines" if len(steps) > 12 else "lines+markers",
        line={"color": colour, "width": 2.2, "dash": dash},
        hovertemplate="%{y:.4~g}",
    )
    if points["seeds"].max() == 1:
        return [line]
    band = go.Scatter(
        x=steps + steps[::-1],
        y=[*points["high"], *points["low"][::-1]],
        legendgroup=name,
        mode="none",
        fill="toself",
        fillcolor=translucent(colour, 0.18),
        hoverinfo="skip",
        showlegend=False,
    )
    return [band, line]
