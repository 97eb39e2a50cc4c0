"""The line under the header: how the model reads the text, and what the visitor has changed."""

import streamlit as st

from transformer_viz.app import url
from transformer_viz.app.markdown import literal
from transformer_viz.app.offers import offer_other_direction
from transformer_viz.app.view import View
from transformer_viz.app.warnings import other_language
from transformer_viz.core.language import tr

_SHOWN_EDITS = 4


def warn(view: View, of_output: bool = True) -> None:
    """The view's warnings, and how its text was respelled."""
    if warnings := view.warnings() if of_output else view.text_warnings():
        st.warning(literal(" ".join(warnings)))
    if typed := other_language(view.model, " ".join(view.sentences)):
        offer_other_direction(view.model, typed)
    elif respelled := [
        one.read for one in view.reading if one.read and one.read.split() != one.typed.split()
    ]:
        st.caption(tr("Read as “{text}”", text=literal(" ".join(respelled))), width="content")


def list_changes(view: View) -> None:
    if not (changes := view.changes(_SHOWN_EDITS)):
        return
    with st.container(horizontal=True, vertical_alignment="center", key="changes"):
        st.markdown(tr("**Edited:** {changes}", changes=literal(" · ".join(changes))))
        st.button(
            tr("Clear"),
            key="clear-edits",
            icon=":material/close:",
            type="tertiary",
            on_click=url.write,
            kwargs=dict.fromkeys(("edits", "temperature", "prefix", "target")),
        )
