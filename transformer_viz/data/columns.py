"""Which of a table's columns hold the source and the target."""

import re
from collections import Counter
from collections.abc import Sequence

from transformer_viz.core.errors import InputError
from transformer_viz.core.language import tr
from transformer_viz.core.settings import DataConfig
from transformer_viz.data.languages import LANGUAGES

_SIDES = {
    "source": ("src", "input", "original"),
    "target": ("tgt", "trg", "output", "translation", "translated", "reference"),
}
_MEANINGS = {name: meaning for meaning, names in (LANGUAGES | _SIDES).items() for name in (meaning, *names)}
_FILLERS = {"text", "sentence", "sentences", "words", "phrase"}
_LOCALE = re.compile(r"\b([a-z]{2,3})(?:[-_](?:hans|hant|latn|cyrl|[a-z]{2}|\d{3}))+(?![a-z\d])")
_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])")  # as in sourceText
_TITLE_ROWS = 6  # a header may have this many rows above it
_COMPARED_ROWS = 50


class UnclearColumns(InputError):
    """`problem` leaves out the advice, for callers whose users have no `columns` setting."""

    def __init__(self, problem: str) -> None:
        super().__init__(problem)
        self.problem = problem

    def __str__(self) -> str:
        return f"{self.problem} Name or number the source and the target column, as in columns=2,3."


def find_header(rows: Sequence[Sequence[str]], config: DataConfig) -> int | None:
    """Which of a table's first rows is its header, if any."""
    label_columns = _label_columns(rows, config)
    found, widest = None, 0
    for place, cells in enumerate(rows[: _TITLE_ROWS + 1]):
        filled = sum(bool(cell.strip()) for cell in cells)
        names = [
            "" if at in label_columns and not _is_given(cell, config) else cell
            for at, cell in enumerate(cells)
        ]
        repeats = found is not None and cells == rows[found]
        if not repeats and _is_header(names, config, under_data=widest >= filled):
            found = place
        widest = max(widest, filled)
    return found


def _label_columns(rows: Sequence[Sequence[str]], config: DataConfig) -> set[int]:
    """Where most rows of a wide table name a language, as in "English,German,A dog.,Ein Hund."."""
    distinct = {tuple(cells) for cells in rows[:_COMPARED_ROWS] if len(cells) > 2}
    named = Counter(place for cells in distinct for place in _labels(cells, config).values())
    return {place for place, count in named.items() if count > max(1, len(distinct) / 2)}


def _is_given(cell: str, config: DataConfig) -> bool:
    return _plain(cell) in map(_plain, config.columns)


def _is_header(cells: Sequence[str], config: DataConfig, under_data: bool) -> bool:
    """Whether the row holds the names that the user gave, or two well-known ones.

    Under rows that could be data it must be plainly one, since "it" and "es" are also a pair of words.
    """
    given = {_plain(column) for column in config.columns if not column.isdecimal()}
    found = given & set(map(_plain, cells))
    if found and (found == given or not under_data):
        return True
    labels, asked_for = _labels(cells, config), set(map(_plain, config.languages))
    if under_data and not labels.keys() <= asked_for:
        return sum(len(cells[place].strip()) > 3 for place in labels.values()) > 1
    return len(labels) > 1


def is_name(cell: str, config: DataConfig) -> bool:
    """Whether the cell alone looks like a column's name."""
    return _plain(cell) in _FILLERS or bool(_labels([cell], config))


def choose_columns(header: Sequence[str], width: int, config: DataConfig, where: str) -> tuple[int, int]:
    """Zero-based. `header` is empty for a table without one."""
    if config.columns:
        source, target = (_find(column, header, width, where) for column in config.columns)
        return source, target
    labels = _labels(header, config)
    if len(labels) < 2 and (not header or width == 2):
        return 0, 1

    sources, targets = (_plain(config.source_language), "source"), (_plain(config.target_language), "target")
    languages = [label for label in labels if label not in _SIDES]
    for candidates in (*zip(sources, targets, strict=True), languages, list(labels)):
        if len(candidates) == 2 and all(label in labels for label in candidates):
            first, second = candidates
            swapped = first in targets or second in sources
            return (labels[second], labels[first]) if swapped else (labels[first], labels[second])
    raise UnclearColumns(
        tr("{where}: it is unclear which two of {header} to read.", where=where, header=", ".join(header))
    )


def column_languages(header: Sequence[str], config: DataConfig, where: str) -> tuple[str, str] | None:
    """The languages that head the source and the target column, if both do."""
    languages = {place: label for label, place in _labels(header, config).items() if label not in _SIDES}
    if len(languages) < 2:
        return None
    source, target = choose_columns(header, len(header), config, where)
    return (languages[source], languages[target]) if {source, target} <= languages.keys() else None


def _find(column: str, header: Sequence[str], width: int, where: str) -> int:
    names = [_plain(cell) for cell in header]
    if _plain(column) in names and not column.isdecimal():
        return names.index(_plain(column))
    if column.isdecimal() and 1 <= int(column) <= width:
        return int(column) - 1
    known = tr("named {names}", names=", ".join(header)) if header else tr("and no header with that name")
    raise InputError(
        tr(
            "{where}: there is no column {column!r}. The table has {width} columns, {known}.",
            where=where,
            column=column,
            width=width,
            known=known,
        )
    )


def _labels(cells: Sequence[str], config: DataConfig) -> dict[str, int]:
    """The place of each cell that names a language or a side: "DE", "en-US", "English sentence", "src"."""
    meanings = {
        _plain(code): _plain(code) for code in (config.source_language, config.target_language) if code
    }
    meanings |= _MEANINGS
    # In a wider table, "source language" heads a column of codes.
    fillers = _FILLERS | {"language"} if len(cells) == 2 else _FILLERS
    names = [_plain(_HUMP.sub("_", cell)) for cell in cells]
    without_regions = [_LOCALE.sub(r"\1", name) for name in names]
    labels: dict[str, int] = {}
    for place, name in (*enumerate(names), *enumerate(without_regions)):  # "en" wins over "en_id"
        words = [name] if name in meanings else [w for w in re.split(r"[\s_()-]+", name) if w]
        words = [word for word in words if word not in fillers]
        if words and all(word in meanings for word in words) and place not in labels.values():
            labels.setdefault(meanings[words[0]], place)
    unnamed = [place for place, name in enumerate(names) if name in _FILLERS]
    if unnamed and list(labels) == ["target"]:  # "Sentence" is the source only beside "Translation"
        labels["source"] = unnamed[0]
    return dict(sorted(labels.items(), key=lambda label: label[1]))


def _plain(name: str) -> str:
    return name.strip().casefold()
