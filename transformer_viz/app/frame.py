"""How every page starts. An `InputError` raised anywhere in a page ends it with a plain message."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any
from urllib.parse import urlencode

import streamlit as st

from transformer_viz.app import url
from transformer_viz.app.header import draw_header
from transformer_viz.app.markdown import literal
from transformer_viz.app.router import ensure_routed, page_file
from transformer_viz.app.subjects import Subject
from transformer_viz.app.view import OF_ONE_TEXT, View
from transformer_viz.core.errors import InputError


def open_page(
    title: str, lead: str, *, sentence: bool = True, of_output: bool = True, resets: Sequence[str] = ()
) -> View:
    """Draw the title and the shared header. Call it before anything else is drawn.

    Blank input ends the page with a prompt. With `sentence=False` there is no sentence box, and the
    view's text is blank. With `of_output=False` the page itself gives the warnings about the output.
    `resets` names the page's own parameters that go when the text, the sentence or the model changes.
    """
    ensure_routed()
    draw_title(title, lead)
    return open_view(sentence, of_output, resets)


def open_view(sentence: bool = True, of_output: bool = True, resets: Sequence[str] = ()) -> View:
    """The header alone, for a page that needs the model only in places."""
    view = draw_header(sentence, of_output, resets)
    st.session_state["subjects"] = [Subject.of(view)] if sentence else []  # for the page's downloads
    return view


def draw_title(title: str, lead: str) -> None:
    with st.container(horizontal=True, vertical_alignment="bottom", key="title"):
        st.title(title, anchor=False, width="content")
        st.markdown(lead)


def look_at(markdown: str, details: str | None = None) -> None:
    """The one line that says what to look at in the view below it. `details` fold into a tooltip."""
    st.markdown(f":primary[:material/visibility:] {markdown}", help=details)


def page_link(page: str, label: str, icon: str = ":material/arrow_forward:", **parameters: Any) -> None:
    """A link to `page`, such as "attention", that keeps the shared state but for `parameters`."""
    st.page_link(page_file(page), label=label, icon=icon, query_params=_linked(parameters))


def page_address(page: str, **parameters: Any) -> str:
    """The same link for a page's own HTML, where it takes the class "in-app"."""
    return f"{page}?{urlencode(_linked(parameters), doseq=True)}"


def go_to_page(page: str, **parameters: Any) -> None:
    """Follow that link now. It does not work in a callback."""
    st.switch_page(page_file(page), query_params=_linked(parameters))


@contextmanager
def contained_errors() -> Iterator[None]:
    """Show an `InputError` in place and go on with the page. A fragment needs this: it reruns alone."""
    try:
        yield
    except InputError as error:
        st.error(literal(error), icon=":material/error:")


def _linked(parameters: dict[str, Any]) -> dict[str, list[str]]:
    if "text" in parameters or "model" in parameters:
        parameters = dict.fromkeys(OF_ONE_TEXT) | parameters
    return url.shared(**parameters)
