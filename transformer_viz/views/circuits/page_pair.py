"""The Circuits page's second sentence: whether it and the answers make a pair that patching can explain."""

from dataclasses import replace

import streamlit as st

from transformer_viz.app import notices, url, widgets
from transformer_viz.app.markdown import literal
from transformer_viz.app.plain_view import check_length
from transformer_viz.app.view import View
from transformer_viz.core.errors import InputError
from transformer_viz.core.language import tr, trn
from transformer_viz.core.wording import percent
from transformer_viz.core.words import token_label
from transformer_viz.views.circuits import page_results as results
from transformer_viz.views.circuits.asked import Asked, own_start, tells_apart
from transformer_viz.views.circuits.examples import examples_for
from transformer_viz.views.circuits.page_patching import show_maps
from transformer_viz.views.circuits.page_question import (
    OF_ONE_PAIR,
    ask_instead,
    open_example,
    where_outputs_part,
)
from transformer_viz.views.circuits.page_results import Both

_MAX_PAIRS = 8
_MOST_TYPED = 2000  # characters of further pairs


def show_patching(view: View, asked: Asked) -> None:
    row = st.container(horizontal=True, vertical_alignment="bottom")
    with row:
        label = tr("Sentence B: your sentence (A), with one thing changed")
        typed = widgets.text_input(label, "text_b", "", OF_ONE_PAIR, autocomplete="off")
        _examples_menu(view)
    if not typed.strip():
        st.info(
            tr(
                "Patching runs the model on a second sentence, but gives one head at a time what it computed "
                "for yours. Type sentence B, or pick a pair."
            )
        )
        return
    other = view.of_text(typed)
    notices.warn(other)
    if not other.task.has_output(other.text):
        raise InputError(
            tr("Put {mask} in place of a word, to give the model a choice.", mask=view.task.mask)
        )
    if other.output().ids == view.trace().target_ids:
        same = literal(other.task.shown(other.text, other.output()))
        st.info(tr("Both sentences give “{text}”, so there is no difference to explain.", text=same))
        return
    chances = results.chances(view.model, asked)
    a = asked if chances[0] >= chances[-1] else asked.turned()
    with row, st.popover(tr("More")), st.container(width=640):
        b = replace(a, text=other.text, lead=_start_of_b(other, a))
        lines = _more_pairs(view, other)
    if _say_whether_it_fits(view, other, (a, b)):
        _say_what_has_no_partner(view, (a, b))
        show_maps(view, other, ((a, b), *_further(view, (a, b), lines)))


def _examples_menu(view: View) -> None:
    examples = examples_for(view.model)
    titles = [f"{literal(example.texts[0])} :gray[· {tr(example.topic)}]" for example in examples]
    chosen = st.menu_button(
        tr("Pairs"), range(len(examples)), format_func=titles.__getitem__, key="worked-example"
    )
    if chosen is not None:
        open_example(view, examples[chosen])


def _start_of_b(other: View, a: Asked) -> tuple[int, ...]:
    if not other.task.writes:
        return a.lead
    own = own_start(a, other.output().ids)
    shown = other.task.spell(other.text, own).strip()
    typed = widgets.text_input(
        tr("B's output before the choice"), "prefix_b", shown, ("patched",), autocomplete="off"
    )
    if typed == shown:
        return own
    example = other.task.fork(other.text, (), typed).example
    check_length(len(example), tr("The sentence"))
    return tuple(example.target[:-1])


