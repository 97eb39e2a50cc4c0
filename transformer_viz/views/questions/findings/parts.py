"""What a finding is made of."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd
import plotly.graph_objects as go

from transformer_viz.core.language import tr
from transformer_viz.experiments.catalogue import EXPERIMENTS
from transformer_viz.views.shared.curve_charts import curve_traces
from transformer_viz.views.shared.theme import styled
from transformer_viz.views.shared.twin_comparison import RULE


@dataclass(frozen=True)
class Chart:
    name: str  # of its downloads
    title: str
    figure: go.Figure
    table: pd.DataFrame
    caption: str


@dataclass(frozen=True)
class Finding:
    headline: str
    charts: list[Chart]
    method: str
    commands: tuple[str, ...]  # the experiments that it rests on
    disagreement: str | None = None  # where it goes against the paper, and the likely reason


@dataclass(frozen=True)
class Results:
    setup: dict[str, Any]
    runs: pd.DataFrame
    trials: pd.DataFrame  # the runs that only chose a rate

    @classmethod
    def of(cls, experiment: str, folder: Path) -> "Results":
        stored = json.loads((folder / EXPERIMENTS[experiment].file).read_bytes())
        runs, trials = (
            [row for row in stored["runs"] if row.get("trial", False) == is_] for is_ in (False, True)
        )
        return cls(stored["setup"], pd.DataFrame(runs), pd.DataFrame(trials))

    @property
    def fairness(self) -> str:
        said = tr(
            "Each contender tried the same learning rates, and kept the one with "
            "its least validation loss. Lines are means over new seeds, and bands their range.",
        )
        return f"{said} {tr(RULE)}"


def seeds(table: pd.DataFrame, column: str, **where: object) -> list[float]:
    """The values in `column` of the rows that match."""
    return table.loc[(table[list(where)] == pd.Series(where)).all(axis=1), column].astype(float).tolist()


def seed_lines(
    table: pd.DataFrame, by: str, x: str, y: str, looks: Mapping[Any, tuple[str, ...]], **layout: Any
) -> go.Figure:
    """A line with its band for each value of `by`. `looks` gives each a name, a colour and maybe a dash."""
    traces = []
    for key, (name, *style) in looks.items():
        values = table[table[by] == key].astype({y: float}).groupby(x)[y]
        points = values.agg(mean="mean", low="min", high="max", seeds="count").rename_axis("step")
        traces += curve_traces(points.reset_index(), name, *style)
    figure = styled(go.Figure(traces), height=340, hovermode="x unified", showlegend=True, dragmode=False)
    return figure.update_layout(**layout)


def log_axis(title: str, values: Any, spelling: str = "{:,}") -> dict[str, Any]:
    """With a tick at each of `values`."""
    ticks = sorted(set(values))
    return {"title": title, "type": "log", "tickvals": ticks, "ticktext": [*map(spelling.format, ticks)]}
