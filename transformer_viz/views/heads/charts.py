"""A survey of heads as a layer × head map and a pruning curve."""

from typing import Any

import pandas as pd
import plotly.graph_objects as go
from plotly.subplots import make_subplots

from transformer_viz.analysis.removal import AT_RANDOM, BY_IMPORTANCE
from transformer_viz.core.language import marked, tr
from transformer_viz.core.wording import decimal
from transformer_viz.views.heads.findings import head_name
from transformer_viz.views.heads.labels import RULES
from transformer_viz.views.heads.survey import COLUMNS, ROLES
from transformer_viz.views.shared import theme
from transformer_viz.views.shared.theme import BLUE, GREY, ORANGE, styled, translucent

_QUALITIES = {"chrf": "chrF", "bleu": "BLEU", "accuracy": marked("accuracy")}
_KIND_TITLES = {
    "encoder": marked("Encoder"),
    "decoder": marked("Decoder"),
    "cross": marked("Cross-attention"),
}
_ROLE_COLOURS = {  # the many heads that do little are pale
    "aligning": BLUE,
    "induction": theme.RED,
    "positional": theme.GREEN,
    "duplicate": theme.PINK,
    "sink": translucent(GREY, 0.5),
    "uniform": translucent(theme.SKY, 0.5),
    "saturated": translucent(theme.GOLD, 0.55),
}
_NO_ROLE = translucent(GREY, 0.12)


def head_map(heads: pd.DataFrame, column: str, chosen: pd.Series | None = None) -> go.Figure:
    """One column of labelled `heads`, a panel for each kind. A tile's `customdata` is its row in `heads`."""
    if column != ROLES:
        heads = heads.dropna(subset=column)
    kinds = dict(list(heads.groupby("kind", sort=False)))
    titles = [tr(_KIND_TITLES[str(kind)]) for kind in kinds] if len(kinds) > 1 else None
    figure = make_subplots(cols=len(kinds), subplot_titles=titles, horizontal_spacing=0.04)
    layers = heads["layer"].max() + 1
    numbers = column != ROLES and heads["head"].nunique() * len(kinds) <= 24
    for panel, table in enumerate(kinds.values(), start=1):
        figure.add_trace(_tiles(table, column, chosen), row=1, col=panel)
        if column == ROLES and chosen is not None and chosen.name in table.index:
            figure.add_trace(_dot(chosen), row=1, col=panel)
        if numbers:
            text = [_short(value) for value in table[column]]
            printed = go.Scatter(x=table["head"], y=table["layer"], text=text, mode="text", hoverinfo="skip")
            figure.add_trace(printed.update(textfont_size=11, showlegend=False), row=1, col=panel)
    plain = {"dtick": 1, "showgrid": False, "zeroline": False, "fixedrange": True, "tickfont": {"size": 12}}
    figure.update_xaxes(plain, title=tr("Head"), range=[-0.5, heads["head"].max() + 0.5], tickangle=0)
    figure.update_yaxes(plain, range=[layers - 0.5, -0.5])
    height = int(min(max(100 + 24 * layers, 200), 600))
    styled(figure, yaxis_title=tr("Layer"), height=height, margin_t=32 if titles else 8, barmode="overlay")
    if column == ROLES:
        return _with_role_key(figure, heads, beside=len(kinds) == 1)
    scale = _scale(heads[column]) | {"colorbar": {"title": COLUMNS[column].title}}
    return figure.update_layout(coloraxis=scale, showlegend=False)


def qualities(pruning: pd.DataFrame) -> dict[str, str]:
    """The columns that say how good the pruned model is, with their names."""
    return {column: tr(name) for column, name in _QUALITIES.items() if column in pruning}


