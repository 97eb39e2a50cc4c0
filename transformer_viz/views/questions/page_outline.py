"""The outline and the ways between answers. As plain HTML: fifty of Streamlit's links are slow to draw."""

from html import escape
from pathlib import Path

import streamlit as st

from transformer_viz.app.frame import page_address
from transformer_viz.app.router import lesson_of
from transformer_viz.core.language import tr
from transformer_viz.views.questions.answers import ANSWERS
from transformer_viz.views.questions.outline import FIRST_QUESTIONS, OUTLINE, SECTION_OF, Ask, Section, Visit

STYLE = Path(__file__).with_name("outline.css")


def show_outline() -> None:
    cards = "".join(_card(name, "first", tr(ANSWERS[name].in_short)) for name in FIRST_QUESTIONS)
    heading, sections = _tag("h2", tr("The paper, section by section")), "".join(map(_section, OUTLINE))
    st.html(f'<div class="paper outline"><nav class="cards">{cards}</nav>{heading}{sections}</div>')


def show_place(name: str) -> None:
    """The way back, and the section that raises the question."""
    section = SECTION_OF[name]
    back = _link(page_address("questions"), "back", escape(tr("The whole paper")))
    st.html(f'<nav class="paper place">{back}{_tag("span", f"§{section.number} {tr(section.title)}")}</nav>')


def show_neighbours(name: str) -> None:
    """The questions before and after, in the paper's order."""
    names = list(SECTION_OF)
    at = names.index(name)
    cards = [_card(other, "before", tr("Previous question")) for other in names[:at][-1:]]
    cards += [_card(other, "after", tr("Next question")) for other in names[at + 1 :][:1]]
    st.html(f'<nav class="paper cards neighbours">{"".join(cards)}</nav>')


def _card(name: str, kind: str, note: str) -> str:
    return _link(_address(name), f"card {kind}", _tag("b", tr(ANSWERS[name].question)) + _tag("span", note))


def _section(section: Section) -> str:
    level = "h4" if "." in section.number else "h3"
    heading = f"<{level}>{_tag('span', section.number)}{escape(tr(section.title))}</{level}>"
    parts = [_tag("p", tr(section.says))] if section.says else []
    if section.stops:
        parts.append(f'<div class="stops">{"".join(map(_stop, section.stops))}</div>')
    if section.left_out:
        parts.append(_tag("small", tr("Not shown here: {what}", what=tr(section.left_out))))
    return f"<section>{heading}<div>{''.join(parts)}</div></section>"


def _stop(stop: Ask | Visit) -> str:
    exhibit = _tag("b", tr(stop.exhibit)) if stop.exhibit else ""
    if isinstance(stop, Ask):
        question = tr(ANSWERS[stop.question].question)
        return _link(_address(stop.question), "stop ask", exhibit + _tag("span", question))
    lesson = lesson_of(stop.page)
    icon = f'<i aria-hidden="true" title="{escape(tr(lesson.title))}">{lesson.icon}</i>'
    address = page_address(stop.page, **stop.parameters)
    return _link(address, "stop", icon + exhibit + _tag("span", tr(stop.label)))


def _address(question: str) -> str:
    return page_address("questions", question=question)


def _link(address: str, classes: str, html: str) -> str:
    return f'<a class="in-app {classes}" href="{escape(address)}">{html}</a>'


def _tag(name: str, text: str) -> str:
    return f"<{name}>{escape(text)}</{name}>"
