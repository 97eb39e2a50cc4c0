"""Which of a table's columns hold the source and the target."""

import re
from collections.abc import Mapping, Sequence

from transformer_viz.core.errors import InputError
from transformer_viz.core.language import tr
from transformer_viz.core.settings import DataConfig
from transformer_viz.data.headers import SENTENCE_END, SIDES, UnclearColumns, meanings, mostly, plain

Places = tuple[int, int]  # of the source and the target, from 0

_ID = re.compile(r"(?=.*[\d_.])[\w#:/.-]*\w|[-+][\d.]+", re.ASCII)  # 17, s17, 0.9, menu.open
_ADDRESS = re.compile(r"(?:[a-z]+://|www\.)\S+|CC-BY.*", re.IGNORECASE)  # or ManyThings' credit


def choose_columns(header: Sequence[str], width: int, config: DataConfig, where: str) -> Places:
    """`header` is empty for a table without one."""
    if config.columns:
        source, target = (_find(column, header, width, where) for column in config.columns)
        return source, target
    if not header:
        return 0, 1
    names, asked = meanings(header, config), [plain(code) for code in config.languages]

    def two_of(wanted: set[str]) -> list[Places]:
        places = [place for place, name in enumerate(names) if name and name in wanted]
        return [(places[0], places[1])] if len(places) == len({names[at] for at in places}) == 2 else []

    choices = (
        [(0, 1)]
        if width == 2
        else two_of(set(asked)) or two_of(set(SIDES)) + two_of(set(names) - set(SIDES)) or two_of(set(names))
    )
    if len(choices) != 1:
        raise _unclear(where, header)
    first, second = choices[0]
    sources, targets = {asked[0], "source"} - {""}, {asked[1], "target"} - {""}
    swapped = names[first] in targets or names[second] in sources
    return (second, first) if swapped and names[first] != names[second] else (first, second)


def require_sentences(columns: Mapping[int, Sequence[str]], places: Places, wide: bool, where: str) -> None:
    """Refuse a choice that the first cells speak against: `places` must hold text, and no other column."""
    contents = {place: _other_than_text(cells, wide) for place, cells in columns.items()}
    on_symbols = all(mostly(map(_ID.fullmatch, columns[place])) for place in places)  # as in 123 to 321
    for place in places:
        if contents[place] and not on_symbols:
            raise UnclearColumns(
                tr(
                    "{where}: column {place} holds {content}, not sentences.",
                    where=where,
                    place=place + 1,
                    content=contents[place],
                )
            )
    if any(cells and not contents[place] for place, cells in columns.items() if place not in places):
        raise _unclear(where, [f"“{cells[0][:30]}”" for cells in columns.values() if cells])


def _other_than_text(cells: Sequence[str], wide: bool) -> str:
    """Plain words may be a word list, so labels are known by recurring."""
    if mostly(map(_ADDRESS.fullmatch, cells)):
        return tr("web addresses")
    if mostly(map(_ID.fullmatch, cells)):
        return tr("numbers or ids")
    recurring = 10 * len(set(cells)) <= len(cells) and not mostly(map(SENTENCE_END.search, cells))
    if wide and cells and (recurring or mostly(meanings(cells, DataConfig()))):
        return tr("labels such as “{label}”", label=cells[0][:40])
    return ""


def _unclear(where: str, names: Sequence[str]) -> UnclearColumns:
    return UnclearColumns(
        tr("{where}: it is unclear which two of {header} to read.", where=where, header=_listed(names))
    )


def _find(column: str, header: Sequence[str], width: int, where: str) -> int:
    names = [plain(cell) for cell in header]
    if plain(column) in names and not column.isdecimal():
        return names.index(plain(column))
    if column.isdecimal() and 1 <= int(column) <= width:
        return int(column) - 1
    known = tr("named {names}", names=_listed(header)) if header else tr("and no header with that name")
    raise InputError(
        tr(
            "{where}: there is no column {column!r}. The table has {width} columns, {known}.",
            where=where,
            column=column,
            width=width,
            known=known,
        )
    )


def _listed(names: Sequence[str]) -> str:
    listed = ", ".join(names)
    return listed if len(listed) <= 300 else f"{listed[:300]}…"
