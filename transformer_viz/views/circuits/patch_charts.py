"""A table from `patch` as a map: layers against heads, positions or blocks."""

from typing import Any

import pandas as pd
import plotly.graph_objects as go
from plotly.subplots import make_subplots

from transformer_viz.core.language import tr
from transformer_viz.core.spec import Kind
from transformer_viz.core.words import token_label
from transformer_viz.views.circuits.names import SUBLAYER_NAMES, head_title, share
from transformer_viz.views.shared.maps import KIND_NAMES
from transformer_viz.views.shared.theme import (
    DIVERGING_SCALE,
    GREEN,
    GREY,
    GRID,
    escape,
    styled,
    token_axis,
    translucent,
)

Head = tuple[Kind, int, int]
_PLAIN = {"showgrid": False, "zeroline": False, "fixedrange": True, "ticks": ""}


def head_map(table: pd.DataFrame, chosen: Head | None) -> go.Figure:
    """A tile's `customdata` is its row in `table`. Tiles are bars, since a heatmap reports no clicks."""
    panels = _by_kind(table)
    figure = _panels(panels, [1] * len(panels))
    for column, heads in enumerate(panels.values(), start=1):
        rows = heads.to_dict("records")
        places = [(row["kind"], row["layer"], row["head"]) for row in rows]
        outline = {
            "color": [GREEN if place == chosen else GRID for place in places],
            "width": [3 if place == chosen else 1 for place in places],
        }
        tiles = go.Bar(
            x=heads["head"],
            base=heads["layer"] - 0.45,
            y=[0.9] * len(heads),
            width=0.9,
            customdata=heads.index.tolist(),
            hovertext=[
                f"{head_title(*at)}<br>{_restores(row)}" for at, row in zip(places, rows, strict=True)
            ],
            hoverinfo="text",
            marker={"color": heads["restored"], "coloraxis": "coloraxis", "cornerradius": 3, "line": outline},
            unselected_marker_opacity=1,
        )
        figure.add_trace(tiles, row=1, col=column)
        if table["head"].nunique() * len(panels) <= 24:
            figure.add_traces(_numbers(heads, "head", table), rows=1, cols=column)
    figure.update_xaxes(
        _PLAIN, title=tr("Head"), dtick=1, tickangle=0, range=[-0.55, table["head"].max() + 0.55]
    )
    return _finished(figure, table, 100).update_layout(barmode="overlay")


def position_map(table: pd.DataFrame) -> go.Figure:
    labelled = table.assign(label=[_swap(row) for row in table.to_dict("records")])
    return _cell_map(labelled).update_layout(yaxis_title=tr("Entering layer"))


def block_map(table: pd.DataFrame) -> go.Figure:
    places = table.groupby(["kind", "layer"]).cumcount()
    return _cell_map(
        table.assign(position=places, label=[tr(SUBLAYER_NAMES[each]) for each in table["block"]])
    )


def _cell_map(table: pd.DataFrame) -> go.Figure:
    panels = _by_kind(table)
    figure = _panels(panels, [cells["position"].nunique() + 1 for cells in panels.values()])
    for column, cells in enumerate(panels.values(), start=1):
        labels = cells.drop_duplicates("position")["label"].tolist()
        hover = [
            f"{escape(row['label'])} · {tr('Layer {layer}', layer=row['layer'])}<br>{_restores(row)}"
            for row in cells.to_dict("records")
        ]
        heat = go.Heatmap(
            x=cells["position"],
            y=cells["layer"],
            z=cells["restored"],
            text=hover,
            hoverinfo="text",
            coloraxis="coloraxis",
            xgap=2,
            ygap=2,
        )
        figure.add_traces([heat, *_numbers(cells, "position", table)], rows=1, cols=column)
        across = token_axis(labels, range=[-0.5, len(labels) - 0.5], fixedrange=True, ticks="", tickangle=-30)
        figure.update_xaxes(across, row=1, col=column)
    return _finished(figure, table, 130).update_layout(plot_bgcolor=translucent(GREY, 0.07))


def _by_kind(table: pd.DataFrame) -> dict[Any, pd.DataFrame]:
    return dict(list(table.groupby("kind", sort=False)))


def _panels(panels: dict[Any, pd.DataFrame], widths: list[int]) -> go.Figure:
    titles = [tr(KIND_NAMES[kind]) for kind in panels] if len(panels) > 1 else None
    return make_subplots(
        cols=len(panels),
        subplot_titles=titles,
        column_widths=widths,
        horizontal_spacing=0.03,
        shared_yaxes=True,
    )


def _finished(figure: go.Figure, table: pd.DataFrame, margins: int) -> go.Figure:
    layers, top = table["layer"].max() + 1, _top(table)
    figure.update_yaxes(_PLAIN, dtick=1 + layers // 20, range=[layers - 0.45, -0.55])
    bar = {"title": tr("Share restored"), "tickformat": ".0%"}
    return styled(
        figure,
        coloraxis={"colorscale": DIVERGING_SCALE, "cmin": -top, "cmax": top, "colorbar": bar},
        yaxis_title=tr("Layer"),
        height=int(min(margins + max(30 * min(layers, 7), 20 * layers, 130), 640)),
        margin_t=30 if figure.layout.annotations else 8,
        showlegend=False,
    )


def _numbers(cells: pd.DataFrame, across: str, table: pd.DataFrame) -> list[go.Scatter]:
    """Percentages on the cells that matter: white on strong ones, and the page's own colour on the others."""
    strength = cells["restored"].abs() / _top(table)
    groups = {"white": cells[strength > 0.7], None: cells[strength.between(0.15, 0.7)]}
    return [
        go.Scatter(
            x=shown[across],
            y=shown["layer"],
            text=[share(value).removesuffix("%") for value in shown["restored"]],
            mode="text",
            textfont={"size": 12, "color": colour},
            hoverinfo="skip",
        )
        for colour, shown in groups.items()
    ]


def _top(table: pd.DataFrame) -> float:
    return max(table["restored"].abs().max(), 0.05)


def _swap(row: dict[Any, Any]) -> str:
    """A corrupted token, and what is put in its place."""
    if pd.isna(row["clean_token"]):
        return tr("{token} (no partner)", token=token_label(row["token"]))
    own, other = token_label(row["token"]), token_label(row["clean_token"])
    return own if own == other else f"{own} → {other}"


def _restores(row: dict[Any, Any]) -> str:
    if pd.isna(row["restored"]):
        return tr("Nothing to patch from")
    spread = f" ± {share(row['spread'])}" if row["pairs"] > 1 else ""
    return f"{tr('Share restored')} <b>{share(row['restored'])}</b>{spread}"
