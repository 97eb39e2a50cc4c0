"""A model's outputs and traces, computed in turn and remembered."""

import streamlit as st

from transformer_viz.app.cache import cached
from transformer_viz.app.jobs import turn
from transformer_viz.core.edits import Edit
from transformer_viz.core.language import tr
from transformer_viz.core.trace import Trace
from transformer_viz.generate.beam_search import Branch
from transformer_viz.generate.model import Model, Target
from transformer_viz.generate.search import Output, Search


@cached(megabytes=16)
def predict(model: Model, text: str, search: Search, edits: tuple[Edit, ...] = ()) -> Output:
    with st.spinner(tr("Running the model…")), turn():
        return model.predict(text, search, edits)


@cached(megabytes=16)
def search_steps(model: Model, text: str, search: Search, edits: tuple[Edit, ...] = ()) -> list[list[Branch]]:
    """The branches that `predict` weighed at each step."""
    steps: list[list[Branch]] = []
    with turn():
        model.predict(text, search, edits, steps.append)
    return steps


@cached(megabytes=160)
def trace(model: Model, text: str, target: Target, edits: tuple[Edit, ...] = ()) -> Trace:
    """One probed pass over `target`."""
    with turn():
        return model.trace(text, target, edits=edits)
