"""Probabilities as bars: of every token that could come, and of each that did."""

from collections.abc import Mapping

import pandas as pd
import plotly.graph_objects as go
from plotly.subplots import make_subplots

from transformer_viz.core.language import tr
from transformer_viz.core.trace import Trace
from transformer_viz.core.wording import percent
from transformer_viz.core.words import token_label
from transformer_viz.data.languages import language_name
from transformer_viz.views.shared.theme import BLUE, GREY, ORANGE, PALETTE, escape, styled, token_axis
from transformer_viz.views.translate.predictions import opens_at


def distribution_bars(table: pd.DataFrame, opening: bool = False) -> go.Figure:
    """The rows of `predictions.distribution`. A click anywhere along one selects it, by `point_index`."""
    labels = [token_label(token, opening) if token else tr("all others") for token in table.token]
    series = {
        "probability": (tr("the model's probability"), [BLUE if token else GREY for token in table.token])
    }
    if "chance" in table:
        series["chance"] = (tr("its chance of being drawn"), [ORANGE] * len(table))
    rows, thickness = list(range(len(table))), 0.8 / len(series)
    reach = 1.14 * table[list(series)].to_numpy().max()
    figure = go.Figure()
    figure.add_bar(  # the whole row is a target, since a short bar is hard to hit
        x=[reach] * len(table),
        y=rows,
        orientation="h",
        width=1,
        marker={"color": "rgba(0,0,0,0)", "line": {"width": 0}},
        customdata=list(zip(map(escape, labels), table.probability, strict=True)),
        hovertemplate="%{customdata[0]} <b>%{customdata[1]:.2%}</b><extra></extra>",
        showlegend=False,
    )
    for place, (column, (name, colours)) in enumerate(series.items()):
        figure.add_bar(
            x=table[column],
            y=rows,
            name=name,
            orientation="h",
            width=thickness,
            offset=-0.4 + place * thickness,
            marker={"color": colours, "line": {"width": 0}},
            unselected={"marker": {"opacity": 1}},
            text=[escape(percent(share, 1)) if share else "" for share in table[column]],
            textposition="outside",
            textfont={"size": 12},
            constraintext="none",
            hoverinfo="skip",
        )
    return styled(
        figure,
        barmode="overlay",
        xaxis={"title": tr("Probability"), "range": [0, reach], "tickformat": ".0%", "fixedrange": True},
        yaxis=token_axis(
            labels, tr("Token"), range=[len(table) - 0.5, -0.5], fixedrange=True, ticklabelstandoff=6
        ),
        showlegend=len(series) > 1,
        legend={"itemclick": False, "itemdoubleclick": False},
        hovermode="closest",
        height=85 + 28 * len(table),
    )


def probability_bars(tables: Mapping[str, pd.DataFrame], trace: Trace) -> go.Figure:
    """Each output's tokens and their probabilities, side by side, by title. `trace` names the language."""
    figure = make_subplots(
        cols=len(tables), subplot_titles=list(map(escape, tables)), horizontal_spacing=0.14
    )
    steps = max(map(len, tables.values()))
    language = language_name(trace.target_language)
    title = tr("{language} token", language=language) if language else tr("Token")
    for column, table in enumerate(tables.values(), start=1):
        figure.add_bar(
            x=table.probability,
            y=table.step,
            orientation="h",
            marker_color=PALETTE[column - 1],
            text=[escape(percent(share)) for share in table.probability],
            textposition="outside",
            hovertemplate="%{y} <b>%{x:.3%}</b><extra></extra>",
            row=1,
            col=column,
        )
        labels = [
            token_label(token, not step and opens_at(trace, 0)) for step, token in enumerate(table.token)
        ]
        axis = token_axis(
            labels, title, range=[steps - 0.5, -0.5], tickfont={"size": 14}, ticklabelstandoff=6
        )
        figure.update_yaxes(axis, row=1, col=column)
    measure = tr("Probability, given the tokens above") if "decoder" in trace.streams else tr("Probability")
    figure.update_xaxes(title=measure, range=[0, 1.12], tickformat=".0%")
    return styled(figure, showlegend=False, height=110 + 26 * max(steps, 2))
