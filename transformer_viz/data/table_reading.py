"""What was read from a table, and the words for it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

_QUOTED_CHARACTERS = 60


@dataclass(frozen=True)
class Reading:
    columns: Sequence[str]  # the source's and the target's, such as "2 (en)"; one for sentences alone
    first: Sequence[str]  # the first pair or sentence; empty if there is none
    skipped: Mapping[str, int] = field(default_factory=dict)  # by kind, such as "blank row"
    notes: Sequence[str] = ()  # whatever else was decided, such as the sheet


def describe(name: str, reading: Reading) -> str:
    """One line of plain text, which holds the user's own."""
    columns = zip(("source", "target"), reading.columns, strict=False)
    parts = [f"{side} in column {_printable(column)}" for side, column in columns]
    first = " → ".join(f"“{_printable(text)}”" for text in reading.first) or "none"
    skipped = [_counted(count, kind) for kind, count in reading.skipped.items() if count]
    return (
        f"Read {name}: {', '.join([*parts, *map(_printable, reading.notes)]) or 'nothing'}. "
        f"First {'pair' if len(reading.columns) == 2 else 'sentence'}: {first}. "
        f"Skipped: {', '.join(skipped) or 'no rows'}."
    )


def _counted(count: int, kind: str) -> str:
    return f"1 {kind}" if count == 1 else f"{count:,} {kind.replace('row', 'rows')}"


def _printable(text: str) -> str:
    shown = "".join(letter if letter.isprintable() else " " for letter in text.strip())
    return shown if len(shown) <= _QUOTED_CHARACTERS else shown[:_QUOTED_CHARACTERS] + "…"
