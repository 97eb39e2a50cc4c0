"""The top of the Circuits page: two sentences, an answer for each, and any further pairs."""

from typing import Any

import streamlit as st

from transformer_viz.app import url, widgets
from transformer_viz.app.markdown import literal
from transformer_viz.core.errors import InputError
from transformer_viz.core.language import marked, tr, trn
from transformer_viz.core.wording import percent
from transformer_viz.generate.model import Model
from transformer_viz.views.circuits import page_results as results
from transformer_viz.views.circuits.contrast import NO_PREFIXES, Contrast, Two
from transformer_viz.views.circuits.examples import Example, examples_for

SIDES = ("A", "B")
_TEXTS, _PREFIXES, _ANSWERS = ("clean", "corrupted"), ("prefix_a", "prefix_b"), ("answer_a", "answer_b")
_OF_ONE_PAIR = (*_PREFIXES, *_ANSWERS, "kind", "layer", "head", "patched")
_TEXT_LABELS = (marked("Sentence A"), marked("Sentence B: the same, with one thing changed"))
_MOST_TYPED = 2000  # characters of further pairs


def read_pairs(model: Model) -> tuple[Contrast, ...]:
    """Draw the inputs. The first pair is the one in the boxes. Each box is drawn before it can raise."""
    examples = examples_for(model)
    example = examples[url.number("case", 0, len(examples) - 1, _first_that_holds(model, examples))]
    rows = [st.container(horizontal=True, vertical_alignment="bottom", key=f"pair-{side}") for side in SIDES]
    places = [row.container(horizontal=True, vertical_alignment="bottom") for row in rows]
    with rows[0]:
        _examples_menu(examples)
    with rows[1]:
        more = _more_pairs(model, example)

    texts = _boxes(places, _TEXTS, [tr(label) for label in _TEXT_LABELS], example.texts, _OF_ONE_PAIR)
    for text in texts:
        results.check_length(len(model.source_ids(text)))
    if not all(map(model.source_ids, texts)):
        raise InputError(tr("Type two sentences above, or pick one of the examples."))
    start = _worked(model, example) if texts == example.texts else None
    start = start or results.suggested(model, texts, None)

    prefixes = NO_PREFIXES
    if len(model.info.stacks) > 1:
        labels = [tr("Translation of {side} so far", side=side) for side in SIDES]
        prefixes = _boxes(
            places, _PREFIXES, labels, start.prefixes, _ANSWERS, width=210, placeholder=tr("nothing yet")
        )
        for prefix in prefixes:
            results.check_length(len(model.target_ids(prefix)))
    if prefixes != start.prefixes:
        start = results.suggested(model, texts, prefixes)

    first, second = (_answer(model, start, side, place) for side, place in enumerate(places))
    main = Contrast(texts, (first, second), prefixes)
    _check(model, main)
    return main, *_further(model, main, more)


def _worked(model: Model, example: Example) -> Contrast | None:
    """The example with its own answers, if this model really prefers them."""
    if example.answers is None:
        return None
    contrast = Contrast(example.texts, example.answers, example.prefixes)
    return contrast if results.holds(model, contrast) else None


def _first_that_holds(model: Model, examples: tuple[Example, ...]) -> int:
    return next((index for index, example in enumerate(examples) if _worked(model, example)), 0)


def _examples_menu(examples: tuple[Example, ...]) -> None:
    def choose() -> None:
        url.write(**dict.fromkeys((*_TEXTS, *_OF_ONE_PAIR, "pairs")), case=st.session_state["worked-example"])

    labels = [f"{literal(example.texts[0])} :gray[· {tr(example.topic)}]" for example in examples]
    options = range(len(examples))
    st.menu_button(
        tr("Examples"),
        options,
        format_func=labels.__getitem__,
        key="worked-example",
        on_click=choose,
        width=130,
    )


def _boxes(
    places: list[Any], names: Two, labels: list[str], defaults: Two, resets: tuple[str, ...], **extra: Any
) -> Two:
    typed = []
    for place, name, label, default in zip(places, names, labels, defaults, strict=True):
        with place:
            typed.append(widgets.text_input(label, name, default, resets, autocomplete="off", **extra))
    return typed[0], typed[1]


def _answer(model: Model, start: Contrast, side: int, place: Any) -> str:
    name, own = _ANSWERS[side], results.candidates(model, start.texts[side], start.prefixes[side])
    chosen = url.text(name).strip() or start.answers[side]
    labels = {word: f"{word} · {percent(chance)}" for word, chance in own.items()}
    with place:
        return widgets.select(
            tr("Answer for {side}", side=SIDES[side]),
            name,
            labels | {word: word for word in (start.answers[side], chosen) if word not in labels},
            chosen,
            accept_new_options=True,
            help=tr("The model's own candidates, with their probabilities. You can also type a word."),
            width=160,
        )


def _more_pairs(model: Model, example: Example) -> list[str]:
    typed = url.text("pairs")
    with st.popover(tr("More pairs"), width=130), st.container(width=640):
        st.session_state["url-pairs"] = typed[:_MOST_TYPED]
        st.text_area(
            tr("One pair a line, as `sentence A | sentence B`"),
            key="url-pairs",
            on_change=lambda: url.write(pairs=st.session_state["url-pairs"].strip() or None),
            max_chars=_MOST_TYPED,
            height=130,
        )
        st.caption(tr("A pair takes the answers above, unless you add its own: `| answer A | answer B`."))
        if len(model.info.stacks) > 1:
            st.caption(tr("After those, it may have its own translations so far: `| start A | start B`."))
        lines = [line for line in typed.splitlines() if line.strip()]
        unchanged = all(
            url.text(name, text) == text for name, text in zip(_TEXTS, example.texts, strict=True)
        )
        if unchanged and (fresh := [line for line in example.more if line not in lines]):
            label = trn("Add {count} pair like this one", "Add {count} pairs like this one", len(fresh))
            st.button(label, key="add-pairs", on_click=url.write, kwargs={"pairs": "\n".join(lines + fresh)})
    return lines


def _further(model: Model, main: Contrast, lines: list[str]) -> list[Contrast]:
    if len(lines) >= results.MAX_PAIRS:
        raise InputError(
            tr("The app takes up to {limit} pairs in all. For more, use tv.patch.", limit=results.MAX_PAIRS)
        )
    pairs = []
    for number, line in enumerate(lines, start=1):
        cells = [cell.strip() for cell in line.replace("｜", "|").split("|")]
        try:
            if len(cells) not in (2, 4, 6):
                raise InputError(tr("Write it as: sentence A | sentence B"))
            cells += [*main.texts, *main.answers, *main.prefixes][len(cells) :]
            pairs.append(Contrast(*zip(cells[::2], cells[1::2], strict=True)))
            _check(model, pairs[-1])
        except InputError as error:
            raise InputError(tr("More pairs, line {number}: {error}", number=number, error=error)) from error
    return pairs


def _check(model: Model, contrast: Contrast) -> None:
    pair = contrast.pair(model)
    results.check_length(max(len(pair.clean.example), len(pair.corrupted.example)))
