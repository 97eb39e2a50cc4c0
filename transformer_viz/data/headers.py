"""What a column's name means, and which row holds the names."""

import re
from collections.abc import Callable, Iterable, Sequence
from functools import cache

from transformer_viz.core.errors import InputError
from transformer_viz.core.language import tr
from transformer_viz.core.settings import DataConfig
from transformer_viz.data.languages import LANGUAGES

Rows = Sequence[Sequence[str]]

SIDES = {
    "source": "src input original 原文 源文 原句 源语言",
    "target": "tgt trg output translation translated reference 译文 譯文 翻译 翻譯 参考译文 目标语言",
    "text": "sentence sentences words phrase 句子 文本",  # either side
}
SENTENCE_END = re.compile(r"[.!?…。！？؟।]\W{0,3}$")
_LOCALE = re.compile(r"\b([a-z]{2,3})(?:[-_](?!id\b)(?:hans|hant|latn|cyrl|[a-z]{2}|\d{3}))+(?![a-z\d])")
_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[语文])(?=原文|译文|翻译|句子|文本)")  # sourceText, 英文翻译
_SHORT_NAME = re.compile(r"[\w()-]+(?: [\w()-]+)?")
_SHORT_BYTES = 20
_LONGEST_NAME = 40
_TOP_ROWS = 7  # a header and the titles above it
_COMPARED_ROWS = 50
_ADVICE = "Name or number the source and the target column, as in columns=2,3."


class UnclearColumns(InputError):
    """`problem` leaves out the advice, for callers whose users have no `columns` setting."""

    def __init__(self, problem: str, advice: str = _ADVICE) -> None:
        super().__init__(f"{problem} {advice}")
        self.problem = problem


def find_header(rows: Rows, config: DataConfig, where: Callable[[int], str]) -> int | None:
    """The row that `columns` names, or else the first full one if it names its columns. A doubt raises."""
    given = {plain(column) for column in config.columns if not column.isdecimal()}
    top = rows[:_TOP_ROWS]
    widths = list(map(_width, top))
    names = [_names(cells, rows[at + 1 :][:_COMPARED_ROWS], config) for at, cells in enumerate(top)]
    for place, cells in enumerate(top):
        under_titles = widths[place] > max(widths[:place], default=0)
        asked_for = given and given <= set(map(plain, cells))
        if asked_for or (under_titles and len(set(names[place].values())) > 1):
            return place

    first = next((place for place, width in enumerate(widths) if width), 0)
    named = [_count_sure(each, config) for each in names]
    later = [place for place in range(first + 1, len(top)) if named[place] > 1]
    stands_out = _stands_out(rows[first], rows[first + 1 :][:_COMPARED_ROWS])
    if given & set(map(plain, rows[first])) or (named[first] and stands_out and not later):
        return first
    if config.columns or not (later or named[first] or stands_out):
        return None
    place = later[0] if later else first
    problem = (
        tr("{where}: “{cells}” looks like a header, but a full row stands above it.")
        if later
        else tr("{where}: “{cells}” looks like a header, but its names are not known.")
    )
    raise UnclearColumns(
        problem.format(where=where(place), cells=", ".join(rows[place])[:80]),
        "If it is one, give two of its names as columns=SOURCE,TARGET. If it is a pair, give columns=1,2.",
    )


def meanings(cells: Sequence[str], config: DataConfig) -> list[str]:
    """The language or side that each cell names, as "DE", "en-US", "English sentence" and "src" do, or ""."""
    known = {plain(code): plain(code) for code in config.languages if code} | _known_names()
    if len(cells) == 2:  # in a wider table, "source language" heads a column of codes
        known["language"] = "text"

    def meaning(cell: str) -> str:
        words = re.findall(r"[^\s_()（）-]+", _LOCALE.sub(r"\1", plain(_HUMP.sub("_", cell))))
        found = [known.get(word, "") for word in words]
        return known.get(plain(cell)) or (min(found, key="text".__eq__, default="") if all(found) else "")

    return [meaning(cell) if len(cell) <= _LONGEST_NAME else "" for cell in cells]


def plain(name: str) -> str:
    return name.strip().casefold()


def column(rows: Rows, place: int) -> list[str]:
    """Its filled cells."""
    return [cell for cells in rows if place < len(cells) and (cell := cells[place].strip())]


def mostly(flags: Iterable[object], share: float = 0.5) -> bool:
    counted = list(map(bool, flags))
    return sum(counted) > share * len(counted)


def _names(cells: Sequence[str], below: Rows, config: DataConfig) -> dict[str, str]:
    """By cell. Not in a column of such names, as under "English,German,A dog.,Ein Hund."."""
    others = [row for row in below if row != cells]
    return {
        cells[place]: name
        for place, name in enumerate(meanings(cells, config))
        if name and not (len(cells) > 2 and mostly(meanings(column(others, place), config)))
    }


def _width(cells: Sequence[str]) -> int:
    """Up to its last filled cell. A lone cell is a title, wherever it stands."""
    filled = [place for place, cell in enumerate(cells, 1) if cell.strip()]
    return filled[-1] if len(filled) > 1 else 0


def _count_sure(names: dict[str, str], config: DataConfig) -> int:
    """A word list holds "it" beside "es", and "German" beside "Deutsch"."""
    codes = ("en", *map(plain, config.languages))
    sure = [name for cell, name in names.items() if len(plain(cell).encode()) > 3 or plain(cell) in codes]
    return len(sure) if len(set(sure)) == len(sure) else 0


def _stands_out(cells: Sequence[str], below: Rows) -> bool:
    """Short names, above a column of sentences or of numbers."""
    names = {place: name for place, cell in enumerate(cells) if (name := cell.strip())}
    if any(len(name.encode()) > _SHORT_BYTES or not _SHORT_NAME.fullmatch(name) for name in names.values()):
        return False
    return len(below) > 1 and any(
        mostly((cell.isdecimal() or SENTENCE_END.search(cell) for cell in column(below, place)), 0.8)
        for place, name in names.items()
        if not name.isdecimal()
    )


@cache
def _known_names() -> dict[str, str]:
    from babel import Locale

    known = {name: side for side, names in SIDES.items() for name in (side, *names.split())}
    translated = [Locale.parse(reader).languages for reader in ("zh", "zh_Hant", "de", "fr", "es")]
    for code, own in LANGUAGES.items():
        names = [code, *own, *(plain(each[code]) for each in translated)]
        known |= dict.fromkeys([*names, *(re.sub("语$", "文", name) for name in names)], code)
    return known
