"""Streamlit's controls, each keeping its value in the URL parameter `name`.

`options` is a sequence of values, or a mapping from value to label. Other keywords go to Streamlit.
`resets` names parameters that stop making sense when this one changes.
"""

from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Any, TypeVar

import streamlit as st

from transformer_viz.app import url
from transformer_viz.app.url import Number
from transformer_viz.core.errors import InputError
from transformer_viz.core.language import marked, tr

T = TypeVar("T")

LINE_BREAK = "↵"  # how a one-line box shows one
MAX_TYPED_BYTES = 8000  # in the address each may take three, and the server refuses a request past 64 kB
_CUT_AT = 100_000  # characters, by frame.js


def tabs(options: Mapping[T, str], name: str = "tab") -> T:
    """Draw a row of tabs and give the open one's value. The page then draws that tab alone, below."""
    current, key = url.choice(name, options), f"tabs-{name}"
    values = {label: value for value, label in options.items()}
    st.session_state[key] = options[current]
    st.tabs(
        list(values),
        default=options[current],
        key=key,
        on_change=lambda: url.write(**{name: values.get(st.session_state[key])}),
    )
    return current


def select(label: str, name: str, options: Collection[T], default: T | None = None, **extra: Any) -> T:
    value = url.choice(name, options, default)
    return _bound(st.selectbox, label, name, value, **_labelled(options) | extra)


def segmented(label: str, name: str, options: Collection[T], default: T | None = None, **extra: Any) -> T:
    value = url.choice(name, options, default)
    return _bound(st.segmented_control, label, name, value, required=True, **_labelled(options) | extra)


def select_slider(label: str, name: str, options: Collection[T], default: T | None = None, **extra: Any) -> T:
    value = url.choice(name, options, default)
    if len(options) == 1:  # Streamlit cannot draw a slider with one stop
        return value
    return _bound(st.select_slider, label, name, value, **_labelled(options) | extra)


def multiselect(
    label: str, name: str, options: Collection[T], default: Collection[T] = (), **extra: Any
) -> list[T]:
    values = url.choices(name, options, default)[: extra.get("max_selections")]
    return _bound(st.multiselect, label, name, values, **_labelled(options) | extra)


def slider(label: str, name: str, low: Number, high: Number, default: Number, **extra: Any) -> Number:
    if low == high:
        return low
    value = url.number(name, low, high, default)
    return _bound(st.slider, label, name, value, min_value=low, max_value=high, **extra)


def number_input(label: str, name: str, low: Number, high: Number, default: Number, **extra: Any) -> Number:
    value = url.number(name, low, high, default)
    return _bound(st.number_input, label, name, value, min_value=low, max_value=high, **extra)


def toggle(label: str, name: str, default: bool = False, **extra: Any) -> bool:
    return _bound(st.toggle, label, name, url.flag(name, default), **extra)


def text_input(label: str, name: str, default: str = "", resets: Sequence[str] = (), **extra: Any) -> str:
    """Text that is too long for the address stays in the box, and raises. Spaces alone reset nothing."""
    text, key = url.text(name, default), f"url-{name}"
    shown = text.replace("\n", LINE_BREAK)

    def disagrees(typed: str) -> bool:
        return typed != shown and _for_the_address(typed) != text

    def store() -> None:
        new = _for_the_address(st.session_state[key])
        outdated = resets if new.split() != url.text(name, default).split() else ()
        url.write(**dict.fromkeys(outdated) | {name: new})

    if disagrees(st.session_state.get(key, shown)):  # setting it on every run would undo what is being typed
        st.session_state[key] = shown
    typed = st.text_input(label, shown, key=key, on_change=store, **extra)
    if disagrees(typed):  # a restarted server gets the box's text, but knows no callback for it yet
        store()
        st.rerun()
    if (size := len(typed.encode())) > MAX_TYPED_BYTES:
        refusal = (
            marked("The text takes at least {size:,} bytes; the limit is {limit:,}. Shorten it.")
            if size >= _CUT_AT
            else marked("The text takes {size:,} bytes; the limit is {limit:,}. Shorten it.")
        )
        raise InputError(tr(refusal, size=size, limit=MAX_TYPED_BYTES))
    return text


def _for_the_address(typed: str) -> str:
    return typed.replace(LINE_BREAK, "\n") if len(typed.encode()) <= MAX_TYPED_BYTES else ""


def restored(
    widget: Callable[..., Any], label: str, key: str, value: T, store: Callable[[], None], **extra: Any
) -> None:
    """Draw a control that shows `value`, and calls `store` when the visitor changes it.

    A restarted server gets the visitor's choice with its first run, but knows no callback for it yet.
    """
    if st.session_state.get("runs") != 1:
        st.session_state[key] = value
        widget(label, key=key, on_change=store, **extra)
        return
    start = {"index": extra["options"].index(value)} if widget == st.selectbox else {}
    start = start or {"default" if widget in (st.segmented_control, st.multiselect) else "value": value}
    if widget(label, key=key, on_change=store, **start, **extra) != value:
        store()
        st.rerun()


def _bound(
    widget: Callable[..., Any], label: str, name: str, value: T, resets: Sequence[str] = (), **extra: Any
) -> T:
    restored(widget, label, f"url-{name}", value, lambda: _store(name, resets), **extra)
    return value


def _store(name: str, resets: Sequence[str]) -> None:
    url.write(**dict.fromkeys(resets) | {name: st.session_state[f"url-{name}"]})


def _labelled(options: Collection[T]) -> dict[str, Any]:
    labels = options if isinstance(options, Mapping) else {}
    return {"options": list(options), "format_func": lambda value: str(labels.get(value, value))}
