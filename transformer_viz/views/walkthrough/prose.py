"""Sentences as lists of parts, so that the browser can set off tokens and numbers and parse nothing."""

from dataclasses import dataclass, field
from string import Formatter

from transformer_viz.core.wording import percent

Prose = list[tuple[str, str]]  # each part's style ("plain", "token" or "number") and its text
_LONGEST_TOKEN = 24  # characters


class Token(str):
    """Text that is the visitor's or the model's."""


@dataclass(frozen=True)
class Telling:
    """What a step says. `link` is the page that goes deeper, and `parameters` say where on it."""

    title: str
    prose: Prose
    link: str
    parameters: dict[str, object] = field(default_factory=dict)


def say(*sentences: str, **values: object) -> Prose:
    """Translated `sentences`, one after the other, with `values` in their {fields}."""
    parts: Prose = []
    for sentence in filter(None, sentences):
        if parts and not parts[-1][1].endswith("。"):
            parts.append(("plain", " "))
        for plain, name, _, _ in Formatter().parse(sentence):
            parts.append(("plain", plain))
            if name:
                parts.append(_styled(values[name]))
    return parts


def share(part: float, digits: int = 0) -> str:
    """As a percentage. What is short of the whole is never called 100%, as what is above 0 is never 0%."""
    most = 1 - 10.0 ** -(digits + 2)
    return f">{most:.{digits}%}" if most < part < 1 else percent(part, digits)


def _styled(value: object) -> tuple[str, str]:
    if isinstance(value, Token):
        return "token", value if len(value) <= _LONGEST_TOKEN else f"{value[:_LONGEST_TOKEN]}…"
    return "number", f"{value:,}" if isinstance(value, int) else str(value)
