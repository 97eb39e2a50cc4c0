"""All twins in one chart."""

import pandas as pd
import plotly.graph_objects as go

from transformer_viz.analysis.runs import METRICS
from transformer_viz.analysis.twins import BASELINE
from transformer_viz.charts.theme import BLUE, GREEN, GREY, ORANGE, escape, styled, token_axis, translucent

_OUTCOMES = {  # the legend's entry, the colour and the symbol
    "baseline": ("Baseline", BLUE, "circle"),
    "lower": ("Lower", ORANGE, "triangle-left"),
    "higher": ("Higher", GREEN, "triangle-right"),
    "no difference": ("Inside the seeds' spread", GREY, "circle"),
    "too few seeds": ("Too few seeds to tell", GREY, "circle-open"),
}


def twins_chart(table: pd.DataFrame, metric: str) -> go.Figure:
    """Draw `twin_table`: a mark for each seed, a line over their range, the baseline's range as a band."""
    shown = METRICS[metric]
    table = table.assign(row=range(len(table)), outcome=table["outcome"].astype(object).fillna("baseline"))
    figure = go.Figure()
    for outcome, (name, colour, symbol) in _OUTCOMES.items():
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
    changes = [_change(variant, shown.digits) for _, variant in table.iterrows()]
    figure.add_scatter(x=[None], y=[0], yaxis="y2", showlegend=False)  # an axis is drawn only with a trace
    return styled(
        figure,
        height=110 + 26 * len(table),
        showlegend=True,
        xaxis={
            "title": f"{shown.label}, a mark for each seed; the band spans the baseline's",
            "zeroline": False,
        },
        yaxis=token_axis(table["title"].tolist(), range=span, showgrid=True),
        yaxis2=token_axis(changes, range=span, overlaying="y", side="right", automargin=True),
    )


def _change(variant: pd.Series, digits: int) -> str:
    if variant["outcome"] == "baseline":
        return ""
    if variant["outcome"] in ("diverged", "no result"):
        return str(variant["outcome"])
    lost = f", {variant['diverged']:.0f} diverged" if variant["diverged"] else ""
    difference = f"{variant['difference']:+.{digits}f}".replace("-", "−")
    return f"{difference} against {variant['reference']}{lost}"
