"""The Build page's charts."""

from collections.abc import Mapping

import pandas as pd
import plotly.graph_objects as go

from transformer_viz.analysis.checks.findings import Picture
from transformer_viz.core.language import tr
from transformer_viz.views.build.runs import LOG_EVERY, Run
from transformer_viz.views.shared.cells import cells
from transformer_viz.views.shared.theme import BLUE, DIVERGING_SCALE, GREY, ORANGE, WEIGHT_SCALE, styled


def result_chart(picture: Picture) -> go.Figure:
    """What a right answer gives."""
    values = picture.ours.numpy()
    if picture.x is not None:
        return styled(
            go.Figure(go.Scatter(x=picture.x.numpy(), y=values, line_color=BLUE)),
            height=280,
            margin_t=8,
            yaxis={"exponentformat": "none"},
            xaxis={"exponentformat": "none"},
        )
    few = values.shape[1] <= 8
    scale = (
        {"colorscale": DIVERGING_SCALE, "zmid": 0}
        if values.min() < 0
        else {"colorscale": WEIGHT_SCALE, "zmin": 0, "zmax": 1}
    )
    heatmap = go.Heatmap(
        z=values,
        xgap=int(few),
        ygap=int(few),
        hovertemplate="(%{y}, %{x}) <b>%{z:.4f}</b><extra></extra>",
        **scale,
    )
    axis = {"showgrid": False, "zeroline": False, "dtick": 1 if few else 10}
    return styled(
        go.Figure(heatmap), height=280, margin_t=8, xaxis=axis, yaxis=axis | {"autorange": "reversed"}
    )


def result_table(picture: Picture) -> pd.DataFrame:
    if picture.x is None:
        return cells(picture.ours, "row", "column", "value")
    return pd.DataFrame({"x": picture.x.numpy(), "value": picture.ours.numpy()})


def loss_table(runs: Mapping[str, Run]) -> pd.DataFrame:
    losses = pd.DataFrame({name: run.losses for name, run in runs.items()})
    return losses.set_index(pd.Index(LOG_EVERY * (losses.index + 1), name="step")).reset_index()


def loss_chart(table: pd.DataFrame) -> go.Figure:
    """The faulty run, then the healthy one."""
    lines = [
        go.Scatter(x=table.step, y=table[name], name=name, line_color=colour, hovertemplate="%{y:.2f}")
        for name, colour in zip(table.columns[1:], (ORANGE, GREY), strict=True)
    ]
    axis = {"title": tr("Training loss"), "rangemode": "tozero"}
    return styled(go.Figure(lines), height=300, hovermode="x unified", xaxis_title=tr("Step"), yaxis=axis)
