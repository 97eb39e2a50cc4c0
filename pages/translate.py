"""Use it: the translation, and how the model chose it."""

import streamlit as st

from transformer_viz.ui import translation, widgets
from transformer_viz.ui.frame import open_page

view = open_page("Translate", "Type a sentence, and see how the model chooses each word.")
with st.container(key="headline", gap=None):
    translation.headline(view)

TABS = {
    "overview": "Overview",
    "candidates": "Candidates",
    "beam": "Beam search",
    "layers": "Layer by layer",
    "yours": "Your translation",
}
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
