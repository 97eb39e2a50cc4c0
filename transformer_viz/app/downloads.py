"""Figures and tables, each with a quiet way to take it away."""

import re
from collections.abc import Callable, Mapping, Sequence
from html import escape
from typing import Any

import pandas as pd
import plotly.graph_objects as go
import streamlit as st

from transformer_viz.app import url
from transformer_viz.app.spreadsheet import to_csv
from transformer_viz.core.language import marked, tr
from transformer_viz.core.spec import Kind
from transformer_viz.generate.loading import DEFAULT_MODEL

Table = pd.DataFrame | Callable[[], pd.DataFrame]  # a function is called on the click, outside the page's run
Head = tuple[Kind | None, int | None, int | None]  # kind, layer and head, as far as a figure has them

_KINDS = {
    "encoder": marked("Encoder self-attention"),
    "decoder": marked("Decoder self-attention"),
    "cross": marked("Cross-attention"),
}


def show_figure(
    figure: go.Figure,
    name: str,
    table: Table | None,
    draw: Callable[..., Any] | None = None,
    *,
    title: str = "",
    models: Sequence[str] | None = None,
    heads: Sequence[Head] = (),
    **extra: Any,
) -> Any:
    """Draw `figure`, with its SVG, its PNG and `table` as CSV.

    `name`, such as "word-alignment", names the files and is unique on the page. Other keywords, such as
    `on_select`, go to `draw` or else `st.plotly_chart`, whose result is returned.

    An image is a 16:9 slide under `title`, by default the page's and the tab's. It and the files also name:
    - `models`: by default the loaded one. Give twins or runs by name, and `[]` for a figure of no model.
    - `heads`: by default those that the figure notes, as every attention map does.
    """
    models = [url.text("model", DEFAULT_MODEL)] if models is None else models
    heads = heads or (figure.layout.meta or {}).get("heads", ())
    stem = file_stem(name, models, heads)
    with st.container(key=f"figure-{name}", gap=None):
        extra.setdefault("key", f"chart-{name}")
        extra.setdefault("config", {"displayModeBar": False, "showTips": False})
        result = (draw or st.plotly_chart)(figure, theme=None, **extra)
        with _download_row(name):
            st.html(_image_buttons(title, describe(models, heads), stem), width="content")
            if table is not None:  # a sketch has no numbers
                csv_button(table, name, stem)
    return result


def describe(models: Sequence[str], heads: Sequence[Head]) -> str:
    """Such as "en-de · Cross-attention · Layer 4, head 3"."""
    parts = [_short(model) for model in models]
    for kind, layer, head in heads:
        if kind:
            parts.append(tr(_KINDS[kind]))
        if layer is not None and head is not None:
            parts.append(tr("Layer {layer}, head {head}", layer=layer, head=head))
        elif layer is not None:
            parts.append(tr("Layer {layer}", layer=layer))
        elif head is not None:
            parts.append(tr("Head {head}", head=head))
    return " · ".join(dict.fromkeys(parts))


def file_stem(name: str, models: Sequence[str], heads: Sequence[Head]) -> str:
    """Such as "en-de_attention-head_cross_layer4-head3"."""
    parts = [*(_short(model)[:40] for model in models[:3]), name]
    for kind, layer, head in heads:
        numbers = {"layer": layer, "head": head}
        parts += [kind or "", "-".join(f"{what}{at}" for what, at in numbers.items() if at is not None)]
    return re.sub(r"[^\w.-]+", "-", "_".join(filter(None, dict.fromkeys(parts))))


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


def _short(model: str) -> str:
    """The last part of an id or a folder. A slide should not carry the server's paths."""
    return re.split(r"[/\\:]", model.rstrip("/\\"))[-1]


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
