"""Use it: the model's output, and how it chose each token."""

from collections.abc import Callable

import streamlit as st

from transformer_viz.app import widgets
from transformer_viz.app.frame import open_page, page_link
from transformer_viz.app.view import View
from transformer_viz.core.language import marked, tr
from transformer_viz.core.spec import Shape
from transformer_viz.views.translate import page_continue, page_fill, page_tabs, page_translate

Tabs = dict[str, tuple[str, Callable[[View], None]]]  # by their names in the URL

_CANDIDATES = (marked("Candidates"), page_tabs.candidates)
_BEAM = (marked("Beam search"), page_tabs.search_tree)
_LAYERS = (marked("Layer by layer"), page_tabs.layer_by_layer)
TABS: dict[Shape, Tabs] = {
    "encoder-decoder": {
        "overview": (marked("Overview"), page_translate.overview),
        "candidates": _CANDIDATES,
        "beam": _BEAM,
        "layers": _LAYERS,
        "yours": (marked("Your translation"), page_tabs.own_target),
    },
    "decoder": {
        "overview": (marked("Next token"), page_continue.overview),
        "candidates": _CANDIDATES,
        "beam": _BEAM,
        "layers": _LAYERS,
        "yours": (marked("Your continuation"), page_tabs.own_target),
    },
    "encoder": {
        "overview": (marked("Hidden word"), page_fill.overview),
        "candidates": _CANDIDATES,
        "layers": _LAYERS,
        "yours": (marked("Your word"), page_tabs.own_target),
    },
}


def show() -> None:
    view = open_page(tr("Translate"), tr("Type a sentence, and see how the model chooses each word."))
    shape = view.model.info.shape
    if shape == "encoder" and not page_fill.can_fill(view):
        page_fill.explain_why_not(view)
        return
    with st.container(key="headline", gap=None):
        match shape:
            case "encoder-decoder":
                page_translate.headline(view)
            case "decoder":
                view = page_continue.continuing(view)
                page_continue.headline(view)
            case "encoder":
                page_fill.headline(view)

    with st.container(horizontal=True, vertical_alignment="center", key="tab-row"):
        tab = widgets.tabs({name: tr(label) for name, (label, _) in TABS[shape].items()})
        page_link("walkthrough", tr("New to this? Follow the sentence through the model"), ":material/route:")
    _, draw = TABS[shape][tab]
    draw(view)