def pruning_curve(pruning: pd.DataFrame, quality: str) -> go.Figure:
    """Quality and loss against the share of heads removed."""
    figure = make_subplots(cols=2, horizontal_spacing=0.09)
    looks = {
        BY_IMPORTANCE: (tr("Least important first"), {"color": BLUE, "width": 3}),
        AT_RANDOM: (tr("Random order"), {"color": GREY, "dash": "dash"}),
    }
    titles = {
        quality: tr("{name} (higher is better)", name=qualities(pruning)[quality]),
        "loss": tr("Loss, nats per token"),
    }
    for panel, (column, title) in enumerate(titles.items(), start=1):
        for order, (name, line) in looks.items():
            points = pruning[pruning["order"] == order]
            curve = go.Scatter(
                x=points["share"],
                y=points[column],
                customdata=points["removed"],
                name=name,
                legendgroup=order,
                showlegend=panel == 1,
                mode="lines+markers",
                line=line,
                hovertemplate=tr("{count} heads removed", count="%{customdata}") + ": <b>%{y:.2f}</b>",
            )
            figure.add_trace(curve, row=1, col=panel)
        figure.update_yaxes(title=title, rangemode="tozero", row=1, col=panel)
    figure.update_xaxes(title=tr("Heads removed"), tickformat=".0%")
    return styled(figure, height=380)


def label_titles(labels: list[str]) -> str:
    return ", ".join(tr(RULES[label].title) for label in labels)


def _tiles(table: pd.DataFrame, column: str, chosen: pd.Series | None) -> go.Bar:
    """Bars, since a click on a heatmap does not reach Python."""

    def hover(head: pd.Series) -> str:
        value = "" if column == ROLES else f": <b>{decimal(head[column], 3)}</b>"
        return f"{head_name(head)}{value}<br>{label_titles(head['labels'])}"

    fill: dict[str, Any]
    if column == ROLES:
        fill = {"color": [_ROLE_COLOURS[labels[0]] if labels else _NO_ROLE for labels in table["labels"]]}
    else:
        fill = {"color": table[column], "coloraxis": "coloraxis"}
    outline = [3 if chosen is not None and index == chosen.name else 0 for index in table.index]
    return go.Bar(
        x=table["head"],
        base=table["layer"] - 0.45,
        y=[0.9] * len(table),
        width=0.92,
        customdata=table.index.tolist(),
        hovertext=[hover(head) for _, head in table.iterrows()],
        hoverinfo="text",
        marker=fill | {"cornerradius": 4, "line": {"color": ORANGE, "width": outline}},
        unselected_marker_opacity=1,
        showlegend=False,
    )


def _with_role_key(figure: go.Figure, heads: pd.DataFrame, beside: bool) -> go.Figure:
    """A legend of the roles that occur, made of traces without points."""
    roles = [role for role in RULES if any(labels[:1] == [role] for labels in heads["labels"])]
    for role in roles:
        title, meaning = tr(RULES[role].title), tr(RULES[role].meaning)
        name = (
            f"<b>{title}</b><br>{meaning}"
            if beside
            else tr("<b>{role}</b>: {meaning}", role=title, meaning=meaning)
        )
        square = {"color": _ROLE_COLOURS[role], "symbol": "square", "size": 13}
        figure.add_scatter(x=[None], y=[None], mode="markers", marker=square, name=name)
    still = {"orientation": "v", "itemclick": False, "itemdoubleclick": False}
    figure.update_layout(showlegend=True, legend=still)
    if beside:
        return figure.update_layout(legend={"x": 1.02, "y": 1, "yanchor": "top", "font": {"size": 12}})
    return figure.update_layout(
        legend={"yref": "container", "y": 0}, height=figure.layout.height + 22 * len(roles)
    )


def _dot(head: pd.Series) -> go.Scatter:
    """Marks the chosen head among colours that its outline would not stand out from."""
    marker = {"color": "white", "size": 8, "line": {"color": GREY, "width": 1}}
    dot = go.Scatter(x=[head["head"]], y=[head["layer"]], mode="markers", marker=marker, hoverinfo="skip")
    return dot.update(showlegend=False, unselected_marker_opacity=1)


def _scale(values: pd.Series) -> dict[str, object]:
    if values.name == "importance":  # removing a head can also help
        return {"colorscale": theme.DIVERGING_SCALE, "cmid": 0}
    return {"colorscale": theme.WEIGHT_SCALE, "cmin": 0, "cmax": values.max() or 1}


def _short(value: float) -> str:
    """Such as .25 or 3.1, to fit a small tile. What rounds to nothing is left blank."""
    if abs(value) < 0.005:
        return ""
    return decimal(value, 1) if abs(value) >= 0.995 else decimal(value).replace("0.", ".")
