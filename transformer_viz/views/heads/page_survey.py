"""The Heads page's views of a survey: the map, the table, and one head's most telling sentences."""

from functools import partial
from typing import Any

import pandas as pd
import streamlit as st

from transformer_viz.app import outputs, url, widgets
from transformer_viz.app.downloads import fitted_column, show_figure, show_table
from transformer_viz.app.edits import spell_edits
from transformer_viz.app.frame import page_link
from transformer_viz.app.markdown import literal
from transformer_viz.core.edits import AblateHead
from transformer_viz.core.trace import Rows
from transformer_viz.core.wording import signed
from transformer_viz.generate.search import Search
from transformer_viz.generate.text_translation import read_text
from transformer_viz.generate.translator import Translator
from transformer_viz.views.heads.charts import head_map
from transformer_viz.views.heads.findings import head_name, need
from transformer_viz.views.heads.labels import RULES
from transformer_viz.views.heads.survey import COLUMNS, Survey
from transformer_viz.views.shared.map_charts import heatmap
from transformer_viz.views.shared.maps import attention_map

OF_ONE_HEAD = ("kind", "layer", "head", "example")
_LABEL_COLOURS = {
    "aligning": "blue",
    "positional": "green",
    "sink": "orange",
    "uniform": "gray",
    "saturated": "violet",
}


def chosen_head(ranked: pd.DataFrame) -> pd.Series:
    """The URL's head, or else the first."""
    names = ["kind", "layer", "head"]
    matches = ranked[(ranked[names].astype(str) == [url.text(name) for name in names]).all(axis=1)]
    return (ranked if matches.empty else matches).iloc[0]


def show_map(survey: Survey, column: str, chosen: pd.Series) -> None:
    def choose() -> None:
        for point in st.session_state["chart-head-map"].selection.points:
            _choose(survey.heads.loc[point["customdata"]])

    numbers = survey.heads[["kind", "layer", "head", column]].dropna()
    show_figure(
        head_map(survey.heads, column, chosen), "head-map", numbers, on_select=choose, selection_mode="points"
    )


def show_ranking(ranked: pd.DataFrame, column: str, chosen: pd.Series) -> None:
    key = f"ranking-{column}"

    def choose() -> None:
        for row, _ in st.session_state[key].selection.cells:
            if ranked.index[row] != chosen.name:  # the table also reports the selection that it was given
                _choose(ranked.iloc[row])

    numbers = {
        name: st.column_config.NumberColumn(
            COLUMNS[name].title,
            help=COLUMNS[name].meaning,
            format=None if name == "importance" else "%.2f",
        )
        for name in dict.fromkeys([column, *COLUMNS])
    }
    places = {name: st.column_config.Column(name.title(), pinned=True) for name in ("kind", "layer", "head")}
    table = ranked.assign(labels=ranked["labels"].map(", ".join))
    st.session_state[key] = {"selection": {"cells": [(ranked.index.get_loc(chosen.name), "kind")]}}
    st.caption("Click a row to open its head, or a column's title to sort by it.")
    show_table(
        table[[*places, column, "labels", *list(numbers)[1:]]],
        "heads",
        {"importance": partial(signed, digits=3)},
        column_config=places | {"labels": fitted_column("Labels", table["labels"])} | numbers,
        placeholder="",
        height=223,
        row_height=31,
        key=key,
        on_select=choose,
        selection_mode="single-cell",
    )


def show_head(model: Translator, survey: Survey, head: pd.Series) -> None:
    """The head's labels, whether the model needs it, and its map on the sentences that show it best."""
    kind, layer, index = head["kind"], int(head["layer"]), int(head["head"])
    badges = " ".join(f":{_LABEL_COLOURS[label]}-badge[{label}]" for label in head["labels"])
    st.markdown(f"#### {head_name(head).capitalize()} {badges}", anchors=False)
    st.markdown(need(survey, head))
    sentences, examples = survey.sentences, range(1, len(head["telling"]) + 1)
    at = head["telling"][url.choice("example", examples) - 1]
    source, reference = sentences.sources[at], sentences.references[at] if sentences.references else None
    rows: Rows = "read" if kind == "decoder" or head["agreement_read"] > head["agreement"] else "predicted"
    _show_links(model, AblateHead(kind, layer, index), source, reference, rows)

    with st.container(horizontal=True, vertical_alignment="center"):
        widgets.segmented("Telling sentence", "example", examples, label_visibility="collapsed")
        st.caption(f"Its most telling sentences, by *{COLUMNS[head['told_by']].title.lower()}*")
    trace = outputs.trace(model, source, reference or outputs.predict(model, source, Search(beam=1)))
    shown = attention_map(trace, kind, layer, index, rows=rows)
    st.markdown(f"“{literal(source)}”")
    show_figure(heatmap(shown, height=330), "telling-sentence", shown.frame)


def _show_links(model: Translator, head: AblateHead, source: str, reference: str | None, rows: Rows) -> None:
    """To the pass that was surveyed: without the visitor's edits, and greedy where there is no reference."""
    several = len(read_text(model, source)) > 1
    target = None if several else reference  # Attention reads one sentence, and this translates them all
    place: dict[str, Any] = {"kind": head.kind, "layer": head.layer, "head": head.head, "text": source}
    with st.container(horizontal=True):
        label = "Open in Attention, by sentence" if several else "Open in Attention"
        page_link(
            "attention", label, **place, rows=rows, target=target, edits=None, beam=None if target else 1
        )
        icon = ":material/power_settings_new:"
        page_link("attention", "Switch it off", icon, **place, edits=spell_edits([head]), tab="off")


def show_rules() -> None:
    with st.expander("What the labels and the statistics mean"):
        left, right = st.columns(2)
        left.markdown(
            "\n".join(
                f"- :{_LABEL_COLOURS[label]}-badge[{label}] {rule.meaning}: *{rule}*"
                for label, rule in RULES.items()
            )
        )
        right.markdown("\n".join(f"- **{one.title}.** {one.meaning}" for one in COLUMNS.values()))


def _choose(head: pd.Series) -> None:
    url.write(kind=head["kind"], layer=head["layer"], head=head["head"], example=None)
