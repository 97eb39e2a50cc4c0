"""Sentence pairs from TSV, CSV and JSON Lines."""

import csv
import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, dropwhile, islice
from pathlib import Path

from transformer_viz.config import DataConfig
from transformer_viz.data.columns import UnclearColumns, choose_columns, holds_ids, is_header, is_name
from transformer_viz.data.text import file_lines
from transformer_viz.errors import InputError

Row = tuple[int, list[str]]  # the line that it starts on, and its cells
_SAMPLE_LINES = 2000  # these decide the separator, the quoting and the number of columns
_TITLE_ROWS = 6  # a header may have this many rows above it
_QUOTED = re.compile(r'"(?:[^"]|"")*"')


def table_format(path: Path) -> str:
    name = path.name.lower().removesuffix(".gz").removesuffix(".zip")
    return {".csv": "csv", ".jsonl": "json", ".ndjson": "json", ".json": "json"}.get(Path(name).suffix, "tsv")


def read_table(path: Path, config: DataConfig) -> Iterator[tuple[str, str]]:
    """Title rows, the header, blank rows and other columns are left out. A missing cell is empty."""
    if table_format(path) == "json":
        return _read_records(path, config)
    return _read_rows(_filled_rows(path), path, config)


def read_header(path: Path, config: DataConfig) -> list[str]:
    """The columns' names; none for a table without a header."""
    if table_format(path) == "json":
        return next((list(record) for _, record in _records(path)), [])
    sample = list(islice(dropwhile(_is_title, _filled_rows(path)), _TITLE_ROWS + 1))
    place = _header_place(sample, config)
    return [] if place is None else sample[place][1]


def read_single_column(path: Path, config: DataConfig) -> list[str] | None:
    """The sentences of a table that has one column, without its header. None for any other table."""
    if table_format(path) == "json":
        return None
    rows = list(_filled_rows(path))
    if all(map(_is_title, rows)):
        sentences = [cells[0] for _, cells in rows]
    elif table_format(path) == "csv" and sum(len(cells) == 1 for _, cells in rows) > len(rows) / 2:
        lines = list(file_lines(path))  # typed by hand, with commas and no quotes
        sentences = [cells[0] if len(cells) == 1 else lines[line - 1] for line, cells in rows]
    else:
        return None
    return sentences[1:] if sentences and is_name(sentences[0], config) else sentences


def _filled_rows(path: Path) -> Iterator[Row]:
    return (row for row in _rows(path) if any(map(str.strip, row[1])))


def _header_place(sample: list[Row], config: DataConfig) -> int | None:
    found, widest = None, 0
    for place, (_, cells) in enumerate(sample[: _TITLE_ROWS + 1]):
        filled = sum(bool(cell.strip()) for cell in cells)
        if is_header(cells, config, under_data=widest >= filled):
            found = place
        widest = max(widest, filled)
    return found


def _read_rows(rows: Iterator[Row], path: Path, config: DataConfig) -> Iterator[tuple[str, str]]:
    sample = list(islice(rows, _SAMPLE_LINES))
    if not sample:
        return
    if all(map(_is_title, sample)):
        raise InputError(
            f"{path}, line {sample[0][0]}: only one column. Separate columns by tabs, or by commas or "
            "semicolons in a .csv file. For one file in each language, write SOURCE_FILE,TARGET_FILE."
        )
    sample = list(dropwhile(_is_title, sample))
    if (place := _header_place(sample, config)) is not None:
        (line, header), *sample = sample[place:]
        width = len(header)
    else:
        line, header, width = sample[0][0], [], _usual_width(cells for _, cells in sample)[0]
    source, target = choose_columns(header, width, config, f"{path}, line {line}")
    if not header and not config.columns and width > 2:
        _refuse_ids(sample, f"{path}, line {line}")

    for line, cells in chain(sample, rows):
        if any(map(str.strip, cells[width:])):
            raise InputError(
                f"{path}, line {line}: {len(cells)} columns, where the table has {width}. "
                "Remove the separator from the sentence or, in CSV, put the sentence in quotes."
            )
        cells += [""] * (width - len(cells))
        yield cells[source], cells[target]


