"""Twins' curves against the step, the time or the sentence's length."""

from collections.abc import Sequence
from typing import Any, Literal

import pandas as pd
import plotly.graph_objects as go

from transformer_viz.core.language import tr
from transformer_viz.views.shared.curve_charts import curve_chart
from transformer_viz.views.shared.twin_results import Twins

Against = Literal["step", "seconds", "length"]


def twin_points(twins: Twins, variants: Sequence[str], metric: str, by: Against = "step") -> pd.DataFrame:
    """As `Twins.curves`, with a column named `by`. By length, the measure is always test BLEU."""
    if by == "length":
        return twins.by_length(variants)
    table = twins.curves(variants, metric)
    if by == "seconds":
        clocks = {twins.title(variant): twins.clock(variant) for variant in variants}
        table["seconds"] = [clocks[run].get(step) for run, step in table[["run", "step"]].to_numpy()]
    return table


def twin_chart(points: pd.DataFrame, metric: str, by: Against = "step", **layout: Any) -> go.Figure:
    """Draw `twin_points`."""
    if by == "length":
        metric = "test_bleu"
        groups = points.drop_duplicates("length")
        labels = [f"{shortest}–{longest}" for shortest, longest in groups[["shortest", "longest"]].to_numpy()]
        title = tr("Source length in tokens")
        layout["xaxis"] = {"title": title, "tickvals": groups["length"], "ticktext": labels}
    elif by == "seconds":
        layout["xaxis"] = {"title": tr("Seconds of training"), "hoverformat": ".0f"}
    if metric == "top_weight":  # on its whole range, a small gap looks small
        layout["yaxis_range"] = [0, 1]
    elif metric.endswith("bleu"):
        layout["yaxis_rangemode"] = "tozero"
    return curve_chart(points.assign(step=points[by]), metric, **layout)
