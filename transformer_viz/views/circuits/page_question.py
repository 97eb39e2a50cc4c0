"""The top of the Circuits page: the output, the token that is asked about, and its rival."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

import streamlit as st

from transformer_viz.app import url
from transformer_viz.app.edits import UrlEdit, spell_edits
from transformer_viz.app.frame import contained_errors
from transformer_viz.app.markdown import literal
from transformer_viz.app.plain_view import check_length
from transformer_viz.app.tasks import wording
from transformer_viz.app.view import View, read_ids, spell_prefix
from transformer_viz.core.errors import InputError
from transformer_viz.core.language import tr
from transformer_viz.core.wording import percent
from transformer_viz.generate.model import Model
from transformer_viz.views.circuits import page_results as results
from transformer_viz.views.circuits.asked import LIKELY, Asked, closest_call, likeliest_but, parting
from transformer_viz.views.circuits.examples import Example, examples_for

OF_ONE_PAIR = ("prefix_b", "pairs", "patched", "kind", "layer", "head")
OF_ONE_QUESTION = ("open", *OF_ONE_PAIR)
_IN_WORDS = ("prefix_a", "answer_a", "answer_b")
_NO_RIVAL = "none"
_CANDIDATES = 6
_REMOTE = 0.01
_START_SHOWN = 40  # characters


def read_question(view: View) -> Asked:
    """Draw the output, and say what the model gives the token that the address names."""
    _follow_link_in_words(view)
    asked, output = _from_address(view), view.trace().target_ids
    if len(output) > 1:
        _pick_token(view, asked, output)
    _compare_with_unedited(view, output)
    with st.container(horizontal=True, vertical_alignment="center"):
        st.markdown(_in_a_sentence(view, asked, output), width="stretch")
        _pick_rival(view, asked)
    if note := st.session_state.pop("measured", None):
        st.caption(note)
    return asked


def spelt(asked: Asked) -> dict[str, object]:
    """The question as the address holds it."""
    rival = asked.answers[1] if len(asked.answers) > 1 else _NO_RIVAL
    return {"fork": spell_prefix(list(asked.lead)), "answer": asked.answers[0], "rival": rival}


def ask_instead(asked: Asked, **more: object) -> None:
    url.write(**dict.fromkeys(OF_ONE_QUESTION) | spelt(asked) | more)


def edit(asked: Asked, edits: Sequence[UrlEdit], **more: object) -> None:
    """The output may change with the edits, so the address must first name the question."""
    url.write(**spelt(asked), edits=spell_edits(edits) or None, **more)


def where_outputs_part(view: View, other: View) -> Asked | None:
    return parting(view.text, view.trace().target_ids, other.output().ids, view.edits)


def open_example(view: View, example: Example) -> None:
    """Its own answers count only where this model gives them. Otherwise it asks where the outputs part."""
    a, b = (view.of_text(text) for text in example.texts)
    asked = where_outputs_part(a, b)
    with suppress(InputError):
        if example.answers:
            own = Asked.in_words(view.model, a.text, example.answers, example.start, view.edits)
            asked = own if results.chances(view.model, own)[0] >= LIKELY else asked
    cleared = dict.fromkeys((*url.FORK, *OF_ONE_QUESTION, "sentence", "prefix", "target", "case"))
    url.write(
        **cleared | (spelt(asked) if asked else {}), text=a.text, text_b=b.text, tab=url.text("tab", "heads")
    )
    st.rerun()


def rename_old_parameters() -> None:
    """Links of the first release called the two sentences `clean` and `corrupted`."""
    renamed = {"clean": "text", "corrupted": "text_b"}
    changes: dict[str, object] = {new: url.text(old) for old, new in renamed.items() if url.text(old)}
    if url.text("tab") == "positions":
        changes |= {"tab": "heads", "by": "position"}
    if changes:
        url.write(**dict.fromkeys(renamed) | {"tab": url.text("tab", "heads")} | changes)


def _follow_link_in_words(view: View) -> None:
    """A link may name a worked example, or give the answers as words."""
    examples = examples_for(view.model)
    if url.text("case") and not url.text("text_b"):
        open_example(view, examples[url.number("case", 0, len(examples) - 1, 0)])
    start, *answers = map(url.text, _IN_WORDS)
    if any(answers):
        asked = _in_words(view, start, answers)
        url.write(**dict.fromkeys(_IN_WORDS) | spelt(asked))


def _from_address(view: View) -> Asked:
    model, lead = view.model, read_ids(view.model, "fork")
    answer, rival = (next(iter(read_ids(model, name)), None) for name in ("answer", "rival"))
    if not lead and answer is None and rival is None:
        with suppress(InputError):  # the tab that takes sentence B says what is wrong with it
            if url.text("text_b") and (found := where_outputs_part(view, view.of_text(url.text("text_b")))):
                return found
        *before, answer = view.trace().target_ids[: closest_call(view.trace()) + 1]
        lead = tuple(before)
    check_length(len(view.task.fork(view.text, (), lead).example), tr("The sentence"))
    chances = results.chances_after(model, view.text, lead, view.edits)
    if url.text("rival") == _NO_RIVAL or len(chances) < 2:
        return Asked(view.text, lead, (int(chances.argmax()) if answer is None else answer,), view.edits)
    answer = likeliest_but(chances, rival) if answer is None else answer
    rival = likeliest_but(chances, answer) if rival is None or rival == answer else rival
    return Asked(view.text, lead, (answer, rival), view.edits)


def _pick_token(view: View, asked: Asked, output: list[int]) -> None:
    def store() -> None:
        if (at := st.session_state["output-token"]) is not None:
            ask_instead(Asked(view.text, tuple(output[:at]), (output[at],)), rival=None)

    places = (Asked(view.text, tuple(output[:at]), (id_,)) for at, id_ in enumerate(output))
    names = [_shown(view.model, place)[0] for place in places]
    at, words = len(asked.lead), wording(view.model)
    on_output = list(asked.lead) == output[:at] and at < len(output)
    st.session_state["output-token"] = at if on_output else None
    st.pills(
        tr("{output}: click a token", output=tr(words.yours if view.target else words.output)),
        range(len(output)),
        format_func=lambda place: names[place] + "\u2060" * place,  # Streamlit tells options apart by label
        key="output-token",
        on_change=store,
    )


def _compare_with_unedited(view: View, output: list[int]) -> None:
    if view.edits and not view.target:
        unedited = replace(view, edits=()).output()
        if unedited.ids == output:
            st.caption(tr("Your edits leave the output as it was."))
        else:
            st.caption(tr("Without your edits: {text}", text=literal(view.task.shown(view.text, unedited))))


def _in_a_sentence(view: View, asked: Asked, output: list[int]) -> str:
    names = _shown(view.model, asked)
    chances = results.chances(view.model, asked)
    given = [
        f"“**{name}**” **{literal(percent(chance))}**" for name, chance in zip(names, chances, strict=True)
    ]
    values = {
        "chances": given[0] if len(given) == 1 else tr("{one}, and {other}", one=given[0], other=given[1])
    }
    if not (asked.lead and view.task.writes):
        said = [tr("The model gives {chances}.", **values)]
    else:
        start = view.task.spell(view.text, asked.lead).strip()
        values["start"] = literal(start if len(start) <= _START_SHOWN else f"…{start[-_START_SHOWN:]}")
        if list(asked.lead) == output[: len(asked.lead)]:
            said = [tr("After “{start}”, the model gives {chances}.", **values)]
        else:
            said = [tr("After the forced start “{start}”, the model gives {chances}.", **values)]
    if max(chances) < LIKELY:
        said.append(_faint(tr("So this is not a choice that the model seriously considers.")))
    elif min(chances) < _REMOTE:
        said.append(_faint(tr("It is no close call.")))
    return " ".join(said)


def _pick_rival(view: View, asked: Asked) -> None:
    def store() -> None:
        if (rival := st.session_state["rival-token"]) is not None:
            ask_instead(asked, rival=rival)

    chances = results.chances_after(view.model, view.text, asked.lead, view.edits)
    likely = chances.topk(min(_CANDIDATES, len(chances))).indices.tolist()
    ids = [id_ for id_ in dict.fromkeys([*likely, *asked.answers]) if id_ != asked.answers[0]]
    options: dict[object, str] = {
        id_: f"{name} · {literal(percent(chances[id_].item()))}" + "\u2060" * at
        for at, (id_, name) in enumerate(zip(ids, _shown(view.model, asked, ids), strict=True))
    }
    options[_NO_RIVAL] = tr("no rival")
    with st.popover(tr("Another rival"), type="tertiary"), st.container(width=420):
        st.session_state["rival-token"] = spelt(asked)["rival"]
        st.pills(
            tr("The model's own candidates"),
            options,
            format_func=options.__getitem__,
            key="rival-token",
            on_change=store,
        )
        with st.form("own-answers", border=False), st.container(horizontal=True, vertical_alignment="bottom"):
            typed = [
                st.text_input(label, key=key, max_chars=60, autocomplete="off")
                for label, key in ((tr("Your own answer"), "own-answer"), (tr("Your own rival"), "own-rival"))
            ]
            submitted = st.form_submit_button(tr("Explain"), key="ask")
        if submitted and any(map(str.strip, typed)):
            with contained_errors():
                ask_instead(_in_words(view, asked.lead, typed, asked.answers[0]))
                st.rerun()


def _in_words(
    view: View, start: str | tuple[int, ...], typed: list[str], present: int | None = None
) -> Asked:
    """A blank answer is the `present` one, or else the likeliest token that the other does not begin with."""
    model, given = view.model, next(word for word in typed if word.strip())
    opening = view.task.answer(view.text, given, start).target[0]
    if not all(map(str.strip, typed)) and present in (None, opening):
        lead = view.task.fork(view.text, (), start).example.target[:-1] if isinstance(start, str) else start
        present = likeliest_but(results.chances_after(model, view.text, tuple(lead), view.edits), opening)
    answers = [word if word.strip() or present is None else present for word in typed]
    asked = Asked.in_words(model, view.text, answers, start, view.edits)
    measured = dict(zip(typed, asked.labels(model), strict=True))
    st.session_state["measured"] = " ".join(
        tr(
            "“{word}” has several tokens, and the one measured is “{token}”.",
            word=literal(word),
            token=literal(token),
        )
        for word, token in measured.items()
        if word.strip() and len(view.task.answer(view.text, word, start).target) > 1
    )
    return asked


def _faint(text: str) -> str:
    return f":gray[{text}]"


def _shown(model: Model, asked: Asked, ids: Sequence[int] = ()) -> list[str]:
    return [literal(label) or "↵" for label in asked.labels(model, ids)]
