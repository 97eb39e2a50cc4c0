"""The strip that all pages share: the model, the sentence, and whatever changes its translation."""

import streamlit as st

from transformer_viz.app import serving, url, widgets
from transformer_viz.app.edits import describe_edit
from transformer_viz.app.examples import examples_for, input_language
from transformer_viz.app.language import model_name
from transformer_viz.app.markdown import document, literal
from transformer_viz.app.models import (
    into_language,
    listed_models,
    may_open,
    model_meant,
    open_model,
    switch_model,
)
from transformer_viz.app.offers import offer_other_direction
from transformer_viz.app.view import View, check_length
from transformer_viz.core.errors import InputError
from transformer_viz.data.languages import language_name
from transformer_viz.data.reading import Sentence
from transformer_viz.generate.model import Model
from transformer_viz.generate.text_translation import read_text
from transformer_viz.generate.translator import Translator
from transformer_viz.store.checkpoint import CARD_FILE

MAX_SENTENCES = 12
_OF_ONE_SENTENCE = ("prefix", "target")
_OF_ONE_TEXT = ("sentence", *_OF_ONE_SENTENCE)
_SHOWN_EDITS = 4


def draw_header(with_sentence: bool) -> View:
    row = st.container(horizontal=True, vertical_alignment="center", key="header")
    notices = st.container(horizontal=True, vertical_alignment="center", key="notices")
    notices.empty()  # Streamlit leaves out a container that holds nothing
    below = st.container(key="below-header")  # always there, so that what follows keeps its place
    with row:
        name = _pick_model()
    if unknown := st.session_state.pop("unknown-model", None):
        notices.warning(f"There is no model {literal(unknown[:60])} here, so this is {literal(name)}.")
    with below:
        model = open_model(name)
    with row:
        model = _pick_target_language(model)
        text = _text(model, with_sentence)
        _model_card(model)
    with notices:
        reading = _checked_reading(model, text) if with_sentence else ()
        sentences = tuple(sentence.read for sentence in reading if sentence.read) or ("",)
        view = View.from_url(model, _pick_sentence(sentences), reading)
        _say_how_it_reads(view)
        _active_changes(view)
    return view


def _pick_model() -> str:
    name = model_name()
    if not may_open(name):  # said once, and taken out of the address so that links do not carry it on
        st.session_state["unknown-model"] = name
        url.write(model=None)
        st.rerun()
    labels = listed_models()
    labels.setdefault(name, name)
    st.session_state["url-model"] = name

    def store() -> None:
        typed = st.session_state["url-model"] or ""
        if not (meant := model_meant(typed, labels)):
            st.session_state["unknown-model"] = typed
        elif meant != name:
            switch_model(meant)
            st.session_state["picked-model"] = True

    st.selectbox(
        "Model",
        list(labels),
        format_func=lambda name: labels.get(name, name),
        key="url-model",
        on_change=store,
        accept_new_options=serving.on_loopback(),
        filter_mode="contains",
        label_visibility="collapsed",
        width=215,
    )
    return name


def _pick_target_language(model: Model) -> Model:
    info = model.info
    if len(info.target_languages) < 2:
        return model
    labels = {code: f"into {language_name(code)}" for code in info.target_languages}
    language = widgets.select(
        "Target language",
        "to",
        labels,
        info.target_language,
        resets=_OF_ONE_SENTENCE,
        label_visibility="collapsed",
        width=150,
    )
    return model if language == info.target_language else into_language(model, language)


def _text(model: Model, shown: bool) -> str:
    language = input_language(model)
    last_language, st.session_state["language"] = st.session_state.get("language", language), language
    if st.session_state.pop("picked-model", False) and language != last_language:
        url.write(text=None, sentence=None)  # the old sentence is in a language that this model cannot read
        st.rerun()
    examples = examples_for(language)
    if not shown:
        return ""

    text = widgets.text_input(
        "Sentence",
        "text",
        next(iter(examples)),
        resets=_OF_ONE_TEXT,
        live="300ms",
        placeholder=f"Type in {language_name(language, 'the source language')}",
        autocomplete="off",
        label_visibility="collapsed",
    )
    st.menu_button(
        "Examples",
        list(examples),
        format_func=lambda example: f"{literal(example)} :gray[· {examples[example]}]",
        key="example",
        on_click=lambda: url.write(**dict.fromkeys(_OF_ONE_TEXT), text=st.session_state["example"]),
    )
    return text


