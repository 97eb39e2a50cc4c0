"""The strip that all pages share: the model, the sentence, and whatever changes the model's output."""

import streamlit as st

from transformer_viz.app import notices, url, widgets
from transformer_viz.app.examples import examples_of, input_language, mask_token
from transformer_viz.app.markdown import literal
from transformer_viz.app.model_controls import model_card, pick_model, pick_target_language
from transformer_viz.app.models import open_model
from transformer_viz.app.view import OF_ONE_SENTENCE, OF_ONE_TEXT, View, check_length
from transformer_viz.core.errors import InputError
from transformer_viz.core.language import tr
from transformer_viz.data.languages import language_name
from transformer_viz.data.reading import Sentence
from transformer_viz.generate.model import Model
from transformer_viz.generate.text_translation import read_text
from transformer_viz.generate.translator import Translator

MAX_SENTENCES = 12


def draw_header(with_sentence: bool) -> View:
    row = st.container(horizontal=True, vertical_alignment="center", key="header")
    line = st.container(horizontal=True, vertical_alignment="center", key="notices")
    line.empty()  # Streamlit leaves out a container that holds nothing
    below = st.container(key="below-header")  # always there, so that what follows keeps its place
    with row:
        name = pick_model()
    if unknown := st.session_state.pop("unknown-model", None):
        asked, given = literal(unknown[:60]), literal(name)
        line.warning(tr("There is no model {asked} here, so this is {given}.", asked=asked, given=given))
    with below:
        model = open_model(name)
    _drop_unreadable_text(model)
    with row:
        model = pick_target_language(model)
        text = _text_box(model) if with_sentence else ""
        model_card(model)
    with line:
        reading = _checked_reading(model, text) if with_sentence else ()
        sentences = tuple(sentence.read for sentence in reading if sentence.read) or ("",)
        view = View.from_url(model, _pick_sentence(sentences), reading)
        notices.say_how_it_reads(view)
        notices.list_changes(view)
    return view


def _drop_unreadable_text(model: Model) -> None:
    """A model picked from the list gets its own example, if the old text was meant for another kind."""
    language = input_language(model)
    last_language, st.session_state["language"] = st.session_state.get("language", language), language
    if st.session_state.pop("picked-model", False) and language != last_language:
        url.write(clean=None, corrupted=None, text=None, sentence=None)
        st.rerun()


def _text_box(model: Model) -> str:
    examples = examples_of(model)
    labels = {example: f"{literal(example)} :gray[· {hint}]" for example, hint in examples.items()}
    text = widgets.text_input(
        tr("Sentence"),
        "text",
        next(iter(examples)),
        resets=OF_ONE_TEXT,
        live="300ms",
        placeholder=_placeholder(model),
        autocomplete="off",
        label_visibility="collapsed",
    )
    st.menu_button(
        tr("Examples"),
        list(labels),
        format_func=labels.__getitem__,
        key="example",
        on_click=lambda: url.write(**dict.fromkeys(OF_ONE_TEXT), text=st.session_state["example"]),
    )
    return text


def _placeholder(model: Model) -> str:
    if model.info.shape == "decoder":
        return tr("Type the start of a text")
    if mask := mask_token(model):
        return tr("Type a sentence, with {mask} for a hidden word", mask=mask)
    if language := language_name(model.info.source_language):
        return tr("Type in {language}", language=language)
    return tr("Type a sentence")


def _checked_reading(model: Model, text: str) -> tuple[Sentence, ...]:
    if isinstance(model, Translator):
        reading = read_text(model, text)
    else:  # it reads the whole text at once
        reading = [Sentence(text, text.rstrip(" "))] if text.strip() else []
    if len(reading) > MAX_SENTENCES:
        raise InputError(
            tr(
                "The text has {count} sentences; the app's limit is {limit}. "
                "For more, use the command: transformer-viz translate --input FILE",
                count=len(reading),
                limit=MAX_SENTENCES,
            )
        )
    for sentence in reading:
        check_length(len(model.vocabulary.encode(sentence.read)), tr("The sentence"))
    reading = [sentence for sentence in reading if not sentence.read or model.source_ids(sentence.read)]
    if not any(sentence.read for sentence in reading):
        if reading:
            st.info(tr("“{text}” has no words, so it passes through as it is.", text=literal(text[:40])))
        st.info(tr("Type a sentence above, or pick one of the examples."))
        st.stop()
    return tuple(reading)


def _pick_sentence(sentences: tuple[str, ...]) -> str:
    if len(sentences) == 1:
        return sentences[0]
    labels = {
        number: literal(f"{number} · {notices.shortened(sentence, 24)}")
        for number, sentence in enumerate(sentences, start=1)
    }
    number = widgets.segmented(
        tr("Sentence to inspect"), "sentence", labels, resets=OF_ONE_SENTENCE, label_visibility="collapsed"
    )
    return sentences[number - 1]
