"""Whether a column holds sentences, judged by its cells."""

import re
from collections.abc import Sequence
from itertools import zip_longest

from transformer_viz.core.language import tr
from transformer_viz.data.columns import UnclearColumns

_ID = re.compile(r"[\w#:/.-]*\w", re.ASCII)
_ADDRESS = re.compile(r"(?:[a-z]+://|www\.)\S+", re.IGNORECASE)
_SENTENCE_END = re.compile(r"[.!?…。！？؟।]\W*$")
_LABEL_WORDS = 3


def require_sentences(rows: Sequence[Sequence[str]], places: Sequence[int], headed: bool, where: str) -> None:
    """Refuse to guess `places` when another column is likelier. A header gets the benefit of the doubt."""
    rows = rows if headed else rows[1:] or rows  # the first may be a header of unknown names
    columns = [[cell.strip() for cell in cells if cell.strip()] for cells in zip_longest(*rows, fillvalue="")]
    unread = [cells for place, cells in enumerate(columns) if place not in places]
    for place, cells in enumerate(columns):
        if place not in places or not cells:
            continue
        if _mostly([bool(_ADDRESS.fullmatch(cell)) for cell in cells]):
            content = tr("web addresses")
        elif not headed and holds_ids(cells):
            content = tr("numbers or ids")
        elif _holds_labels(cells, unread, columns, headed):
            content = tr("labels such as “{label}”", label=cells[0][:40])
        else:
            continue
        raise UnclearColumns(
            tr(
                "{where}: column {place} holds {content}, not sentences.",
                where=where,
                place=place + 1,
                content=content,
            )
        )


def holds_ids(cells: Sequence[str]) -> bool:
    """Whether a column holds the likes of 17, s17 or menu.open. Plain words may be a word list."""
    cells = [cell.strip() for cell in cells if cell.strip()]
    marked = [bool(re.search(r"[\d_.]", cell)) for cell in cells]
    return all(cell.isdecimal() or _ID.fullmatch(cell) for cell in cells) and _mostly(marked)


def _holds_labels(cells: list[str], unread: list[list[str]], columns: list[list[str]], headed: bool) -> bool:
    """Short names that recur far more than an unread column's text, or stand beside two columns of prose."""
    if _is_prose(cells):
        return False
    texts = [other for other in unread if not holds_ids(other)]
    recurring = any(len(set(other)) >= (10 if headed else 2) * len(set(cells)) for other in texts)
    spaced = _mostly([cell[0].lower() != cell[0].upper() for cell in cells])  # else words cannot be counted
    return recurring or (not headed and spaced and sum(map(_is_prose, columns)) > 1)


def _is_prose(cells: list[str]) -> bool:
    return _mostly([len(cell.split()) > _LABEL_WORDS or bool(_SENTENCE_END.search(cell)) for cell in cells])


def _mostly(flags: list[bool]) -> bool:
    return sum(flags) > len(flags) / 2
