"""All twins in one chart."""

import pandas as pd
import plotly.graph_objects as go

from transformer_viz.core.language import marked, tr
from transformer_viz.core.wording import signed
from transformer_viz.views.experiments.results_table import OUTCOMES
from transformer_viz.views.shared.run_logs import METRICS
from transformer_viz.views.shared.theme import (
    BLUE,
    GREEN,
    GREY,
    ORANGE,
    PINK,
    escape,
    styled,
    token_axis,
    translucent,
)
from transformer_viz.views.shared.twin_comparison import BETTER
from transformer_viz.views.shared.twin_results import BASELINE


def twins_chart(table: pd.DataFrame, metric: str) -> go.Figure:
    """Draw `twin_table`: a mark for each seed, a line over their range, the baseline's range as a band."""
    shown = METRICS[metric]
    table = table.assign(row=range(len(table)), outcome=table["outcome"].astype(object).fillna("baseline"))
    figure = go.Figure()
    for outcome, (name, colour, symbol) in _looks(metric).items():
        variants = table[table["outcome"] == outcome]
        points = [  # None ends one variant's line
            (seed, variant["row"], escape(variant["title"]))
            for _, variant in variants.iterrows()
            for seed in [*sorted(variant["seeds"]), None]
        ]
        if points:
            x, y, titles = zip(*points, strict=True)
            figure.add_scatter(
                x=x,
                y=y,
                text=titles,
                name=name,
                mode="lines+markers",
                line={"color": translucent(colour, 0.5), "width": 3},
                marker={"color": colour, "symbol": symbol, "size": 9 if "circle" in symbol else 11},
                hovertemplate=f"%{{text}}: <b>%{{x:.{shown.digits}f}}</b><extra></extra>",
            )
    if seeds := table["seeds"].get(BASELINE):
        band = translucent(BLUE, 0.14)
        figure.add_vrect(min(seeds), max(seeds), fillcolor=band, line={"color": band}, layer="below")

    span = [len(table) - 0.5, -0.5]
    changes = [
        _change(variant, shown.digits, table["title"].get(BASELINE)) for _, variant in table.iterrows()
    ]
    figure.add_scatter(x=[None], y=[0], yaxis="y2", showlegend=False)  # an axis is drawn only with a trace
    return styled(
        figure,
        height=110 + 24 * len(table),
        showlegend=True,
        xaxis={
            "title": tr(
                "{measure}, a mark for each seed; the band spans the baseline's", measure=shown.label
            ),
            "zeroline": False,
        },
        yaxis=token_axis(table["title"].tolist(), range=span, showgrid=True),
        yaxis2=token_axis(changes, range=span, overlaying="y", side="right", automargin=True),
    )


def _looks(metric: str) -> dict[str, tuple[str, str, str]]:
    """Each outcome's entry in the legend, its colour and its symbol. Green is better."""

    match BETTER.get(metric):
        case "higher":
            lower, higher = (tr("Worse: lower"), ORANGE), (tr("Better: higher"), GREEN)
        case "lower":
            lower, higher = (tr("Better: lower"), GREEN), (tr("Worse: higher"), ORANGE)
        case _:
            lower, higher = (tr("Lower"), PINK), (tr("Higher"), PINK)
    return {
        "baseline": (tr("Baseline"), BLUE, "circle"),
        "lower": (*lower, "triangle-left"),
        "higher": (*higher, "triangle-right"),
        "no difference": (tr("No clear difference"), GREY, "circle"),
        "erratic": (tr("Too erratic to call"), GREY, "x"),
        "too few seeds": (tr("Too few seeds to tell"), GREY, "circle-open"),
    }


def _change(variant: pd.Series, digits: int, baseline: str | None) -> str:
    if variant["outcome"] == "baseline":
        return ""
    if variant["outcome"] in ("diverged", "no result"):
        return tr(OUTCOMES[variant["outcome"]])
    wording = marked("{change} against {reference}") if variant["reference"] != baseline else "{change}"
    if variant["diverged"]:
        wording = marked("{change} against {reference}, {lost:.0f} diverged")
    change = signed(variant["difference"], digits)
    return tr(wording, change=change, reference=variant["reference"], lost=variant["diverged"])
