"""Visitors taking turns at the models."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

import streamlit as st

from transformer_viz.generate.beam_search import Branch

_turn = threading.RLock()


@contextmanager
def model_turn() -> Iterator[None]:
    """Visitors take turns at short model calls, which are mostly Python: side by side, all finish later.

    Never call a cached function inside it: whoever is computing that result may be awaiting a turn.
    """
    with _turn:
        stop_if_stale()
        yield


def stop_if_stale(_: list[Branch] | None = None) -> None:
    """End this run if its visitor has typed on. Streamlit checks whenever the session state is read."""
    st.session_state.get("anything")