def _is_title(row: Row) -> bool:
    return not any(map(str.strip, row[1][1:]))


def _refuse_ids(sample: list[Row], where: str) -> None:
    for place in (0, 1):
        if holds_ids([cells[place] for _, cells in sample[1:] or sample if len(cells) > place]):
            raise UnclearColumns(f"{where}: column {place + 1} holds numbers or ids, not sentences.")


def _usual_width(rows: Iterable[list[str]]) -> tuple[int, int]:
    """The commonest number of columns above one, and how many rows have it."""
    widths = Counter(len(cells) for cells in rows if len(cells) > 1)
    return widths.most_common(1)[0] if widths else (1, 0)


def _rows(path: Path) -> Iterator[Row]:
    rest = file_lines(path)
    sample = list(islice(rest, _SAMPLE_LINES))
    lines = chain(sample, rest)
    separator = _separator(sample) if table_format(path) == "csv" else "\t"
    if separator == "\t" and not _saved_with_quoting(sample):
        yield from enumerate((line.split("\t") for line in lines), 1)
        return
    ended = (line.replace("\r", " ") + "\n" for line in lines)
    reader, line = csv.reader(ended, delimiter=separator, skipinitialspace=True, strict=True), 1
    try:
        for cells in reader:
            yield line, cells
            line = reader.line_num + 1
    except csv.Error as error:
        raise InputError(
            f"{path}, line {line}: the quotation marks are not valid CSV ({error}). "
            'Put the whole cell in quotes, and write each " inside it as "".'
        ) from error


def _separator(sample: Sequence[str]) -> str:
    """The one that gives the most rows of one width. In a tie, the one that is rarest in prose."""
    outside_quotes = _QUOTED.sub("", "\n".join(sample)).split("\n")
    rows = {mark: _usual_width(line.split(mark) for line in outside_quotes)[1] for mark in "\t;,"}
    return max(rows, key=rows.__getitem__) if any(rows.values()) else ","


def _saved_with_quoting(sample: Sequence[str]) -> bool:
    """Spreadsheets quote TSV as they do CSV. In corpora, quotation marks belong to the sentence."""
    cells = [cell for line in sample for cell in line.split("\t") if cell.strip()]
    insides = [cell.removeprefix('"').removesuffix('"') for cell in cells]
    if any('"' in inside.replace('""', "") for inside in insides):
        return False
    quoted = [inside for cell, inside in zip(cells, insides, strict=True) if _QUOTED.fullmatch(cell)]
    return len(quoted) == len(cells) or any('""' in inside for inside in quoted)


def _read_records(path: Path, config: DataConfig) -> Iterator[tuple[str, str]]:
    keys: list[str] = []
    for where, record in _records(path):
        if not keys:
            names = list(record)
            keys = [names[place] for place in choose_columns(names, len(names), config, where)]
        source, target = (_text(record.get(key), f"{where}: {key}") for key in keys)
        yield source, target


def _records(path: Path) -> Iterator[tuple[str, dict[str, object]]]:
    for number, line in enumerate(file_lines(path), 1):
        if line.strip():
            where = f"{path}, line {number}"
            yield where, _record(line, where)


def _record(line: str, where: str) -> dict[str, object]:
    try:
        record = json.loads(line)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{where}: not JSON. Write one whole object on each line.") from error
    if isinstance(record, list):
        record = {str(number): value for number, value in enumerate(record, 1)}
    if isinstance(record, dict) and isinstance(record.get("translation"), dict):
        record = record["translation"]  # as Hugging Face's data sets have it
    if not isinstance(record, dict) or not record:
        raise InputError(f'{where}: expected an object such as {{"source": "…", "target": "…"}}.')
    return record


def _text(value: object, where: str) -> str:
    if value is None:
        return ""
    if not isinstance(value, str):
        raise InputError(f"{where} must be text in quotes, not {json.dumps(value):.40}.")
    if re.search(r"[\ud800-\udfff]", value):
        raise InputError(f"{where} holds half of a surrogate pair, which is not a character.")
    return value
