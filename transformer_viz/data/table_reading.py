"""What was read from a table, and the words for it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from transformer_viz.core.language import marked, tr, trn

_QUOTED_CHARACTERS = 60
_SIDES = marked("source in column {column}"), marked("target in column {column}")
_OF_PAIRS = marked("Read {name}: {columns}. First pair: {first}. Skipped: {skipped}.")
_OF_SENTENCES = marked("Read {name}: {columns}. First sentence: {first}. Skipped: {skipped}.")


@dataclass(frozen=True)
class Reading:
    columns: Sequence[str]  # the source's and the target's, such as "2 (en)"; one for sentences alone
    first: Sequence[str]  # the first pair or sentence; empty if there is none
    skipped: Mapping[str, int] = field(default_factory=dict)  # by kind, such as "blank row"
    notes: Sequence[str] = ()  # whatever else was decided, such as the sheet


def describe(name: str, reading: Reading) -> str:
    """One line of plain text, which holds the user's own."""
    columns = zip(_SIDES, reading.columns, strict=False)
    parts = [tr(side, column=_printable(column)) for side, column in columns]
    first = " → ".join(f"“{_printable(text)}”" for text in reading.first) or tr("none")
    skipped = [_counted(count, kind) for kind, count in reading.skipped.items() if count]
    return tr(
        _OF_PAIRS if len(reading.columns) == 2 else _OF_SENTENCES,
        name=name,
        columns=", ".join([*parts, *map(_printable, reading.notes)]) or tr("nothing"),
        first=first,
        skipped=", ".join(skipped) or tr("no rows"),
    )


def _counted(count: int, kind: str) -> str:
    return {
        "blank row": trn("{count:,} blank row", "{count:,} blank rows", count),
        "title row": trn("{count:,} title row", "{count:,} title rows", count),
        "header row": trn("{count:,} header row", "{count:,} header rows", count),
        "row with an empty side": trn(
            "{count:,} row with an empty side", "{count:,} rows with an empty side", count
        ),
    }[kind]


def _printable(text: str) -> str:
    shown = "".join(letter if letter.isprintable() else " " for letter in text.strip())
    return shown if len(shown) <= _QUOTED_CHARACTERS else shown[:_QUOTED_CHARACTERS] + "…"
