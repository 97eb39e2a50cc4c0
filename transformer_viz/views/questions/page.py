"""Ask why: the way through the paper. A question opens on its answer, then its picture, then the evidence."""

import streamlit as st

from transformer_viz.app import url
from transformer_viz.app.cache import drawn
from transformer_viz.app.downloads import show_figure
from transformer_viz.app.frame import draw_title, open_view
from transformer_viz.app.router import ensure_routed
from transformer_viz.core.language import tr
from transformer_viz.views.questions.answers import ANSWERS
from transformer_viz.views.questions.figures import idea
from transformer_viz.views.questions.page_evidence import LIVE, STORED, disagreement
from transformer_viz.views.questions.page_outline import STYLE, show_neighbours, show_outline, show_place
from transformer_viz.views.shared.page_terms import show_terms

# Within one page Streamlit stays scrolled as it was. links.mjs notes where a link was followed from.
# The name makes it another script for each question, which runs when that one opens.
_SCROLL = """<script data-for="{name}">
document.querySelector('[data-testid="stMain"]').scrollTo(0, history.state?.scrolled ?? 0);
</script>"""
_NOTHING_TRAINED = ("mask", "cache")  # their evidence has no twin, seed or BLEU


def show() -> None:
    ensure_routed()
    st.session_state["subjects"] = []
    st.html(STYLE)
    if name := url.choice("question", ("", *ANSWERS)):
        _show_question(name)
    else:
        draw_title(tr("Questions"), tr("The paper's claims: what they mean, and whether they hold."))
        show_outline()
        _scroll(name)


def _show_question(name: str) -> None:
    answer = ANSWERS[name]
    show_place(name)
    with st.container(key="title"):
        st.title(tr(answer.question), anchor=False)
        _scroll(name)
    if against := disagreement(name):
        st.warning(against, icon=":material/compare_arrows:")

    words, picture = st.columns([4, 5], gap="large")
    with words:
        st.subheader(tr(answer.in_short), anchor=False)
        st.markdown(tr(answer.in_full))
    with picture:
        show_figure(drawn(idea, name), f"idea-{name}", None, title=tr(answer.question), models=[])
        st.caption(tr(answer.caption))

    if name in STORED or name in LIVE:
        with st.container(horizontal=True, vertical_alignment="center"):
            st.subheader(tr("What we found"), anchor=False, width="content")
            if name not in _NOTHING_TRAINED:
                show_terms()
        with st.container(key=f"evidence-{name}"):
            if name in STORED:
                STORED[name]()
            if name in LIVE:
                LIVE[name](open_view())
    show_neighbours(name)


def _scroll(name: str) -> None:
    st.html(_SCROLL.format(name=name), unsafe_allow_javascript=True)
