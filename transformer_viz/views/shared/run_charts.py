"""Runs side by side: their curves, their layers' saturation, and their attention forming."""

import math
from collections.abc import Mapping, Sequence

import pandas as pd
import plotly.graph_objects as go
from plotly.subplots import make_subplots

from transformer_viz.core.language import tr
from transformer_viz.views.shared.curve_charts import curve_traces, metric_axis
from transformer_viz.views.shared.map_charts import heatmap
from transformer_viz.views.shared.maps import KIND_NAMES, AttentionMap
from transformer_viz.views.shared.run_logs import METRICS
from transformer_viz.views.shared.theme import BLUE, PALETTE, WEIGHT_SCALE, escape, styled, token_axis

_FRAME_MILLISECONDS = 350
_TITLE_CHARACTERS = 125  # of all the panels in a row, in a window 1280 px wide


def curve_grid(tables: Mapping[str, pd.DataFrame], columns: int = 3) -> go.Figure:
    """A panel for each metric's table from `run_logs.curves`, under one legend."""
    rows = math.ceil(len(tables) / columns)
    titles = [METRICS[metric].label for metric in tables]
    figure = make_subplots(rows, columns, subplot_titles=titles, vertical_spacing=0.3 / rows)
    for panel, (metric, table) in enumerate(tables.items()):
        row, column = panel // columns + 1, panel % columns + 1
        for place, (name, points) in enumerate(table.groupby("run", observed=False)):
            colour = PALETTE[place % len(PALETTE)]
            for part, trace in enumerate(curve_traces(points, str(name), colour)):
                uid = f"{metric}-{place}-{part}"  # a run that is hidden stays so when more gets logged
                figure.add_trace(trace.update(showlegend=False, uid=uid), row, column)
        if table.empty:
            figure.add_scatter(
                x=[0],
                y=[0],
                text=tr("not logged yet"),
                mode="text",
                textposition="top right",
                hoverinfo="skip",
                showlegend=False,
                row=row,
                col=column,
            )
            figure.update_yaxes(showticklabels=False, row=row, col=column)
        figure.update_yaxes(metric_axis(metric, table) | {"title": None}, row=row, col=column)
    first_lines = {trace.name: trace for trace in reversed(figure.data) if trace.name}
    for line in first_lines.values():
        line.showlegend = True
    figure.update_xaxes(matches="x", rangemode="tozero").update_xaxes(title=tr("Step"), row=rows)
    figure.update_annotations(font_size=14)
    legend = {"y": 1, "yref": "container", "yanchor": "top"}
    return styled(figure, height=70 + 230 * rows, hovermode="x unified", legend=legend, margin_t=60)


def saturation_chart(tables: Mapping[str, pd.DataFrame], measure: str) -> go.Figure:
    """Each run's `Run.saturation` as attention blocks against steps, on one scale."""
    titles = [_title(name, len(tables)) for name in tables]
    figure = make_subplots(cols=len(tables), subplot_titles=titles, horizontal_spacing=0.27 / len(tables))
    tallest = 0
    for column, table in enumerate(tables.values(), start=1):
        grid = table.pivot_table(measure, ["kind", "layer"], "step", sort=False)
        cells = go.Heatmap(
            x=grid.columns,
            z=grid.to_numpy(),
            coloraxis="coloraxis",
            ygap=2,
            hovertemplate="%{y} · " + tr("Step") + " %{x:,}: <b>%{z:.3f}</b><extra></extra>",
        )
        figure.add_trace(cells, 1, column)
        blocks = [f"{tr(KIND_NAMES[kind])} {layer}" for kind, layer in grid.index]
        figure.update_yaxes(token_axis(blocks, autorange="reversed"), col=column)
        tallest = max(tallest, len(blocks))
    figure.update_annotations(font_size=14)
    figure.update_xaxes(title=tr("Step"), showgrid=False, zeroline=False)
    top = 1 if measure != "score_spread" else max(table[measure].max() for table in tables.values())
    scale = {
        "colorscale": WEIGHT_SCALE,
        "cmin": 0,
        "cmax": top,
        "colorbar": {"title": METRICS[measure].label},
    }
    return styled(
        figure, coloraxis=scale, height=max(340, 90 + 23 * tallest), yaxis_title=tr("Attention, layer")
    )


def replay_chart(frames: Sequence[Mapping[str, AttentionMap]], height: int) -> go.Figure:
    """The last frame's maps, by title, with a button that plays all frames up to it."""
    figure = heatmap(frames[-1], height=height).update_annotations(font_size=14)
    places = [annotation.to_plotly_json() for annotation in figure.layout.annotations]

    def titles(maps: Mapping[str, AttentionMap]) -> list[dict[str, object]]:
        return [at | {"text": _title(title, len(maps))} for at, title in zip(places, maps, strict=True)]

    figure.update_layout(annotations=titles(frames[-1]), margin_t=88)
    if len(frames) == 1:
        return figure
    figure.frames = [
        {
            "data": [{"type": "heatmap", "z": shown.weights.numpy()} for shown in maps.values()],
            "layout": {"annotations": titles(maps)},
        }
        for maps in frames
    ]
    timing = {"frame": {"duration": _FRAME_MILLISECONDS}, "transition": {"duration": 0}, "mode": "immediate"}
    play = {"label": tr("▶ Play from the start"), "method": "animate", "args": [None, timing]}
    menu = {"type": "buttons", "buttons": [play], "showactive": False, "font": {"color": BLUE}}
    place = {"x": 0, "xanchor": "left", "y": 1, "yanchor": "bottom", "pad": {"b": 48}}
    return figure.update_layout(updatemenus=[menu | place])


def _title(text: str, panels: int) -> str:
    """The first line names a run, and loses its middle if it would reach the next panel's."""
    name, *more = text.split("\n")
    if len(name) > (room := max(12, _TITLE_CHARACTERS // panels)):
        name = f"{name[: room // 2]}…{name[1 - room // 2 :]}"
    return "<br>".join(map(escape, [name, *more]))
