"""Choosing the sentences of a survey of heads."""

import streamlit as st

from transformer_viz.app import jobs, url, widgets
from transformer_viz.app.examples import input_language
from transformer_viz.app.markdown import literal
from transformer_viz.app.uploads import find_upload, uploader
from transformer_viz.core.language import tr, trn
from transformer_viz.core.limits import MAX_APP_TOKENS
from transformer_viz.generate.model import Model
from transformer_viz.views.heads.fitting import fitted
from transformer_viz.views.heads.sentences import (
    MAX_SENTENCES,
    MAX_SURVEY_TOKENS,
    UPLOAD_TYPES,
    Sentences,
    built_in_for,
    read_upload,
)


def choose_sentences(model: Model, with_edits: bool) -> Sentences:
    """An upload or the built-in ones. Without either, the page ends here."""
    ready_made, info = built_in_for(model), model.info
    with st.container(horizontal=True, vertical_alignment="center"):
        with st.popover(tr("Use your own"), icon=":material/upload:") if ready_made else st.container():
            _offer_upload(model)
        digest = _pick_file()
        summary = st.container()
    reading, notes = "", list[str]()
    if upload := find_upload(digest):
        uploaded = read_upload(*upload, info.source_language, info.target_language)
        with jobs.turn():  # or a class's uploads would each load the same dictionary, at once
            reading, (sentences, notes) = uploaded.reading, fitted(uploaded, model)
        what, notes = _uploaded(sentences), list(map(literal, notes))
    elif digest:
        st.warning(tr("The server no longer has the uploaded file of this link. Upload it again."))
        st.stop()
    elif ready_made:
        sentences, what = ready_made, _built_in(model, ready_made)
    else:
        st.info(
            tr("There are no built-in sentences in this model's language. Upload some to survey its heads.")
        )
        st.stop()
    if (model.task.translates or info.labels) and not sentences.references:
        notes.append(tr("The model's own outputs stand in for references."))
    if info.chat:
        notes.append(tr("Each is read as a message, inside the chat template."))
    if with_edits:
        notes.append(tr("Your edits are left out."))
    summary.caption(" ".join([what, *notes]))
    if reading:
        st.caption(literal(reading))
    return sentences


def _uploaded(sentences: Sentences) -> str:
    count = len(sentences.sources)
    if sentences.references:
        return trn("Sentences: {count} uploaded pair.", "Sentences: {count} uploaded pairs.", count)
    return trn("Sentences: {count} uploaded line.", "Sentences: {count} uploaded lines.", count)


def _built_in(model: Model, sentences: Sentences) -> str:
    if input_language(model) == "letters":
        return tr("Sentences: {count} random lines of letters.", count=len(sentences.sources))
    return tr("Sentences: {count} built in, model-written.", count=len(sentences.sources))


def _offer_upload(model: Model) -> None:
    uploader(tr("Sentences to survey"), UPLOAD_TYPES, width=520)
    if model.task.translates:
        kinds = tr(
            "A .txt file with one sentence on each line, or a table of sentences and their translations."
        )
    else:
        kinds = tr("A .txt file with one sentence on each line, or a table with a column of sentences.")
    limits = tr(
        "At most {sentences} sentences, {each} tokens each and {total:,} in all, with any translations.",
        sentences=MAX_SENTENCES,
        each=MAX_APP_TOKENS,
        total=MAX_SURVEY_TOKENS,
    )
    st.caption(f"{kinds} {limits}", width=520)


def _pick_file() -> str:
    """The upload's digest, or "" for the built-in sentences. The last upload stays a click away."""
    digest = st.session_state["last-upload"] = url.text("upload") or st.session_state.get("last-upload", "")
    if not digest:
        return ""
    upload = find_upload(digest)
    labels = {"": tr("Built-in"), digest: literal(upload.name) if upload else tr("Upload")}
    return widgets.segmented(tr("Sentences"), "upload", labels, label_visibility="collapsed")
