"""Wording in the reader's language. The code holds the English, and gettext catalogues hold the rest."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from pathlib import Path
from typing import TypeVar

K = TypeVar("K")

LANGUAGES = {"en": "English", "zh": "中文"}
CATALOGUES = Path(__file__).parents[1] / "locale"

_spoken: ContextVar[str | None] = ContextVar("spoken", default=None)
_ask_reader: Callable[[], str] = lambda: "en"  # noqa: E731


def tr(message: str, /, **values: object) -> str:
    """`message` in the reader's language, with `values` in its {fields}."""
    translated = catalogue(current_language()).get(message, message)
    return translated.format(**values) if values else translated


def trn(one: str, many: str, count: int, /, **values: object) -> str:
    """The same for a message with a {count} field. Chinese has one form for all counts."""
    english = one if count == 1 else many
    return catalogue(current_language()).get(one, english).format(count=count, **values)


def marked(message: str) -> str:
    """Puts a constant into the catalogues. It stays English until it is shown through `tr`."""
    return message


def tr_labels(labels: Mapping[K, str]) -> dict[K, str]:
    return {key: tr(label) for key, label in labels.items()}


def current_language() -> str:
    return _spoken.get() or _ask_reader()


@contextmanager
def speaking(language: str) -> Iterator[None]:
    token = _spoken.set(language)
    try:
        yield
    finally:
        _spoken.reset(token)


def ask_reader_with(question: Callable[[], str]) -> None:
    """The app has a reader a thread, whose fragments and callbacks run outside any `speaking` of a page's."""
    global _ask_reader
    _ask_reader = question


@cache
def catalogue(language: str) -> dict[str, str]:
    if language == "en":
        return {}
    from babel.messages.pofile import read_po

    with (CATALOGUES / f"{language}.po").open("rb") as file:
        entries = {_first(entry.id): _first(entry.string or "") for entry in read_po(file) if entry.id}
    return {english: translated for english, translated in entries.items() if translated}


def _first(forms: str | tuple[str, ...] | list[str]) -> str:
    return forms if isinstance(forms, str) else forms[0]
