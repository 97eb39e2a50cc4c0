"""Use it: the visitor's sentence through the whole model, a step at a time."""

from typing import Any
from urllib.parse import urlencode

import streamlit as st

from transformer_viz.app import url
from transformer_viz.app.cache import cached
from transformer_viz.app.frame import open_page
from transformer_viz.app.jobs import turn
from transformer_viz.app.router import lesson_of
from transformer_viz.core.language import speaking, tr
from transformer_viz.core.trace import Trace
from transformer_viz.generate.model import Model
from transformer_viz.views.walkthrough.lesson import lesson, script, style
from transformer_viz.views.walkthrough.report import Report
from transformer_viz.views.walkthrough.tour import plan_tour

_SCRIPT, _STYLE = script("page"), style()
# The walkthrough fills the window, and its own button presses Streamlit's.
_PAGE_STYLE = """<style>
[data-testid="stMainBlockContainer"]:has(.st-key-walkthrough) { padding-bottom: 0; }
.st-key-save-report { display: none; }
</style>"""


def show() -> None:
    view = open_page(tr("Walkthrough"), tr("Follow your sentence through the whole model, a step at a time."))
    report = Report.of(view)
    data = _lesson(view.model, report.tour.trace, report.language)
    st.html(_PAGE_STYLE)
    mount = st.components.v2.component(
        "walkthrough", html='<div class="walkthrough"></div>', js=_SCRIPT, css=_STYLE
    )
    mount(key="walkthrough", data=data | {"links": [_link(**step["link"]) for step in data["steps"]]})
    st.download_button(
        tr("Save as a file"),
        report.html,
        "walkthrough.html",
        "text/html",
        key="save-report",
        on_click="ignore",
    )


@cached(megabytes=32)
def _lesson(model: Model, trace: Trace, language: str) -> dict[str, Any]:
    with turn(), speaking(language):
        return lesson(plan_tour(model, trace))


def _link(page: str, parameters: dict[str, object]) -> dict[str, str]:
    return {
        "label": tr("Go deeper: {page}", page=tr(lesson_of(page).title)),
        "address": f"{page}?{urlencode(url.shared(**parameters), doseq=True)}",
    }
