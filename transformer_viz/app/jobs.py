"""All of the app's model work goes through here, so that visitors take turns and nobody waits in vain."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import streamlit as st

from transformer_viz.core.pauses import between_passes

_turn = threading.RLock()


@contextmanager
def turn() -> Iterator[None]:
    """For model work of up to a few seconds. It ends between two passes if its visitor has moved on.

    Never call a cached function inside it: whoever is computing that result may be awaiting a turn.
    """
    with _turn:
        token = between_passes.set(_stop_if_stale)
        try:
            yield
        finally:
            between_passes.reset(token)


@contextmanager
def long_job(label: str) -> Iterator[Callable[[int, int], None]]:
    """For longer work. Gives `progress(done, total)`, which moves a bar that is gone afterwards."""
    bar = st.progress(0.0, label)

    def progress(done: int, total: int) -> None:
        bar.progress(min(1.0, done / max(total, 1)), label)

    with turn():
        yield progress
    bar.empty()


def _stop_if_stale() -> None:
    """Streamlit checks whenever the session state is read."""
    st.session_state.get("anything")
