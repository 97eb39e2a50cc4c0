"""The Heads page's views of a whole survey: the map, the table, and what their terms mean."""

from functools import partial
from typing import Any

import pandas as pd
import streamlit as st

from transformer_viz.app import url
from transformer_viz.app.cache import drawn
from transformer_viz.app.downloads import fitted_column, show_figure, show_table
from transformer_viz.core.language import tr, trn
from transformer_viz.core.wording import signed
from transformer_viz.views.heads.charts import label_titles
from transformer_viz.views.heads.figures import survey_figure
from transformer_viz.views.heads.labels import RULES
from transformer_viz.views.heads.survey import COLUMNS, PLACE, ROLES, Survey

OF_ONE_HEAD = (*PLACE, "example")


def subject(survey: Survey) -> dict[str, Any]:
    """For a download: a survey is of its own sentences, and leaves the visitor's edits out."""
    count = len(survey.sentences.sources)
    return {"views": [], "options": [trn("over {count} sentence", "over {count} sentences", count)]}


def chosen_head(ranked: pd.DataFrame) -> pd.Series:
    """The URL's head, or else the first."""
    matches = ranked[(ranked[PLACE].astype(str) == [url.text(name) for name in PLACE]).all(axis=1)]
    return (ranked if matches.empty else matches).iloc[0]


def show_map(survey: Survey, column: str, chosen: pd.Series) -> None:
    def choose() -> None:
        for point in st.session_state["chart-head-map"].selection.points:
            _choose(survey.heads.loc[point["customdata"]])

    def numbers() -> pd.DataFrame:
        if column != ROLES:
            return survey.heads[[*PLACE, column]].dropna()
        return survey.heads[PLACE].assign(labels=survey.labelled()["labels"].map(", ".join))

    figure = drawn(survey_figure, survey, column, chosen)
    show_figure(figure, "head-map", numbers, on_select=choose, selection_mode="points", **subject(survey))


def show_ranking(survey: Survey, ranked: pd.DataFrame, column: str, chosen: pd.Series) -> None:
    key = f"ranking-{column}"

    def choose() -> None:
        for row, _ in st.session_state[key].selection.cells:
            if ranked.index[row] != chosen.name:  # the table also reports the selection that it was given
                _choose(ranked.iloc[row])

    numbers = {
        name: st.column_config.NumberColumn(
            COLUMNS[name].title, help=COLUMNS[name].meaning, format=None if name == "importance" else "%.2f"
        )
        for name in sorted(survey.columns, key=lambda name: name != column)
    }
    titles = {"kind": tr("Kind"), "layer": tr("Layer"), "head": tr("Head")}
    places = {name: st.column_config.Column(title, pinned=True) for name, title in titles.items()}
    table = ranked.assign(labels=ranked["labels"].map(label_titles))
    st.session_state[key] = {"selection": {"cells": [(ranked.index.get_loc(chosen.name), "kind")]}}
    st.caption(tr("Click a row to open its head, or a column's title to sort by it."))
    show_table(
        table[[*places, "labels", *numbers]],
        "heads",
        {"importance": partial(signed, digits=3)} if "importance" in numbers else None,
        column_config=places | {"labels": fitted_column(tr("Labels"), table["labels"])} | numbers,
        placeholder="",
        height=316,
        row_height=31,
        key=key,
        on_select=choose,
        selection_mode="single-cell",
        **subject(survey),
    )


def show_rules(survey: Survey) -> None:
    left, right = st.columns(2)
    rules = [
        tr(
            "**{label}**: {meaning} ({statistics} ≥ {least})",
            label=tr(rule.title),
            meaning=tr(rule.meaning),
            statistics=" / ".join(titles),
            least=rule.least,
        )
        for rule in RULES.values()
        if (titles := [COLUMNS[name].title for name in rule.statistics if name in survey.columns])
    ]
    left.markdown("\n".join(f"- {rule}" for rule in rules))
    left.caption(tr("A head may earn several labels. The map shows the first."))
    statistics = [COLUMNS[name] for name in survey.columns]
    right.markdown("\n".join(f"- **{one.title}** · {one.meaning}" for one in statistics))


def _choose(head: pd.Series) -> None:
    url.write(kind=head["kind"], layer=head["layer"], head=head["head"], example=None)
