"""Which of a table's columns hold the source and the target."""

import re
from collections.abc import Sequence

from transformer_viz.config import DataConfig
from transformer_viz.data.languages import LANGUAGES
from transformer_viz.errors import InputError

HOW_TO_CHOOSE = "Name or number the source and the target column, as in columns=2,3."
_SIDES = {
    "source": ("src", "input", "original"),
    "target": ("tgt", "trg", "output", "translation", "reference"),
}
_MEANINGS = {name: meaning for meaning, names in (LANGUAGES | _SIDES).items() for name in (meaning, *names)}
_FILLERS = {"text", "sentence", "sentences", "words", "phrase"}


def is_header(cells: Sequence[str], config: DataConfig) -> bool:
    """Whether the row holds the names that the user gave, or two well-known ones."""
    given = {_plain(column) for column in config.columns if not column.isdecimal()}
    return bool(given & set(map(_plain, cells))) or len(_labels(cells, config)) > 1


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
    raise InputError(f"{where}: it is unclear which two of {', '.join(header)} to read. {HOW_TO_CHOOSE}")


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
    known = f"named {', '.join(header)}" if header else "and no header with that name"
    raise InputError(f"{where}: there is no column {column!r}. The table has {width} columns, {known}.")


def _labels(cells: Sequence[str], config: DataConfig) -> dict[str, int]:
    """The place of each cell that names a language or a side: "DE", "English sentence", "source_text"."""
    meanings = {
        _plain(code): _plain(code) for code in (config.source_language, config.target_language) if code
    }
    meanings |= _MEANINGS
    labels: dict[str, int] = {}
    for place, cell in enumerate(map(_plain, cells)):
        words = (
            [cell]
            if cell in meanings
            else [w for w in re.split(r"[\s_()]+", cell) if w and w not in _FILLERS]
        )
        if words and all(word in meanings for word in words):
            labels.setdefault(meanings[words[0]], place)
    return labels


def _plain(name: str) -> str:
    return name.strip().casefold()
