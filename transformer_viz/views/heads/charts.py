"""A survey of heads as a layer × head map and a pruning curve."""

import pandas as pd
import plotly.graph_objects as go
from plotly.subplots import make_subplots

from transformer_viz.core.wording import decimal
from transformer_viz.views.heads.survey import AT_RANDOM, BY_IMPORTANCE, COLUMNS
from transformer_viz.views.shared.theme import BLUE, DIVERGING_SCALE, GREY, ORANGE, WEIGHT_SCALE, styled

QUALITIES = {"chrf": "chrF", "bleu": "BLEU"}
_KIND_TITLES = {"encoder": "Encoder", "decoder": "Decoder", "cross": "Cross-attention"}


def head_map(heads: pd.DataFrame, column: str, chosen: pd.Series | None = None) -> go.Figure:
    """One column of a survey, a panel for each kind. A tile's `customdata` is its row in `heads`."""
    heads = heads.dropna(subset=column)
    kinds = dict(list(heads.groupby("kind", sort=False)))
    titles = [_KIND_TITLES[str(kind)] for kind in kinds]
    figure = make_subplots(cols=len(kinds), subplot_titles=titles, horizontal_spacing=0.04)
    layers = heads["layer"].max() + 1
    numbers = heads["head"].nunique() * len(kinds) <= 24
    for panel, table in enumerate(kinds.values(), start=1):
        figure.add_trace(_tiles(table, column, chosen), row=1, col=panel)
        if numbers:
            text = [_short(value) for value in table[column]]
            printed = go.Scatter(x=table["head"], y=table["layer"], text=text, mode="text", hoverinfo="skip")
            figure.add_trace(printed.update(textfont_size=11), row=1, col=panel)
    plain = {"dtick": 1, "showgrid": False, "zeroline": False, "fixedrange": True}
    figure.update_xaxes(plain, title="Head", range=[-0.5, heads["head"].max() + 0.5])
    figure.update_yaxes(plain, range=[layers - 0.5, -0.5])
    return styled(
        figure,
        coloraxis=_scale(heads[column]) | {"colorbar": {"title": COLUMNS[column].title}},
        yaxis_title="Layer",
        height=int(min(max(100 + 27 * layers, 200), 600)),
        barmode="overlay",
        showlegend=False,
    )


def pruning_curve(pruning: pd.DataFrame, quality: str = "chrf") -> go.Figure:
    """Translation quality and loss against the share of heads removed."""
    figure = make_subplots(cols=2, horizontal_spacing=0.09)
    looks = {BY_IMPORTANCE: {"color": BLUE, "width": 3}, AT_RANDOM: {"color": GREY, "dash": "dash"}}
    titles = {quality: f"{QUALITIES[quality]} (higher is better)", "loss": "Loss, nats per token"}
    for panel, (column, title) in enumerate(titles.items(), start=1):
        for order, line in looks.items():
            points = pruning[pruning["order"] == order]
            curve = go.Scatter(
                x=points["share"],
                y=points[column],
                customdata=points["removed"],
                name=order.capitalize(),
                legendgroup=order,
                showlegend=panel == 1,
                mode="lines+markers",
                line=line,
                hovertemplate="%{customdata} heads removed: <b>%{y:.2f}</b>",
            )
            figure.add_trace(curve, row=1, col=panel)
        figure.update_yaxes(title=title, rangemode="tozero", row=1, col=panel)
    figure.update_xaxes(title="Heads removed", tickformat=".0%")
    return styled(figure, height=400)


def _tiles(table: pd.DataFrame, column: str, chosen: pd.Series | None) -> go.Bar:
    """Bars, since a click on a heatmap does not reach Python."""
    hover = [
        f"layer {row['layer']}, head {row['head']}: <b>{decimal(row[column], 3)}</b><br>"
        f"{', '.join(row['labels'])}"
        for _, row in table.iterrows()
    ]
    outline = [3 * (chosen is not None and index == chosen.name) for index in table.index]
    return go.Bar(
        x=table["head"],
        base=table["layer"] - 0.46,
        y=[0.92] * len(table),
        width=0.94,
        customdata=table.index.tolist(),
        hovertext=hover,
        hoverinfo="text",
        marker={
            "color": table[column],
            "coloraxis": "coloraxis",
            "cornerradius": 4,
            "line": {"color": ORANGE, "width": outline},
        },
        unselected_marker_opacity=1,
    )


def _scale(values: pd.Series) -> dict[str, object]:
    if values.name == "importance":  # removing a head can also help
        return {"colorscale": DIVERGING_SCALE, "cmid": 0}
    return {"colorscale": WEIGHT_SCALE, "cmin": 0, "cmax": values.max() or 1}


def _short(value: float) -> str:
    """Such as .25 or 3.1, to fit a small tile. What rounds to nothing is left blank."""
    if abs(value) < 0.005:
        return ""
    return decimal(value, 1) if abs(value) >= 0.995 else decimal(value).replace("0.", ".")
