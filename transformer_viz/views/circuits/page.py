"""Look inside: why the model chose one token of its output, and not another."""

import streamlit as st

from transformer_viz.app import widgets
from transformer_viz.app.frame import open_page
from transformer_viz.app.markdown import literal
from transformer_viz.core.language import marked, tr, tr_labels
from transformer_viz.views.circuits.page_pair import show_patching
from transformer_viz.views.circuits.page_question import OF_ONE_QUESTION, read_question, rename_old_parameters
from transformer_viz.views.circuits.page_route import show_route
from transformer_viz.views.circuits.page_tabs import show_attribution, show_contributions, show_lens

_TABS = {
    "route": marked("The route"),
    "attribution": marked("Which input word?"),
    "contributions": marked("What adds up?"),
    "lens": marked("In which layer?"),
    "heads": marked("Against another sentence"),
}
_SHOW = {
    "route": show_route,
    "attribution": show_attribution,
    "contributions": show_contributions,
    "lens": show_lens,
    "heads": show_patching,
}


def show() -> None:
    rename_old_parameters()
    view = open_page(
        tr("Circuits"), tr("Why this word, and not that one?"), resets=(*OF_ONE_QUESTION, "test")
    )
    if not view.model.info.classes:
        st.info(
            tr("This model was saved without the part that predicts words, so it has no choice to explain.")
        )
    elif not view.task.has_output(view.text):
        st.info(
            tr("Put {mask} in place of a word, to give the model a choice.", mask=literal(view.task.mask))
        )
    else:
        asked = read_question(view)
        _SHOW[widgets.tabs(tr_labels(_TABS))](view, asked)
