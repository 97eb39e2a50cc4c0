"""The exercises. They are solved on the student's own computer: the server runs no visitor's code."""

import streamlit as st

from transformer_viz.app import jobs, widgets
from transformer_viz.app.cache import drawn
from transformer_viz.app.downloads import show_figure
from transformer_viz.app.frame import look_at, page_link
from transformer_viz.core.language import current_language, tr
from transformer_viz.views.build.charts import result_chart, result_table
from transformer_viz.views.build.exercises import EXERCISES, call_of, heading, report_on, shapes_table
from transformer_viz.views.build.notebook import notebook
from transformer_viz.views.build.report import Report
from transformer_viz.views.build.runs import HEALTHY, shipped_runs
from transformer_viz.views.build.source import Slip, definitions
from transformer_viz.views.shared.map_charts import heatmap


def show_exercises() -> None:
    look_at(
        tr(
            "A model with a slip in it often still trains, so its author never finds out. The notebook "
            "**checks each part as you write it**, and then trains a model made of your parts."
        )
    )
    with st.container(horizontal=True, vertical_alignment="center"):
        _offer_notebook()
    labels = {
        part: f"{number} · " + tr(each.title) for number, (part, each) in enumerate(EXERCISES.items(), 1)
    }
    part = widgets.segmented(tr("Exercise"), "exercise", labels, label_visibility="collapsed")
    exercise, language = EXERCISES[part], current_language()

    words, picture = st.columns(2, gap="large")
    with words:
        st.subheader(heading(part), anchor=False)
        st.markdown(tr(exercise.task))
        for equation in exercise.equations:
            st.latex(equation)
        st.markdown(shapes_table(exercise))
        blank = definitions(exercise.names, blank=True)
        st.code(
            f"{blank}\n\n\n{call_of(part, language)}",
            wrap_lines=True,
            height=260 if part == "model" else "content",
        )
        page_link(exercise.page, tr(exercise.link), **exercise.parameters)
        with st.expander(tr("Our solution"), key=f"solution-{part}"):
            st.code(definitions(exercise.names), wrap_lines=True)
    with picture:
        st.subheader(tr("What it should give"), anchor=False)
        _show_result(part)
        st.subheader(tr("A common slip, and what the check says"), anchor=False)
        st.code(exercise.slip.lines()[0], wrap_lines=True)
        st.html(_report(part, exercise.slip)._repr_html_())


def _offer_notebook() -> None:
    app = (st.context.url or "").rpartition("/")[0]
    for solved, label in ((False, tr("Download the notebook")), (True, tr("Solved copy"))):
        st.download_button(
            label,
            notebook(solved, app),
            "build-solved.ipynb" if solved else "build.ipynb",
            "application/x-ipynb+json",
            on_click="ignore",
            type="tertiary" if solved else "primary",
            icon=None if solved else ":material/download:",
        )


def _report(part: str, slip: Slip | None = None) -> Report:
    with jobs.turn():
        return report_on(part, current_language(), slip)


def _show_result(part: str) -> None:
    if part == "model":
        shown = shipped_runs()[HEALTHY].stack("cross").select(1)
        show_figure(heatmap(shown, height=280), "build-model", shown.frame(), title=heading(part), models=[])
        st.caption(tr("The solution's last cross-attention after training, as it reverses “brain”."))
    elif picture := _report(part).picture:
        show_figure(
            drawn(result_chart, picture),
            f"build-{part}",
            result_table(picture),
            title=heading(part),
            models=[],
        )
        st.caption(picture.title)
