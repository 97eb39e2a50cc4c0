"""Choosing the sentences of a survey of heads, and finding it or running it."""

from itertools import islice
from string import ascii_lowercase
from typing import Any

import streamlit as st

from transformer_viz.app import url, widgets
from transformer_viz.app.cache import cached
from transformer_viz.app.examples import input_language
from transformer_viz.app.markdown import literal
from transformer_viz.app.uploads import find_upload, uploader
from transformer_viz.core.limits import MAX_APP_TOKENS
from transformer_viz.core.wording import counted
from transformer_viz.data.synthetic import generate
from transformer_viz.generate.translator import Translator
from transformer_viz.views.heads.sentences import (
    MAX_SENTENCES,
    MAX_SOURCE_TOKENS,
    UPLOAD_TYPES,
    Sentences,
    built_in,
    read_upload,
)
from transformer_viz.views.heads.survey import Survey, every_head, survey
from transformer_viz.views.heads.survey_files import saved_survey


def open_survey(model: Translator, with_edits: bool) -> Survey:
    """The survey of the chosen sentences. Until there is one, the page ends here."""
    sentences = _choose_sentences(model, with_edits)
    if shipped := _shipped(model, sentences):
        return shipped
    sentences.check(model)
    store: Any = _run
    if store.cache_key(model, sentences) not in store.cache:
        invitation = st.empty()
        with invitation.container():
            st.info(
                f"This model has not been surveyed on these sentences. Each of its {len(every_head(model))} "
                "heads is removed in turn, which can take minutes. The result is kept."
            )
            if not st.button("Survey the heads", type="primary", icon=":material/play_arrow:"):
                st.stop()
        invitation.empty()
    return _run(model, sentences)


def _choose_sentences(model: Translator, with_edits: bool) -> Sentences:
    ready_made = _built_in(model)
    with st.container(horizontal=True, vertical_alignment="center"):
        with st.popover("Use your own", icon=":material/upload:") if ready_made else st.container():
            _offer_upload()
        digest = _pick_file()
        summary = st.container()
    if upload := find_upload(digest):
        sentences = read_upload(*upload, model.info.source_language, model.info.target_language)
        origin = "uploaded"
    elif digest:
        st.warning("The server no longer has the uploaded file of this link. Upload it again.")
        st.stop()
    elif ready_made:
        sentences, origin = ready_made
    else:
        st.info("There are no built-in sentences in this model's language. Upload some to survey its heads.")
        st.stop()
    what = counted(len(sentences.sources), f"{origin} {'pair' if sentences.references else 'line'}")
    scored = "" if sentences.references else ", scored against the model's own translations"
    summary.caption(f"Sentences: {what}{scored}." + (" Your edits are left out." if with_edits else ""))
    if sentences.reading:
        st.caption(literal(sentences.reading))
    return sentences


def _offer_upload() -> None:
    uploader("Sentences to survey", UPLOAD_TYPES, width=520)
    st.caption(
        "A .txt file with one sentence on each line, or a table of sentences and their translations. "
        f"At most {MAX_SENTENCES} sentences, {MAX_APP_TOKENS} tokens each and {MAX_SOURCE_TOKENS:,} in all.",
        width=520,
    )


def _pick_file() -> str:
    """The upload's digest, or "" for the built-in sentences. The last upload stays a click away."""
    digest = st.session_state["last-upload"] = url.text("upload") or st.session_state.get("last-upload", "")
    if not digest:
        return ""
    upload = find_upload(digest)
    labels = {"": "Built-in", digest: literal(upload.name) if upload else "Upload"}
    return widgets.segmented("Sentences", "upload", labels, label_visibility="collapsed")


def _built_in(model: Translator) -> tuple[Sentences, str] | None:
    """Sentences that the model can read, and where they come from."""
    language = input_language(model)
    if sentences := built_in(language, model.info.target_language):
        return sentences, "built-in, model-written"
    if language == "letters" and not model.vocabulary.unseen_characters(ascii_lowercase):
        return Sentences(tuple(source for source, _ in islice(generate("copy", "test"), 40))), "random"
    return None


@cached(megabytes=2)
def _shipped(model: Translator, sentences: Sentences) -> Survey | None:
    return saved_survey(model, sentences)


@cached(megabytes=16)
def _run(model: Translator, sentences: Sentences) -> Survey:
    bar = st.empty()
    found = survey(
        model, sentences, lambda stage, done, of: bar.progress(done / of, f"{stage}: {done} of {of}")
    )
    bar.empty()
    return found
