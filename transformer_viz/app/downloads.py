"""Figures and tables, each with a quiet way to take it away."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from html import escape
from typing import Any

import pandas as pd
import plotly.graph_objects as go
import streamlit as st

from transformer_viz.app import url
from transformer_viz.app.plain_view import PlainView
from transformer_viz.app.spreadsheet import to_csv
from transformer_viz.app.subjects import Head, Subject, describe, file_stem
from transformer_viz.core.language import tr
from transformer_viz.generate.loading import DEFAULT_MODEL

Table = pd.DataFrame | Callable[[], pd.DataFrame]  # a function is called on the click, outside the page's run


def show_figure(
    figure: go.Figure,
    name: str,
    table: Table | None,
    draw: Callable[..., Any] | None = None,
    *,
    title: str = "",
    models: Sequence[str] | None = None,
    heads: Sequence[Head] = (),
    views: Sequence[PlainView] | None = None,
    options: Sequence[str] = (),
    least_width: int = 0,
    **extra: Any,
) -> Any:
    """Draw `figure`, with its SVG, its PNG and `table` as CSV.

    `name`, such as "word-alignment", names the files and is unique on the page. Other keywords, such as
    `on_select`, go to `draw` or else `st.plotly_chart`, whose result is returned. In less room than
    `least_width` pixels, the figure scrolls sideways.

    An image is a 16:9 slide under `title`, by default the page's and the tab's. It and the files also name:
    - `models`: by default the loaded one. Give twins or runs by name, and `[]` for a figure of no model.
    - `heads`: by default those that the figure notes, as every attention map does.
    - `views`, by their sentences and edits: by default the page's, unless `models` is given. Give `[]` for a
      figure that no sentence or edit changes.
    - `options`: how it is displayed, in the reader's language.
    """
    heads = heads or (figure.layout.meta or {}).get("heads", ())
    config = {"displayModeBar": False, "showTips": False, "selects": "on_select" in extra}  # see plots.mjs
    extra = {"key": f"chart-{name}", "config": config} | extra
    with figure_frame(name, table, title, models, heads, views, options), _scrolling(name, least_width):
        return (draw or st.plotly_chart)(figure, theme=None, **extra)


@contextmanager
def figure_frame(
    name: str,
    table: Table | None,
    title: str = "",
    models: Sequence[str] | None = None,
    heads: Sequence[Head] = (),
    views: Sequence[PlainView] | None = None,
    options: Sequence[str] = (),
) -> Iterator[None]:
    """The downloads of `show_figure`, under what is drawn inside. downloads.js says what that may be."""
    subjects = _subjects(models, views)
    models = _models(models, subjects)
    stem = file_stem(name, models, heads, subjects, options)
    with st.container(key=f"figure-{name}", gap=None):
        yield
        with _download_row(name):
            st.html(_image_buttons(title, describe(models, heads, subjects, options), stem), width="content")
            if table is not None:  # a sketch has no numbers
                csv_button(table, name, stem)


def _scrolling(name: str, least_width: int) -> AbstractContextManager[Any]:
    if not least_width:
        return nullcontext()
    st.html(f"<style>.st-key-wide-{name} > * {{ min-width: {least_width}px }}</style>")
    return st.container(key=f"wide-{name}")


def show_table(
    table: pd.DataFrame,
    name: str,
    formats: Mapping[str, Callable[[Any], str]] | None = None,
    draw: Callable[[pd.DataFrame], Any] | None = None,
    *,
    models: Sequence[str] | None = None,
    views: Sequence[PlainView] | None = None,
    options: Sequence[str] = (),
    **extra: Any,
) -> Any:
    """Draw `table` with its CSV, named as a figure's is. `formats` spells columns on screen only.

    Other keywords go to `st.dataframe`, whose result is returned, unless `draw` takes its place.
    """
    with st.container(key=f"table-{name}", gap=None):
        extra.setdefault("hide_index", True)
        spelt = table.style.format(dict(formats), na_rep="") if formats else table
        result = draw(table) if draw else st.dataframe(spelt, **extra)
        with _download_row(name):
            subjects = _subjects(models, views)
            named = _models(models, subjects) if subjects or models else []
            csv_button(table, name, file_stem(name, named, (), subjects, options))
    return result


def fitted_column(label: str, texts: pd.Series) -> Any:
    """A column as wide as its longest text. Left alone, a table measures a few rows and cuts the others."""
    longest = max(map(len, [label, *texts.dropna()]))
    return st.column_config.TextColumn(label, width=26 + 6 * longest)


def csv_button(table: Table, name: str, stem: str = "") -> None:
    st.download_button(
        "CSV",
        lambda: to_csv(table() if callable(table) else table),
        f"{stem or name}.csv",
        "text/csv",
        key=f"csv-{name}",
        on_click="ignore",
        type="tertiary",
    )


def _subjects(models: Sequence[str] | None, views: Sequence[PlainView] | None) -> list[Subject]:
    if views is not None:
        return [Subject.of(view) for view in views]
    return st.session_state.get("subjects", []) if models is None else []


def _models(models: Sequence[str] | None, subjects: Sequence[Subject]) -> Sequence[str]:
    if models is not None:
        return models
    return [subject.model for subject in subjects] or [url.text("model", DEFAULT_MODEL)]


def _image_buttons(title: str, about: str, stem: str) -> str:
    """downloads.js acts on them."""
    data = {"data-title": title, "data-about": about, "data-file": stem}
    data["title"] = tr("Download this figure as a slide")
    attributes = " ".join(f'{name}="{escape(value)}"' for name, value in data.items())
    return "".join(
        f'<button class="save-image" data-format="{kind}" {attributes}>{kind.upper()}</button>'
        for kind in ("svg", "png")
    )


def _download_row(name: str) -> Any:
    return st.container(
        key=f"downloads-{name}", horizontal=True, horizontal_alignment="right", vertical_alignment="center"
    )
