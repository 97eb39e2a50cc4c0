"""The rows of a CSV or TSV file."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import islice, tee
from pathlib import Path

from transformer_viz.core.errors import InputError
from transformer_viz.core.language import tr
from transformer_viz.data.headers import mostly
from transformer_viz.data.text import file_lines

Row = tuple[int, list[str]]  # the line that it starts on, and its cells
SAMPLE_ROWS = 2000  # these decide the separator and the number of columns
# 我来。，Yes, I am coming.: one side has Chinese characters, and the other has none.
_WIDE_SEPARATOR = re.compile(r"[^\u4e00-\u9fff，；]+[，；].*|.*[，；][^\u4e00-\u9fff，；]+")
_QUOTED = re.compile(r'"(?:[^"]|"")*"')


def delimited_rows(path: Path, separator: str) -> Iterator[Row]:
    if separator == "\t" and not saved_with_quoting(path):
        yield from enumerate((line.split("\t") for line in file_lines(path)), 1)
        return
    reader, line = csv.reader(_ended_lines(path), delimiter=separator, skipinitialspace=True, strict=True), 1
    try:
        for cells in reader:
            yield line, cells
            line = reader.line_num + 1
    except csv.Error as error:
        raise InputError(
            tr(
                "{path}, line {line}: the quotation marks are not valid CSV ({error}). Put the whole "
                'cell in quotes, and write each " inside it as "".',
                path=path,
                line=line,
                error=error,
            )
        ) from error


def csv_separator(path: Path) -> str:
    """The one that gives the most rows of one width. In a tie, the one that is rarest in prose."""
    outside_quotes = _QUOTED.sub("", "\n".join(_sample(path))).split("\n")
    if mostly(_WIDE_SEPARATOR.fullmatch(line) for line in outside_quotes if line.strip()):
        raise InputError(
            tr(
                "{path}, line 1: the columns are parted by full-width marks (， or ；), which Chinese "
                "sentences hold too. Part them by tabs.",
                path=path,
            )
        )
    rows = {mark: usual_width(line.split(mark) for line in outside_quotes)[1] for mark in "\t;,"}
    return max(rows, key=rows.__getitem__) if any(rows.values()) else ","


def usual_width(rows: Iterable[Sequence[str]]) -> tuple[int, int]:
    """The commonest number of columns above one, and how many rows have it."""
    widths = Counter(len(cells) for cells in rows if len(cells) > 1)
    return widths.most_common(1)[0] if widths else (1, 0)


def saved_with_quoting(path: Path) -> bool:
    """Spreadsheets quote TSV as they do CSV. In corpora, quotation marks belong to the sentence."""
    status = path.stat()
    return _saved_with_quoting(path, (status.st_ino, status.st_size, status.st_mtime_ns))


@lru_cache(maxsize=64)  # the answer may take the whole file, and preparing reads a corpus several times
def _saved_with_quoting(path: Path, version: object) -> bool:
    """Every quotation mark must be valid CSV, and something must show that a program put them there."""
    width = usual_width(line.split("\t") for line in _sample(path))[0]
    proven, any_quoted, all_quoted = False, False, True
    list_marks = {",", ";"}  # Excel quotes exactly the cells that hold its locale's
    try:
        for number, (lines, cells) in enumerate(_as_if_quoted(path)):
            if proven and number > SAMPLE_ROWS:
                return True
            proven |= len(cells) == width and any(line.count("\t") + 1 != width for line in lines)
            for cell, quoted in cells:
                if '"' in cell and not quoted:
                    return False
                proven |= '"' in cell
                any_quoted |= quoted and len(cells) == width
                all_quoted &= quoted or not cell.strip()
                list_marks = {mark for mark in list_marks if (mark in cell) == quoted}
    except csv.Error:
        return False
    return proven or (any_quoted and (all_quoted or bool(list_marks)))


def _as_if_quoted(path: Path) -> Iterator[tuple[list[str], list[tuple[str, bool]]]]:
    """Each row's lines, and its cells with whether each stood in quotes."""
    parsed, raw = tee(_ended_lines(path))
    reader, read = csv.reader(parsed, delimiter="\t", strict=True), 0
    for cells in reader:
        lines, read = list(islice(raw, reader.line_num - read)), reader.line_num
        text, start, marked = "".join(lines), 0, []
        for cell in cells:
            quoted = text.startswith('"', start)
            marked.append((cell, quoted))
            start += len(cell) + 1 + (cell.count('"') + 2 if quoted else 0)
        yield lines, marked


def _ended_lines(path: Path) -> Iterator[str]:
    return (line.replace("\r", " ") + "\n" for line in file_lines(path))


def _sample(path: Path) -> list[str]:
    return list(islice(file_lines(path), SAMPLE_ROWS))