def _model_card(model: Model) -> None:
    info = model.info
    with st.popover("Model card", type="tertiary"), st.container(width=620):
        st.markdown(f"**{literal(model.name)}** {literal(info.summary)}")
        st.caption(
            f"{info.encoder_layers}+{info.decoder_layers} layers, {info.heads} heads, "
            f"d_model {info.d_model}, {info.parameters:,} parameters."
        )
        if info.folder and (card := info.folder / CARD_FILE).is_file():
            with st.container(height=380, border=False, key="model-card"):
                st.markdown(document(card.read_text("utf-8", errors="replace")), anchors=False)
        if serving.on_loopback():
            st.caption("To open another model, type its folder or `hf:ID` into the model list.")


def _checked_reading(model: Model, text: str) -> tuple[Sentence, ...]:
    reading = read_text(model, text) if isinstance(model, Translator) else [Sentence(text, text.rstrip())]
    if len(reading) > MAX_SENTENCES:
        raise InputError(
            f"The text has {len(reading)} sentences; the app's limit is {MAX_SENTENCES}. "
            "For more, use the command: transformer-viz translate --input FILE"
        )
    for sentence in reading:
        check_length(len(model.vocabulary.encode(sentence.read)), "The sentence")
    if not any(model.source_ids(sentence.read) for sentence in reading):
        passed = f"“{literal(text[:40])}” has no words, so it passes through as it is. " if reading else ""
        st.info(f"{passed}Type a sentence above, or pick one of the examples.")
        st.stop()
    return tuple(sentence for sentence in reading if not sentence.read or model.source_ids(sentence.read))


def _say_how_it_reads(view: View) -> None:
    text = " ".join(view.sentences)
    if offer_other_direction(view.model, text):
        return
    if unseen := view.model.vocabulary.unseen_characters(text):
        shown = " ".join(unseen[:12]) + (" …" if len(unseen) > 12 else "")
        st.warning(f"This model never saw {literal(shown)} in training, so expect a poor translation.")
    if respelled := [one.read for one in view.reading if one.read and one.read.split() != one.typed.split()]:
        st.caption(f"Read as “{literal(' '.join(respelled))}”", width="content")


def _pick_sentence(sentences: tuple[str, ...]) -> str:
    if len(sentences) == 1:
        return sentences[0]
    labels = {
        number: literal(f"{number} · {_shortened(sentence, 24)}")
        for number, sentence in enumerate(sentences, start=1)
    }
    number = widgets.segmented(
        "Sentence to inspect", "sentence", labels, resets=_OF_ONE_SENTENCE, label_visibility="collapsed"
    )
    return sentences[number - 1]


def _shortened(text: str, length: int) -> str:
    return text if len(text) <= length else f"{text[:length]}…"


def _active_changes(view: View) -> None:
    changes = [describe_edit(edit) for edit in view.edits[:_SHOWN_EDITS]]
    if len(view.edits) > _SHOWN_EDITS:
        changes.append(f"{len(view.edits) - _SHOWN_EDITS} more")
    if view.search.prefix:
        changes.append(f"forced start “{view.model.vocabulary.decode(view.search.prefix)}”")
    if view.target:
        changes.append(f"your translation “{_shortened(view.target, 60)}”")
    if changes:
        with st.container(horizontal=True, vertical_alignment="center", key="changes"):
            st.markdown(f"**Edited:** {literal(' · '.join(changes))}")
            cleared = dict.fromkeys(("edits", *_OF_ONE_SENTENCE))
            st.button(
                "Clear",
                key="clear-edits",
                icon=":material/close:",
                type="tertiary",
                on_click=url.write,
                kwargs=cleared,
            )
