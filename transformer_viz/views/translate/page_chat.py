"""A chat model's headline and overview: its answer, and the template around the message."""

import streamlit as st

from transformer_viz.app.view import View
from transformer_viz.core.language import tr
from transformer_viz.core.words import WORD_START, spell
from transformer_viz.views.translate import page_continue


def headline(view: View) -> None:
    page_continue.headline(view, lead="")


def overview(view: View) -> None:
    vocabulary, ids = view.model.vocabulary, view.model.source_ids(view.text)
    own = vocabulary.special(ids).count(False)
    with st.expander(tr("The model reads {count} tokens, and {own} are yours", count=len(ids), own=own)):
        st.markdown(
            tr(
                "A chat model only continues a text. The template writes your message into a conversation, "
                "and stops where the answer begins. The maps mark its tokens as special."
            )
        )
        read = spell([token.replace(WORD_START, " ") for token in vocabulary.tokens(ids)])
        st.code(read, language=None, wrap_lines=True)
    page_continue.overview(view)
