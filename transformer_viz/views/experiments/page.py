"""Ask why: what each of the paper's choices is worth, by twins trained without it."""

import streamlit as st

from transformer_viz.app import url
from transformer_viz.app.frame import draw_title, go_to_page
from transformer_viz.app.router import ensure_routed
from transformer_viz.core.language import tr
from transformer_viz.views.experiments.page_results import all_twins

_QUESTION_OF_TAB = {"norm": "norm", "smoothing": "smoothing", "recurrence": "distance"}  # published links


def show() -> None:
    ensure_routed()
    if question := _QUESTION_OF_TAB.get(url.text("tab")):
        go_to_page("questions", **{**st.query_params, "tab": None, "question": question})
    st.session_state["subjects"] = []
    draw_title(
        tr("Experiments"), tr("What each of the paper's choices is worth, settled by running it both ways.")
    )
    all_twins()
