"""Sentence pairs from a table: under its header, in two of its columns."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import chain, islice, takewhile
from pathlib import Path

from transformer_viz.core.errors import InputError
from transformer_viz.core.language import marked, tr
from transformer_viz.core.limits import MAX_COLUMNS
from transformer_viz.core.settings import DataConfig
from transformer_viz.data.allowance import Allowance, too_wide
from transformer_viz.data.columns import Places, choose_columns, require_sentences
from transformer_viz.data.delimited import (
    SAMPLE_ROWS,
    Row,
    csv_separator,
    delimited_rows,
    saved_with_quoting,
    usual_width,
)
from transformer_viz.data.formats import table_format
from transformer_viz.data.headers import SIDES, column, find_header, meanings, mostly
from transformer_viz.data.parquet import parquet_pairs
from transformer_viz.data.records import has_key, json_records, text_of
from transformer_viz.data.table_reading import Reading
from transformer_viz.data.text import file_lines
from transformer_viz.data.workbooks import sheet_rows

Pair = tuple[str, str]
_COUNTED_PAIRS = 100_000  # saying what was read must not take as long as reading a large corpus
_JUDGED_ROWS = 200  # these show whether a column holds text


class Table:
    """One pass over a file. What it has decided and skipped so far stands in its fields."""

    def __init__(self, path: Path, config: DataConfig, unpacked_bytes: int | None = None) -> None:
        self._path, self._config, self._format = path, config, table_format(path)
        self._allowance = Allowance(path, unpacked_bytes)
        self._line = (
            marked("{path}, row {line}") if self._format == "excel" else marked("{path}, line {line}")
        )
        self._start, self._width = str(path), 0  # where the table begins, and its number of columns
        self._places: tuple[int, ...] = ()
        self._rivals: dict[int, list[str]] = {}  # without a header, the first cells of the other columns
        self.header: list[str] = []
        self.skipped: Counter[str] = Counter()
        self.notes: list[str] = []

    def pairs(self) -> Iterator[Pair]:
        """Title rows, the header, blank rows and other columns are left out. A missing cell is empty."""
        if self._format == "parquet":
            pairs = parquet_pairs(self._path, self._allowance, self._choose_named)
        else:
            pairs = self._from_records() if self._format == "json" else self._from_rows(self._filled_rows())
        first = list(islice(pairs, _JUDGED_ROWS))
        if first and not self._config.columns and (self._width > 2 or not all(self._names())):
            source, target = self._places
            columns = {source: column(first, 0), target: column(first, 1)} | self._rivals
            require_sentences(columns, (source, target), self._width > 2, self._start)
        return chain(first, pairs)

    def single_column(self) -> list[str] | None:
        """The sentences of a table that has one column, without its header. None for any other table."""
        if self._format in ("json", "parquet"):
            return None
        filled = self._filled_rows()
        rows = list(islice(filled, SAMPLE_ROWS))
        if all(map(_is_title, rows)):
            sentences = [cells[0] for _, cells in chain(rows, filled)]
        elif self._format == "csv" and mostly(len(cells) == 1 for _, cells in rows):
            lines = list(file_lines(self._path))  # typed by hand, with commas and no quotes
            sentences = [cells[0] if len(cells) == 1 else lines[at - 1] for at, cells in chain(rows, filled)]
        else:
            return None
        self._places = (0,)
        if any(meanings(sentences[:1], self._config)):
            self.header, self.skipped["header row"] = [sentences.pop(0)], 1
        return sentences

    def languages(self) -> tuple[str, str] | None:
        """Those that head the source and the target column, if both do."""
        next(self.pairs(), None)
        source, target = self._names()
        return None if {source, target} & {"", *SIDES} or source == target else (source, target)

    def reading(self, first: Sequence[str]) -> Reading:
        names = [name.strip() for name in self.header]
        columns = [f"{at + 1} ({names[at]})" if names and names[at] else f"{at + 1}" for at in self._places]
        return Reading(columns, first, dict(self.skipped), tuple(self.notes))

    def _where(self, line: int) -> str:
        return tr(self._line, path=self._path, line=line)

    def _names(self) -> list[str]:
        names = meanings(self.header, self._config)
        return [names[place] for place in self._places] if names else ["", ""]

    def _filled_rows(self) -> Iterator[Row]:
        last = 0
        for line, cells in self._rows():
            if self._format == "excel":  # it leaves out the rows that are quite empty
                self.skipped["blank row"] += line - last - 1
                last = line
            if len(cells) > MAX_COLUMNS:
                if any(cells[MAX_COLUMNS:]):
                    raise too_wide(self._where(line))
                del cells[MAX_COLUMNS:]
            if any(map(str.strip, cells)):
                yield line, cells
            else:
                self.skipped["blank row"] += 1

    def _rows(self) -> Iterator[Row]:
        if self._format == "excel":
            return sheet_rows(self._path, self._allowance, self.notes)
        separator = csv_separator(self._path) if self._format == "csv" else "\t"
        if separator == "\t" and saved_with_quoting(self._path):
            self.notes.append(tr("without a spreadsheet's quotes around cells"))
        return delimited_rows(self._path, separator)

    def _from_rows(self, rows: Iterator[Row]) -> Iterator[Pair]:
        if not (sample := list(islice(rows, SAMPLE_ROWS))):
            return
        sample = self._below_the_header(sample)
        body = [cells for _, cells in sample]
        source, target = self._choose(len(self.header) or usual_width(body)[0])
        width = self._width
        if not self.header:
            self._rivals = {place: column(body[:_JUDGED_ROWS], place) for place in range(2, width)}

        for line, cells in chain(sample, rows):
            if any(map(str.strip, cells[width:])) and self._format != "excel":  # there, a note in the margin
                raise InputError(
                    tr(
                        "{where}: {count} columns, where the table has {width}. Remove the separator "
                        "from the sentence or, in CSV, put the sentence in quotes.",
                        where=self._where(line),
                        count=len(cells),
                        width=width,
                    )
                )
            cells += [""] * (width - len(cells))
            if cells == self.header:  # as in files that were joined
                self.skipped["header row"] += 1
            else:
                yield cells[source], cells[target]

    def _below_the_header(self, sample: list[Row]) -> list[Row]:
        titles = len(list(takewhile(_is_title, sample)))
        rows, place = sample[titles:], None
        if rows:
            cells = [cells for _, cells in rows]
            place = find_header(cells, self._config, lambda at: self._where(rows[at][0]))
        if place is None and mostly(map(_is_title, sample)):
            raise InputError(
                tr(
                    "{where}: only one column. Separate columns by tabs, or by commas or semicolons "
                    "in a .csv file. For one file in each language, write SOURCE_FILE,TARGET_FILE.",
                    where=", ".join([self._where(sample[0][0]), *self.notes]),
                )
            )
        self.skipped["title row"], self._start = titles + (place or 0), self._where(rows[place or 0][0])
        if place is None:
            return rows
        self.header, self.skipped["header row"] = rows[place][1], 1
        return rows[place + 1 :]

    def _from_records(self) -> Iterator[Pair]:
        source = target = ""
        for record in json_records(self._path, self._allowance):
            where, values = record
            if not values:
                self.skipped["blank row"] += 1
                continue
            if not self.header:
                self._start = where
                source, target = (self.header[place] for place in self._choose_named(list(values)))
            pair = text_of(record, source), text_of(record, target)
            if not any(pair) and not has_key(record, source) and not has_key(record, target):
                raise InputError(
                    tr(
                        "{where}: it has {names}, where the first record has {source} and "
                        "{target}. Give every record the same names.",
                        where=where,
                        names=", ".join(values)[:300],
                        source=source,
                        target=target,
                    )
                )
            yield pair

    def _choose_named(self, names: list[str]) -> Places:
        if len(names) > MAX_COLUMNS:
            raise too_wide(self._start)
        self.header = names
        return self._choose(len(names))

    def _choose(self, width: int) -> Places:
        places = choose_columns(self.header, width, self._config, self._start)
        self._width, self._places = width, places
        return places


def read_table(path: Path, config: DataConfig) -> Iterator[Pair]:
    return Table(path, config).pairs()


def preview(path: Path, config: DataConfig) -> Reading:
    """What `read_table` reads."""
    table = Table(path, config)
    pairs = list(islice(table.pairs(), _COUNTED_PAIRS))
    whole = [pair for pair in pairs if all(map(str.strip, pair))]
    table.skipped["row with an empty side"] = len(pairs) - len(whole)
    if len(pairs) == _COUNTED_PAIRS:
        table.notes.append(tr("rows counted up to pair {count:,}", count=len(pairs)))
    return table.reading(whole[0] if whole else ())


def _is_title(row: Row) -> bool:
    return not any(map(str.strip, row[1][1:]))
