"""Figures and tables, each with a quiet way to take it away."""

from collections.abc import Callable, Mapping
from typing import Any

import pandas as pd
import plotly.graph_objects as go
import streamlit as st

from transformer_viz.app.spreadsheet import to_csv

Table = pd.DataFrame | Callable[[], pd.DataFrame]  # a function is called on the click, outside the page's run

_IMAGE_BUTTONS = "".join(
    f'<button class="save-image" data-format="{kind}" title="Download this figure">{kind.upper()}</button>'
    for kind in ("svg", "png")
)


def show_figure(
    figure: go.Figure, name: str, table: Table, draw: Callable[..., Any] | None = None, **extra: Any
) -> Any:
    """Draw `figure`, with its SVG, its PNG and `table` as CSV.

    `name`, such as "word-alignment", names the files and is unique on the page. Other keywords, such as
    `on_select`, go to `draw` or else `st.plotly_chart`, whose result is returned.
    """
    with st.container(key=f"figure-{name}", gap=None):
        extra.setdefault("key", f"chart-{name}")
        extra.setdefault("config", {"displayModeBar": False, "showTips": False})
        result = (draw or st.plotly_chart)(figure, theme=None, **extra)
        with _download_row(name):
            st.html(_IMAGE_BUTTONS, width="content")
            csv_button(table, name)
    return result


def show_table(
    table: pd.DataFrame, name: str, formats: Mapping[str, Callable[[Any], str]] | None = None, **extra: Any
) -> Any:
    """Draw `table` with its CSV. `formats` spells columns on screen only.

    Other keywords go to `st.dataframe`, whose result is returned.
    """
    with st.container(key=f"table-{name}", gap=None):
        extra.setdefault("hide_index", True)
        result = st.dataframe(table.style.format(dict(formats), na_rep="") if formats else table, **extra)
        with _download_row(name):
            csv_button(table, name)
    return result


def fitted_column(label: str, texts: pd.Series) -> Any:
    """A column as wide as its longest text. Left alone, a table measures a few rows and cuts the others."""
    longest = max(map(len, [label, *texts.dropna()]))
    return st.column_config.TextColumn(label, width=26 + 6 * longest)


def csv_button(table: Table, name: str) -> None:
    st.download_button(
        "CSV",
        lambda: to_csv(table() if callable(table) else table),
        f"{name}.csv",
        "text/csv",
        key=f"csv-{name}",
        on_click="ignore",
        type="tertiary",
    )


def _download_row(name: str) -> Any:
    return st.container(
        key=f"downloads-{name}", horizontal=True, horizontal_alignment="right", vertical_alignment="center"
    )
