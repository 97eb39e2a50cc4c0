"""The three words that every trained comparison uses. This is the one place that defines them."""

import streamlit as st

from transformer_viz.core.language import tr


def show_terms() -> None:
    with st.popover(tr("What are a twin, a seed and BLEU?"), type="tertiary", icon=":material/menu_book:"):
        st.markdown(
            tr(
                "A **twin** is a small translator, trained like our *baseline* but for one change. So a gap "
                "between the two comes from that change, or from chance.\n\n"
                "A **seed** sets the chance: the random starting weights and the order of the data. We train "
                "with several, to see how much chance alone moves a result.\n\n"
                "**BLEU** scores translations from 0 to 100, by the runs of one to four words that they "
                "share with a person's. Higher is better, and only scores on the same sentences can be "
                "compared."
            )
        )
