"""The Experiments page's twins: all in one chart and table, then one against its reference."""

from functools import partial
from typing import Any

import pandas as pd
import streamlit as st

from transformer_viz.app import serving, url, widgets
from transformer_viz.app.cache import drawn
from transformer_viz.app.downloads import fitted_column, show_figure, show_table
from transformer_viz.app.frame import look_at, page_link
from transformer_viz.core.files import SHIPPED_CHECKPOINTS
from transformer_viz.core.language import tr
from transformer_viz.core.wording import signed
from transformer_viz.views.experiments.results_chart import twins_chart
from transformer_viz.views.experiments.results_table import headline, twin_table
from transformer_viz.views.shared.page_runs import saved_runs
from transformer_viz.views.shared.page_terms import show_terms
from transformer_viz.views.shared.page_twins import shipped_twins, show_budget
from transformer_viz.views.shared.run_charts import curve_grid
from transformer_viz.views.shared.run_logs import METRICS, curves
from transformer_viz.views.shared.twin_comparison import RULE
from transformer_viz.views.shared.twin_results import SHIPPED_TWINS, Twins, find_twins, load_twins

_CURVES = ("valid_nll", "valid_bleu", "top_weight")


def all_twins() -> None:
    look_at(
        tr(
            "To learn what a part is worth, **train the same model without it**. Each row is one such "
            "change: the further its marks lie from the blue band, the more it mattered."
        )
    )
    folders = find_twins([SHIPPED_CHECKPOINTS, *serving.checkpoint_folders()])
    if len(folders) > 1:
        widgets.select(tr("Twins from"), "twins", folders.keys(), width=320)
    folder = folders[url.choice("twins", folders)] if folders else SHIPPED_TWINS
    twins = shipped_twins() if folder == SHIPPED_TWINS else load_twins(folder)
    with st.container(horizontal=True, vertical_alignment="center"):
        show_budget(twins)
        show_terms()
    measures = {metric: METRICS[metric].label for metric in twins.metrics or [twins.bleu]}
    with st.container(horizontal=True, vertical_alignment="center"):
        metric = widgets.select(tr("Measure"), "measure", measures, label_visibility="collapsed", width=215)
        st.markdown(headline(twins, metric), help=tr(RULE))
    table = twin_table(twins, metric)
    exported = table.explode("seeds").rename(columns={"seeds": "seed_value"}).reset_index()
    figure = drawn(twins_chart, table, metric)
    show_figure(figure, "twins", exported, models=[twins.folder.name], least_width=680)
    if twins.has("recurrent"):
        st.caption(
            tr(
                "The LSTM's row is no fair contest: it has twice the baseline's learning rate, which was "
                "tuned for it alone."
            )
        )
        page_link("questions", tr("RNNs against the Transformer, tuned alike"), question="rnn")
    numbers = st.expander(tr("Every number, beside the paper's Table 3"), key="numbers", on_change="rerun")
    if numbers.open:
        with numbers:
            _results_table(table, METRICS[metric].digits, twins.folder.name)
            st.caption(
                tr(
                    "The paper's rows are single runs of its base model on newstest2013, with tokenised "
                    "BLEU: compare the changes, not the scores. It has no row for the others."
                )
            )
    learning = st.expander(
        tr("How one twin learnt"), bool(url.text("twin")), key="learning", on_change="rerun"
    )
    if learning.open:
        with learning:
            _one_twin(twins, metric)


def _results_table(table: pd.DataFrame, digits: int, name_of_twins: str) -> None:
    plain = f"%.{digits}f"
    number = st.column_config.NumberColumn
    columns: dict[str, Any] = {
        "title": st.column_config.TextColumn(tr("Twin"), width=230),
        "mean": number(tr("Mean"), format=plain, width=60),
        "seeds": tr("Seeds"),
        "reference": tr("Against"),
        "difference": number(tr("Change"), width=70),
        "verdict": tr("Verdict"),
        "paper_row": st.column_config.TextColumn(tr("Paper's row"), width=140),
        "paper": number(tr("Paper"), format=plain, width=60),
        "paper_difference": number(tr("Paper's change"), width=110),
    }
    seeds = [", ".join(plain % seed for seed in seeds) for seeds in table["seeds"]]
    shown = table.assign(seeds=seeds)[list(columns)]
    for name in ("seeds", "reference", "verdict"):
        columns[name] = fitted_column(columns[name], shown[name])
    changes = dict.fromkeys(("difference", "paper_difference"), partial(signed, digits=digits))
    show_table(
        shown,
        "twin-results",
        changes,
        models=[name_of_twins],
        column_config=columns,
        placeholder="",
        height="content",
        row_height=30,
    )


def _one_twin(twins: Twins, measure: str) -> None:
    references = {variant: reference for variant in twins.variants if (reference := twins.reference(variant))}
    if not references:
        return
    with st.container(horizontal=True, vertical_alignment="center"):
        titles = {variant: twins.title(variant) for variant in references}
        variant = widgets.select(tr("Twin"), "twin", titles, label_visibility="collapsed", width=320)
        comparison = twins.compare(variant, measure)
        st.markdown(comparison.verdict, help=comparison.statistics or None)
    groups = {twins.title(name): twins.runs(name) for name in (references[variant], variant)}
    tables = {metric: curves(groups, metric) for metric in _CURVES}
    exported = pd.concat(tables, names=["metric"]).reset_index("metric")
    show_figure(drawn(curve_grid, tables), "twin-curves", exported, models=[twins.folder.name])
    first_seeds = [runs[0].folder for runs in groups.values() if runs]
    names = [name for name, folder in saved_runs().items() if folder in first_seeds]
    page_link("training", tr("Open these runs on the Training page"), runs=names)
