"""The strip that all pages share: the model, the sentence, and whatever changes the model's output."""

from collections.abc import Sequence

import streamlit as st

from transformer_viz.app import notices, url, widgets
from transformer_viz.app.examples import examples_of, input_language
from transformer_viz.app.markdown import literal
from transformer_viz.app.model_controls import model_card, pick_chat, pick_languages, pick_model
from transformer_viz.app.models import open_model
from transformer_viz.app.plain_view import read_within_limits
from transformer_viz.app.tasks import wording
from transformer_viz.app.view import OF_ONE_SENTENCE, OF_ONE_TEXT, View
from transformer_viz.app.warnings import shortened
from transformer_viz.core.language import tr
from transformer_viz.data.languages import LANGUAGES, language_name, script_language
from transformer_viz.data.reading import Sentence
from transformer_viz.generate.model import Model

_LETTERS_IN_PICKER = 96  # shared by the labels of all sentences


def draw_header(with_sentence: bool, of_output: bool, resets: Sequence[str]) -> View:
    row = st.container(horizontal=True, vertical_alignment="center", key="header")
    line = st.container(horizontal=True, vertical_alignment="center", key="notices")
    line.empty()  # Streamlit leaves out a container that holds nothing
    below = st.container(key="below-header")  # always there, so that what follows keeps its place
    with row:
        name = pick_model(resets)
    if unknown := st.session_state.pop("unknown-model", None):
        asked, given = literal(unknown[:60]), literal(name)
        line.warning(tr("There is no model {asked} here, so this is {given}.", asked=asked, given=given))
    with below:
        model = open_model(name)
    with row:
        model = pick_chat(pick_languages(model, resets), resets)
        _follow_task(model)
        text = _text_box(model, resets) if with_sentence else ""
        model_card(model)
    with line:
        view = _pick_sentence(model, _reading(model, text), resets) if with_sentence else View.from_url(model)
        notices.warn(view, of_output)
        notices.list_changes(view)
    return view


def _follow_task(model: Model) -> None:
    """The first page takes the task's name. A model picked from the list may get its own example."""
    state, language = st.session_state, input_language(model)
    last_task, state["task"] = state.get("task", "translating"), model.task.name
    last_language, state["language"] = state.get("language", language), language
    if state.pop("picked-model", False) and language != last_language and not _awaited(model, last_language):
        url.write(text=None, text_b=None, sentence=None)
        st.rerun()
    if last_task != model.task.name:
        st.rerun()


def _awaited(model: Model, last_language: str) -> bool:
    """Whether the text is in this model's language, and so was in the wrong one for the last model."""
    typed = script_language(url.text("text"))
    was_wrong = last_language in LANGUAGES or (typed == "zh" and not last_language.endswith("zh"))
    return was_wrong and bool(typed) and typed == model.info.source_language


def _text_box(model: Model, resets: Sequence[str]) -> str:
    examples = examples_of(model)
    labels = {example: f"{literal(example)} :gray[· {hint}]" for example, hint in examples.items()}
    text = widgets.text_input(
        tr("Sentence"),
        "text",
        next(iter(examples)),
        resets=(*OF_ONE_TEXT, *resets),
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
        on_click=lambda: url.write(
            **dict.fromkeys((*OF_ONE_TEXT, *resets)), text=st.session_state["example"]
        ),
    )
    return text


def _placeholder(model: Model) -> str:
    message = wording(model).placeholder
    fields = {"language": language_name(model.info.source_language), "mask": model.task.mask}
    known = all(value for name, value in fields.items() if f"{{{name}}}" in message)
    return tr(message, **fields) if known else tr("Type a sentence")


def _reading(model: Model, text: str) -> tuple[Sentence, ...]:
    reading = read_within_limits(model, text)
    if not any(sentence.read for sentence in reading):
        if reading:
            st.info(tr("“{text}” has no words, so it passes through as it is.", text=literal(text[:40])))
        st.info(tr("Type a sentence above, or pick one of the examples."))
        st.stop()
    return reading


def _pick_sentence(model: Model, reading: tuple[Sentence, ...], resets: Sequence[str]) -> View:
    view = View.from_url(model, reading)
    if (count := len(view.sentences)) == 1:
        return view
    labels = {
        number: literal(f"{number} · {shortened(sentence, min(24, _LETTERS_IN_PICKER // count))}")
        for number, sentence in enumerate(view.sentences, start=1)
    }
    kept = ("target",) if len(view.typed_targets()) == count else ()  # it has a part for every sentence
    number = widgets.segmented(
        tr("Sentence to inspect"),
        "sentence",
        labels,
        resets=[name for name in (*OF_ONE_SENTENCE, *resets) if name not in kept],
        label_visibility="collapsed",
        wrap=True,
    )
    return View.from_url(model, reading, number - 1)
