"""Typed values in the URL. It holds all of a page's state, so a link restores the view.

A missing or nonsensical value reads as the default.
"""

from collections.abc import Collection
from typing import TypeVar

import streamlit as st

T = TypeVar("T")
Number = TypeVar("Number", int, float)

FORK = ("fork", "answer", "rival")  # the choice in the output that Circuits explains
# Links between pages carry these. Any other name is a page's own.
SHARED = (
    *("lang", "model", "from", "to", "chat", "text", "sentence", "edits", "prefix", "target"),
    *("beam", "alpha", "new_tokens", "temperature", "top_k", "top_p", "seed"),
    *("text_b", *FORK),
)


def text(name: str, default: str = "") -> str:
    given = st.query_params.get(name)
    return _implied().get(name, default) if given is None else given


def choice(name: str, options: Collection[T], default: T | None = None) -> T:
    """One of `options`: by default, the first."""
    fallback = default if default is not None and default in options else next(iter(options))
    return {spell(option): option for option in options}.get(text(name), fallback)


def choices(name: str, options: Collection[T], default: Collection[T] = ()) -> list[T]:
    """Several of `options`, from `?name=a&name=b`. `?name=` is none of them."""
    given, known = st.query_params.get_all(name), {spell(option): option for option in options}
    chosen = [known[spelling] for spelling in dict.fromkeys(given) if spelling in known]
    return chosen if chosen or given == [""] else [option for option in default if option in options]


def number(name: str, low: Number, high: Number, default: Number) -> Number:
    """A number of the default's type, from `low` to `high`."""
    try:
        value = type(default)(text(name))
    except ValueError:
        return default
    return value if low <= value <= high else default


def flag(name: str, default: bool = False) -> bool:
    return choice(name, (False, True), default)


def write(**values: object) -> None:
    """Set values, or remove those that are None. Call it in a callback, or follow it with `st.rerun()`."""
    st.query_params.from_dict(_changed(list(st.query_params), values))


def shared(**changes: object) -> dict[str, list[str]]:
    """The parameters of a link that keeps the model, the sentence and the edits, but for `changes`."""
    return _changed([name for name in SHARED if name in st.query_params], changes)


def imply(**values: str) -> None:
    """Name what the page shows though its address does not say so. The next address and every link will."""
    st.session_state["implied"] = values


def spell(value: object) -> str:
    return str(int(value) if isinstance(value, bool) else value)


def _implied() -> dict[str, str]:
    return st.session_state.get("implied", {})


def _changed(kept: list[str], changes: dict[str, object]) -> dict[str, list[str]]:
    given = {name: st.query_params.get_all(name) for name in kept}
    values = {**_implied(), **given, **changes}
    return {name: _spell_all(value) for name, value in values.items() if value is not None}


def _spell_all(value: object) -> list[str]:
    if isinstance(value, list):
        return [spell(item) for item in value] or [""]
    return [spell(value)]
