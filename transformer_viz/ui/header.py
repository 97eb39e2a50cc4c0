"""The strip that all pages share: the model, the sentence, and whatever changes its translation."""

import streamlit as st

from transformer_viz.analysis.sentences import split_sentences
from transformer_viz.backends import DEFAULT_MODEL
from transformer_viz.backends.translator import Translator
from transformer_viz.checkpoint import CARD_FILE
from transformer_viz.data.languages import language_name
from transformer_viz.errors import InputError
from transformer_viz.ui import serving, url, widgets
from transformer_viz.ui.edits import describe_edit
from transformer_viz.ui.examples import examples_for, input_language
from transformer_viz.ui.markdown import literal
from transformer_viz.ui.models import into_language, listed_models, may_open, model_meant, open_model
from transformer_viz.ui.view import View, check_length

MAX_SENTENCES = 12
_OF_ONE_SENTENCE = ("prefix", "target")
_OF_ONE_TEXT = ("sentence", *_OF_ONE_SENTENCE)
_OF_ONE_MODEL = ("to", "edits", "prefix", "target")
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
        sentences = _checked_sentences(model, text) if with_sentence else ("",)
        view = View.from_url(model, _pick_sentence(sentences), sentences)
        _active_changes(view)
    return view


def switch_model(name: str, language: str | None = None) -> None:
    """A callback. The sentence stays, and what belonged to the old model goes."""
    url.write(**dict.fromkeys(_OF_ONE_MODEL) | {"model": name, "to": language})


def _pick_model() -> str:
    name = url.text("model", DEFAULT_MODEL)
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


def _pick_target_language(model: Translator) -> Translator:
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


def _text(model: Translator, shown: bool) -> str:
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


def _model_card(model: Translator) -> None:
    info = model.info
    with st.popover("Model card", type="tertiary"), st.container(width=620):
        st.markdown(f"**{literal(model.name)}** {literal(info.summary)}")
        st.caption(
            f"{info.encoder_layers}+{info.decoder_layers} layers, {info.heads} heads, "
            f"d_model {info.d_model}, {info.parameters:,} parameters."
        )
        if info.folder and (card := info.folder / CARD_FILE).is_file():
            st.code(card.read_text("utf-8", errors="replace"), language=None, wrap_lines=True, height=380)
        if serving.on_loopback():
            st.caption("To open another model, type its folder or `hf:ID` into the model list.")


def _checked_sentences(model: Translator, text: str) -> tuple[str, ...]:
    sentences = split_sentences(text)
    if len(sentences) > MAX_SENTENCES:
        raise InputError(
            f"The text has {len(sentences)} sentences; the app's limit is {MAX_SENTENCES}. "
            "For more, use the command: transformer-viz translate --input FILE"
        )
    for sentence in sentences:
        check_length(len(model.backend.encode_source(sentence)), "The sentence")
    if not (sentences := [sentence for sentence in sentences if model.source_ids(sentence)]):
        st.info("Type a sentence above, or pick one of the examples.", icon=":material/edit:")
        st.stop()
    if unseen := model.backend.unseen_characters(" ".join(sentences)):
        shown = " ".join(unseen[:12]) + " …" * (len(unseen) > 12)
        st.warning(f"This model never saw {literal(shown)} in training, so expect a poor translation.")
    return tuple(sentences)


def _pick_sentence(sentences: tuple[str, ...]) -> str:
    if len(sentences) == 1:
        return sentences[0]
    labels = {
        number: literal(f"{number} · {sentence[:24]}{'…' * (len(sentence) > 24)}")
        for number, sentence in enumerate(sentences, start=1)
    }
    number = widgets.segmented(
        "Sentence to inspect", "sentence", labels, resets=_OF_ONE_SENTENCE, label_visibility="collapsed"
    )
    return sentences[number - 1]


def _active_changes(view: View) -> None:
    changes = [describe_edit(edit) for edit in view.edits[:_SHOWN_EDITS]]
    if len(view.edits) > _SHOWN_EDITS:
        changes.append(f"{len(view.edits) - _SHOWN_EDITS} more")
    if view.prefix:
        changes.append(f"forced start “{view.model.backend.decode(view.prefix)}”")
    if view.target:
        changes.append(f"your translation “{view.target[:60]}{'…' * (len(view.target) > 60)}”")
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
