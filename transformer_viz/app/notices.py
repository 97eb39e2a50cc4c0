"""The line under the header: how the model reads the text, and what the visitor has changed."""

import streamlit as st

from transformer_viz.app import url
from transformer_viz.app.edits import describe_edit
from transformer_viz.app.markdown import literal
from transformer_viz.app.offers import in_other_language, offer_other_direction
from transformer_viz.app.view import OF_ONE_SENTENCE, View
from transformer_viz.core.language import marked, tr
from transformer_viz.core.spec import Shape

_SHOWN_EDITS = 4
_FORCED: dict[Shape, str] = {
    "encoder-decoder": marked("forced start “{text}”"),
    "decoder": marked("forced start “{text}”"),
    "encoder": marked("forced word “{text}”"),
}
_YOURS: dict[Shape, str] = {
    "encoder-decoder": marked("your translation “{text}”"),
    "decoder": marked("your continuation “{text}”"),
    "encoder": marked("your word “{text}”"),
}


def say_how_it_reads(view: View) -> None:
    text = " ".join(view.sentences)
    if in_other_language(view.model, text):
        offer_other_direction(view.model, text)
        return
    if unseen := "".join(view.model.vocabulary.unseen_characters(text).split()):
        shown = literal(shortened(" ".join(unseen), 24))
        st.warning(
            tr("This model never saw {characters} in training, so expect a poor result.", characters=shown)
        )
    if respelled := [one.read for one in view.reading if one.read and one.read.split() != one.typed.split()]:
        st.caption(tr("Read as “{text}”", text=literal(" ".join(respelled))), width="content")


def list_changes(view: View) -> None:
    shape = view.model.info.shape
    changes = [describe_edit(edit) for edit in view.edits[:_SHOWN_EDITS]]
    if len(view.edits) > _SHOWN_EDITS:
        changes.append(tr("{count} more", count=len(view.edits) - _SHOWN_EDITS))
    if view.search.prefix:
        changes.append(tr(_FORCED[shape], text=view.model.vocabulary.decode(view.search.prefix).strip()))
    if view.target:
        changes.append(tr(_YOURS[shape], text=shortened(view.target, 60)))
    if not changes:
        return
    with st.container(horizontal=True, vertical_alignment="center", key="changes"):
        st.markdown(tr("**Edited:** {changes}", changes=literal(" · ".join(changes))))
        st.button(
            tr("Clear"),
            key="clear-edits",
            icon=":material/close:",
            type="tertiary",
            on_click=url.write,
            kwargs=dict.fromkeys(("edits", *OF_ONE_SENTENCE)),
        )


def shortened(text: str, length: int) -> str:
    return text if len(text) <= length else f"{text[:length]}…"
