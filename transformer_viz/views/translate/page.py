"""Use it: the model's output, and how it chose each token."""

from collections.abc import Callable
from typing import NamedTuple

import streamlit as st

from transformer_viz.app import widgets
from transformer_viz.app.frame import open_page, page_link
from transformer_viz.app.router import task_wording
from transformer_viz.app.tasks import wording
from transformer_viz.app.view import View
from transformer_viz.core.language import marked, tr
from transformer_viz.generate.task import TaskName
from transformer_viz.views.translate import (
    page_chat,
    page_classify,
    page_continue,
    page_fill,
    page_tabs,
    page_translate,
)

Draw = Callable[[View], None]


class Page(NamedTuple):
    """What differs from task to task."""

    headline: Draw
    first_tab: str
    overview: Draw
    layers: Draw = page_tabs.layer_by_layer


_TRANSLATING = Page(page_translate.headline, marked("Overview"), page_translate.overview)
PAGES: dict[TaskName, Page] = {
    "translating": _TRANSLATING,
    "answering": _TRANSLATING,
    "continuing": Page(page_continue.headline, marked("Next token"), page_continue.overview),
    "chatting": Page(page_chat.headline, marked("Next token"), page_chat.overview),
    "classifying": Page(
        page_classify.headline, marked("Labels"), page_classify.overview, page_classify.layer_by_layer
    ),
    "filling": Page(page_fill.headline, marked("Hidden word"), page_fill.overview),
}


def show() -> None:
    view = open_page(tr(task_wording().title), tr(task_wording().lead), of_output=False)
    if not view.task.has_output(view.text):
        page_fill.explain_why_not(view)
        return
    with st.container(key="headline", gap=None):
        PAGES[view.task.name].headline(view)
    tabs = tabs_of(view)
    with st.container(horizontal=True, vertical_alignment="center", key="tab-row"):
        tab = widgets.tabs({name: tr(label) for name, (label, _) in tabs.items()})
        page_link("walkthrough", tr("New to this? Follow the sentence through the model"), ":material/route:")
    _, draw = tabs[tab]
    draw(view)


def tabs_of(view: View) -> dict[str, tuple[str, Draw]]:
    """By their names in the URL."""
    page = PAGES[view.task.name]
    return {
        "overview": (page.first_tab, page.overview),
        **({} if view.model.info.labels else {"candidates": (marked("Candidates"), page_tabs.candidates)}),
        **({"beam": (marked("Beam search"), page_tabs.search_tree)} if view.task.writes else {}),
        "layers": (marked("Layer by layer"), page.layers),
        "yours": (wording(view.model).yours, page_tabs.own_target),
    }