def _say_whether_it_fits(view: View, other: View, both: Both) -> bool:
    (a, b), names = both, [literal(name) for name in both[0].labels(view.model)]
    in_a, in_b = (results.chances(view.model, each) for each in both)
    if view.task.writes and list(b.lead) != other.output().ids[: len(b.lead)]:
        st.caption(
            tr(
                "B's start “{start}” is forced. Left alone, the model gives B “{text}”.",
                start=literal(other.task.spell(other.text, b.lead)),
                text=literal(other.task.shown(other.text, other.output())),
            )
        )
    if tells_apart(in_a, in_b):
        return True
    given = [
        " · ".join(f"“{name}” {literal(percent(chance))}" for name, chance in zip(names, each, strict=True))
        for each in (in_a, in_b)
    ]
    st.info(
        tr(
            "This choice does not tell the sentences apart, so patching has nothing to restore. "
            "With A: {in_a}. With B: {in_b}.",
            in_a=given[0],
            in_b=given[1],
        )
    )
    if (found := where_outputs_part(view, other)) and found not in (a, a.turned()):
        first, second = map(literal, found.labels(view.model))
        label = tr("Ask where the outputs part: “{first}” or “{second}”", first=first, second=second)
        st.button(label, key="parting", type="primary", on_click=ask_instead, args=(found,))
    return False


def _say_what_has_no_partner(view: View, both: Both) -> None:
    only_a, only_b = (
        literal(" ".join(map(token_label, each))) for each in results.pair(view.model, both).unpartnered()
    )
    notes = [tr("A's “{tokens}” has no partner in B, so it is never patched in.", tokens=only_a)] * bool(
        only_a
    )
    notes += [tr("B's “{tokens}” has no partner in A to patch from, so it stays.", tokens=only_b)] * bool(
        only_b
    )
    if notes:
        st.caption(" ".join(notes))


def _more_pairs(view: View, other: View) -> list[str]:
    typed = url.text("pairs")
    st.session_state["url-pairs"] = typed[:_MOST_TYPED]
    st.text_area(
        tr("One pair a line, as `sentence A | sentence B`"),
        key="url-pairs",
        on_change=lambda: url.write(pairs=st.session_state["url-pairs"].strip() or None),
        max_chars=_MOST_TYPED,
        height=130,
    )
    st.caption(tr("A pair takes the answers above, unless you add its own: `| answer A | answer B`."))
    if view.task.writes:
        st.caption(tr("After those, it may have its own outputs so far: `| start A | start B`."))
    lines = [line for line in typed.splitlines() if line.strip()]
    like = [
        line
        for each in examples_for(view.model)
        if each.texts == (view.text, other.text)
        for line in each.more
    ]
    if fresh := [line for line in like if line not in lines]:
        label = trn("Add {count} pair like this one", "Add {count} pairs like this one", len(fresh))
        st.button(label, key="add-pairs", on_click=url.write, kwargs={"pairs": "\n".join(lines + fresh)})
    return lines


def _further(view: View, main: Both, lines: list[str]) -> list[Both]:
    """Those of the further pairs that their answers fit. It names the others."""
    if len(lines) >= _MAX_PAIRS:
        raise InputError(
            tr("The app takes up to {limit} pairs in all. For more, use tv.patch.", limit=_MAX_PAIRS)
        )
    pairs, unfit = [], []
    for number, line in enumerate(lines, start=1):
        try:
            both = _read_pair(view, main, [cell.strip() for cell in line.replace("｜", "|").split("|")])
            fits = tells_apart(*(results.chances(view.model, each) for each in both))
        except InputError as error:
            raise InputError(tr("More pairs, line {number}: {error}", number=number, error=error)) from error
        pairs += [both] * fits
        unfit += [str(number)] * (not fits)
    if unfit:
        st.caption(
            tr(
                "Further pairs that the answers do not fit are left out. Their lines: {lines}.",
                lines=", ".join(unfit),
            )
        )
    return pairs


def _read_pair(view: View, main: Both, cells: list[str]) -> Both:
    if len(cells) not in (2, 4, 6):
        raise InputError(tr("Write it as: sentence A | sentence B"))

    def side(own: int) -> Asked:
        text = view.of_text(cells[own]).text
        if len(cells) == 2:
            asked = replace(main[own], text=text)
        else:
            start = cells[4 + own] if len(cells) == 6 else main[own].lead
            asked = Asked.in_words(view.model, text, cells[2:4], start, view.edits)
        check_length(len(asked.of(view.model).example), tr("The sentence"))
        return asked

    return side(0), side(1)
