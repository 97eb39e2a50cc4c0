"""Use it: the translation, and how the model chose it."""

import streamlit as st

from transformer_viz.app import widgets
from transformer_viz.app.frame import open_page
from transformer_viz.views.translate import page_tabs as translation

TABS = {
    "overview": "Overview",
    "candidates": "Candidates",
    "beam": "Beam search",
    "layers": "Layer by layer",
    "yours": "Your translation",
}


def show() -> None:
    view = open_page("Translate", "Type a sentence, and see how the model chooses each word.")
    with st.container(key="headline", gap=None):
        translation.headline(view)

    match widgets.tabs(TABS):
        case "overview":
            translation.alignment(view)
            translation.alternatives(view)
        case "candidates":
            translation.candidates(view)
        case "beam":
            translation.search_tree(view)
        case "layers":
            translation.layer_by_layer(view)
        case "yours":
            translation.own_translation(view)
