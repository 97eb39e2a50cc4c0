"""Ask why: what readers of the paper ask. The answer comes first, then its picture, then the evidence."""

import streamlit as st

from transformer_viz.app import url
from transformer_viz.app.downloads import show_figure
from transformer_viz.app.frame import open_page
from transformer_viz.core.language import tr
from transformer_viz.views.questions.answers import ANSWERS
from transformer_viz.views.questions.figures import idea
from transformer_viz.views.questions.page_evidence import EVIDENCE


def show() -> None:
    view = open_page(tr("Questions"), tr("What readers of the paper ask, answered and then put to the test."))
    name = _pick_question()
    answer = ANSWERS[name]

    words, picture = st.columns([4, 5], gap="large")
    with words:
        st.subheader(tr(answer.in_short), anchor=False)
        st.markdown(tr(answer.in_full))
    with picture:
        show_figure(idea(name), f"idea-{name}", None, title=tr(answer.question), models=[])
        st.caption(tr(answer.caption))

    st.subheader(tr("What we found"), anchor=False)
    with st.container(key=f"evidence-{name}"):
        EVIDENCE[name](view)


def _pick_question() -> str:
    name = st.session_state["url-question"] = url.choice("question", ANSWERS)
    labels = {name: tr(answer.question) for name, answer in ANSWERS.items()}
    st.pills(
        tr("Question"),
        list(labels),
        format_func=labels.__getitem__,
        key="url-question",
        required=True,
        on_change=lambda: url.write(question=st.session_state["url-question"]),
        label_visibility="collapsed",
    )
    return name
