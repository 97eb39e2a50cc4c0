"""Choosing the sentences of a survey of heads, and finding it or running it."""

from typing import Any

import streamlit as st

from transformer_viz.analysis.survey import Survey, every_head, survey
from transformer_viz.analysis.survey_files import saved_survey
from transformer_viz.analysis.survey_sentences import (
    MAX_SENTENCES,
    MAX_SOURCE_TOKENS,
    UPLOAD_TYPES,
    Sentences,
    built_in,
    read_upload,
)
from transformer_viz.backends.translator import Translator
from transformer_viz.limits import MAX_APP_TOKENS
from transformer_viz.ui.cache import cached
from transformer_viz.ui.markdown import literal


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
    languages = model.info.source_language, model.info.target_language
    sentences, origin = built_in(*languages), "built-in, model-written"
    row = st.container(horizontal=True, vertical_alignment="center")
    summary = row.empty()
    with (
        row.popover("Use your own", icon=":material/upload:", type="tertiary")
        if sentences
        else st.container()
    ):
        upload = st.file_uploader("Sentences to survey", UPLOAD_TYPES, width=520)
        st.caption(
            "A .txt file with one sentence on each line, or a table of sentences and their translations. "
            f"At most {MAX_SENTENCES} sentences, {MAX_APP_TOKENS} tokens each "
            f"and {MAX_SOURCE_TOKENS:,} in all.",
            width=520,
        )
    if upload:
        sentences, origin = read_upload(upload.name, upload.getvalue(), *languages), "uploaded"
    if not sentences:
        summary.info(
            "There are no built-in sentences in this model's language. Upload some to survey its heads."
        )
        st.stop()
    what = "pairs" if sentences.references else "lines, scored against the model's own translations"
    source = f" From {literal(upload.name)}." if upload else ""
    summary.caption(
        f"Sentences: {len(sentences.sources)} {origin} {what}.{source}"
        + " Your edits are left out." * with_edits
    )
    return sentences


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
