"""Finding a survey of heads, or running it: what they do at once, and removing them on a click."""

from typing import Any

import streamlit as st

from transformer_viz.analysis.removal import check_predicts
from transformer_viz.app import jobs
from transformer_viz.app.cache import cached
from transformer_viz.core.errors import InputError
from transformer_viz.core.language import tr
from transformer_viz.generate.model import Model
from transformer_viz.views.heads.removal import with_removal
from transformer_viz.views.heads.sentences import Sentences, built_in_for
from transformer_viz.views.heads.survey import Survey, survey
from transformer_viz.views.heads.survey_files import saved_survey

MAX_REMOVAL_WORK = 3 * 10**13  # heads × tokens × parameters: about four times GPT-2's built-in survey


def open_survey(model: Model, sentences: Sentences) -> Survey:
    """With the effects of removal, if they are shipped or were measured before."""
    if shipped := _shipped(model, sentences):
        return shipped
    removals: Any = _removed
    if removals.cache_key(model, sentences) in removals.cache:
        return _removed(model, sentences)
    _tokens(model, sentences)  # refused before it waits for a turn
    return _watched(model, sentences)


def offer_removal(model: Model, found: Survey) -> Survey:
    """`found` with the effects of removal. Until they are measured, the page ends here."""
    if found.pruning is not None:
        return found
    try:
        check_predicts(model)
        _check_work(model, found)
    except InputError as reason:
        st.info(str(reason))
        st.stop()
    place = st.empty()
    with place.container():
        st.info(
            tr(
                "To learn which heads it needs, the model reads the sentences again without each of its "
                "{count} heads in turn. That can take minutes, and stops if you click elsewhere.",
                count=len(found.heads),
            )
        )
        if not st.button(tr("Remove each head in turn"), type="primary", icon=":material/play_arrow:"):
            st.stop()
    with place.container():
        found = _removed(model, found.sentences)
    place.empty()
    return found


def _check_work(model: Model, found: Survey) -> None:
    tokens, room = (
        _tokens(model, found.sentences),
        MAX_REMOVAL_WORK // (len(found.heads) * model.info.parameters),
    )
    if tokens > room:
        message = tr(
            "Removing each head would take too long here: these sentences have {tokens:,} tokens, and with "
            "this model the app takes {room:,}. Upload fewer, or call tv.figures.survey in Python.",
            tokens=tokens,
            room=room,
        )
        raise InputError(message)


@cached(megabytes=1)
def _tokens(model: Model, sentences: Sentences) -> int:
    return sentences.checked_tokens(model)


@cached(megabytes=2)
def _shipped(model: Model, sentences: Sentences) -> Survey | None:
    return saved_survey(model, sentences)


@cached(megabytes=16)
def _watched(model: Model, sentences: Sentences) -> Survey:
    if sentences == built_in_for(model):  # seconds, so a visitor who has just arrived waits in no queue
        with st.spinner(tr("Watching every head…")), jobs.turn():
            return survey(model, sentences)
    with jobs.long_job(tr("Watching every head…")) as progress:
        return survey(model, sentences, progress)


@cached(megabytes=16)
def _removed(model: Model, sentences: Sentences) -> Survey:
    watched = _watched(model, sentences)
    with jobs.long_job(tr("Removing heads…")) as progress:
        return with_removal(model, watched, progress)
