"""What the Translate page has for every task: the headline, and charts that force a token."""

import html
import math
from collections.abc import Callable, Iterable
from typing import Any

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from transformer_viz.app import url, widgets
from transformer_viz.app.frame import page_address, page_link
from transformer_viz.app.markdown import literal
from transformer_viz.app.view import MAX_ALPHA, MAX_APP_BEAM, View, spell_prefix
from transformer_viz.app.warnings import describe_warnings
from transformer_viz.core.language import tr
from transformer_viz.generate.beam_search import LENGTH_PENALTY
from transformer_viz.generate.text_translation import TextWarning
from transformer_viz.views.translate.predictions import Piece

_TYPED_A_LINE = 80  # characters, which leaves room for a longer translation


def show_headline(view: View, markup: str, plain: str) -> None:
    """Its height follows what was typed, and its type shrinks to fit, so that no result moves the tabs."""
    typed = _width("".join(sentence.typed for sentence in view.reading))
    lines = max(2, math.ceil(typed / _TYPED_A_LINE))
    st.html(f"<style>.st-key-headline {{ --lines: {lines}; --letters: {_width(plain)} }}</style>")
    st.html(f'<p class="translation">{markup}</p>')


def with_bars(view: View, pieces: Iterable[Piece], **parameters: object) -> str:
    """Each piece of the view's output as a link to Circuits, over a bar as long as its probability."""
    ids, links = view.output().ids, []
    for piece, probability, at in pieces:
        text = piece.lstrip(" ")
        space = " " if text != piece else ""
        kind, share = "sure" if probability >= 0.5 else "unsure", f"{probability:.1%}"
        address = html.escape(page_address("circuits", **at_fork(ids[:at], ids[at]), **parameters))
        title = html.escape(tr("{share}. Click to see why.", share=share))
        links.append(
            f'{space}<a class="in-app {kind}" href="{address}" style="--share:{share}" title="{title}">'
            f"{shown(text)}</a>"
        )
    return "".join(links)


def at_fork(lead: list[int], answer: int | None, rival: int | None = None) -> dict[str, object]:
    """What opens Circuits at the choice after `lead`, in the model's own output."""
    return {"fork": spell_prefix(lead), "answer": answer, "rival": rival, "target": None}


def shown(text: str) -> str:
    """As HTML on one line."""
    return html.escape(text).replace("\n", widgets.LINE_BREAK)


def verdict_row() -> tuple[DeltaGenerator, DeltaGenerator]:
    """Under the headline: the place for a line about it, and that for its settings."""
    row = st.container(horizontal=True, vertical_alignment="center", key="verdict")
    return row.container(horizontal=True, vertical_alignment="center"), row


def verdict(view: View, warnings: Iterable[TextWarning]) -> None:
    """What went wrong takes the caption's line, so that the tabs below keep their place."""
    if faults := describe_warnings(warnings):
        st.warning(literal(" ".join(faults)))
        return
    legend = tr("**Click a token** to see why. Bars: its probability, orange under half.")
    st.caption(f"{legend} {literal(tr(view.model.info.summary))}")


def beam_settings(view: View) -> None:
    widgets.slider(tr("Beam"), "beam", 1, MAX_APP_BEAM, view.model.default_search.beam, width=320)
    st.caption(tr("How many beginnings the search keeps. 1 is greedy; the paper keeps 4."))
    widgets.slider(tr("Length penalty α"), "alpha", 0.0, MAX_ALPHA, LENGTH_PENALTY, step=0.1, width=320)
    st.caption(tr("Higher favours longer outputs; the paper uses 0.6."))


def link_to_attention() -> None:
    page_link("attention", tr("Next, look inside: every head that read this sentence"))


def click_forces(name: str, start: Callable[[dict[str, Any]], list[int] | None]) -> dict[str, Any]:
    """Keywords for a chart in which a click on a point makes the output begin with `start(point)`."""
    # A new key clears the last click, so that the same point can be chosen again.
    key = f"{name}-{st.session_state.setdefault('forced', 0)}"

    def force() -> None:
        points = st.session_state[key].selection.points
        if points and (ids := start(points[0])):
            url.write(prefix=spell_prefix(ids), target=None)
        st.session_state["forced"] += 1

    return {"key": key, "on_select": force, "selection_mode": "points"}


def _width(text: str) -> int:
    """In letters, of which a Chinese character takes two."""
    return sum(2 if character >= "\u2e80" else 1 for character in text)
