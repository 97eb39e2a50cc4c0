"""Results shared by all visitors, in caches bounded by bytes. Callers must not change what they get."""

import sys
import threading
import weakref
from collections.abc import Callable, Hashable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any, ParamSpec, TypeVar

import cachetools
import numpy as np
import streamlit as st
from torch import Tensor

from transformer_viz.core.edits import Edit
from transformer_viz.core.trace import Trace
from transformer_viz.generate.beam_search import BEAM, LENGTH_PENALTY, Branch
from transformer_viz.generate.translator import Translation, Translator

P = ParamSpec("P")
T = TypeVar("T")

_turn = threading.RLock()


def cached(megabytes: int, at_least: int = 1) -> Callable[[Callable[P, T]], Callable[P, T]]:
    """Remember a function's latest results. Its arguments are hashable values, models or traces.

    Use it in a module: a page's own functions are defined anew on every run. Visitors who ask for the
    same result wait for one computation. There is room for `at_least` results, however large.
    """
    budget = megabytes * 2**20
    largest = budget // at_least
    store: Any = cachetools.LRUCache(budget, getsizeof=lambda value: min(largest, 1024 + size_of(value)))
    return cachetools.cached(store, key=_key, condition=threading.Condition())


def _key(*arguments: object, **keywords: object) -> Hashable:
    def light(value: object) -> Hashable:
        if isinstance(value, Translator | Trace):
            return weakref.ref(value)  # a key must not keep alive what another cache has dropped
        return tuple(value.ids) if isinstance(value, Translation) else value

    return tuple(map(light, arguments)), tuple((name, light(value)) for name, value in keywords.items())


@cached(megabytes=16)
def translate(
    model: Translator,
    text: str,
    edits: tuple[Edit, ...] = (),
    beam: int = BEAM,
    alpha: float = LENGTH_PENALTY,
    prefix: tuple[int, ...] = (),
) -> Translation:
    with st.spinner("Translating…"), model_turn():
        return model.translate(text, beam, edits, length_penalty=alpha, prefix=prefix, on_step=stop_if_stale)


@cached(megabytes=16)
def search_steps(
    model: Translator, text: str, edits: tuple[Edit, ...], beam: int, alpha: float, prefix: tuple[int, ...]
) -> list[list[Branch]]:
    """The branches that `translate` weighed at each step."""
    steps: list[list[Branch]] = []
    with model_turn():
        model.translate(text, beam, edits, length_penalty=alpha, prefix=prefix, on_step=steps.append)
    return steps


@cached(megabytes=160)
def trace(
    model: Translator, text: str, target: str | Translation | None = None, edits: tuple[Edit, ...] = ()
) -> Trace:
    """One probed pass over `target`, by default the model's own translation."""
    if target is None:
        target = translate(model, text, edits)
    with model_turn():
        return model.trace(text, target, edits=edits)


@contextmanager
def model_turn() -> Iterator[None]:
    """Visitors take turns at short model calls, which are mostly Python: side by side, all finish later.

    Never call `translate` or `trace` inside it: whoever is computing that result may be awaiting a turn.
    """
    with _turn:
        stop_if_stale()
        yield


def stop_if_stale(_: list[Branch] | None = None) -> None:
    """End this run if its visitor has typed on. Streamlit checks whenever the session state is read."""
    st.session_state.get("anything")


def size_of(value: object) -> int:
    """Roughly the bytes that `value` keeps alive."""
    if isinstance(value, Translator):
        return 4 * value.info.parameters
    if isinstance(value, Trace):  # twice the weights: `attention` stacks a copy when first read
        return sum(t.nbytes * (1 + site.endswith(".weights")) for site, t in value.sites.items())
    if isinstance(value, Tensor | np.ndarray):
        return value.nbytes
    if isinstance(value, Mapping):
        return size_of(list(value.items()))
    if isinstance(value, list | tuple | set | frozenset):
        return sys.getsizeof(value) + sum(map(size_of, value))
    if hasattr(value, "__dataclass_fields__"):
        return size_of(list(vars(value).values()))
    return sys.getsizeof(value)  # a DataFrame reports its contents here
