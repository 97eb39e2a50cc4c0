"""Sentence pairs from a table: under its header, in two of its columns."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import chain, islice, takewhile
from pathlib import Path

from transformer_viz.core.errors import InputError
from transformer_viz.core.language import marked, tr
from transformer_viz.core.settings import DataConfig
from transformer_viz.data.columns import choose_columns, find_header, is_name
from transformer_viz.data.contents import require_sentences
from transformer_viz.data.delimited import (
    SAMPLE_ROWS,
    Row,
    csv_separator,
    delimited_rows,
    saved_with_quoting,
    usual_width,
)
from transformer_viz.data.formats import table_format
from transformer_viz.data.records import Record, has_key, json_records, parquet_records, text_of
from transformer_viz.data.table_reading import Reading
from transformer_viz.data.text import file_lines
from transformer_viz.data.workbooks import sheet_names, sheet_rows

Pair = tuple[str, str]
_COUNTED_PAIRS = 100_000  # saying what was read must not take as long as reading a large corpus


class Table:
    """One pass over a file. What it has decided and skipped so far stands in its fields."""

    def __init__(self, path: Path, config: DataConfig) -> None:
        self._path, self._config, self._format = path, config, table_format(path)
        self._line = (
            marked("{path}, row {line}") if self._format == "excel" else marked("{path}, line {line}")
        )
        self.header: list[str] = []
        self._places: tuple[int, ...] = ()
        self.skipped: Counter[str] = Counter()
        self.notes: list[str] = []

    def pairs(self) -> Iterator[Pair]:
        """Title rows, the header, blank rows and other columns are left out. A missing cell is empty."""
        if self._format in ("json", "parquet"):
            read = json_records if self._format == "json" else parquet_records
            return self._from_records(read(self._path))
        return self._from_rows(self._filled_rows())

    def single_column(self) -> list[str] | None:
        """The sentences of a table that has one column, without its header. None for any other table."""
        if self._format in ("json", "parquet"):
            return None
        rows = list(self._filled_rows())
        if all(map(_is_title, rows)):
            sentences = [cells[0] for _, cells in rows]
        elif self._format == "csv" and sum(len(cells) == 1 for _, cells in rows) > len(rows) / 2:
            lines = list(file_lines(self._path))  # typed by hand, with commas and no quotes
            sentences = [cells[0] if len(cells) == 1 else lines[line - 1] for line, cells in rows]
        else:
            return None
        self._places = (0,)
        if sentences and is_name(sentences[0], self._config):
            self.header, self.skipped["header row"] = [sentences.pop(0)], 1
        return sentences

    def reading(self, first: Sequence[str]) -> Reading:
        names = [name.strip() for name in self.header]
        columns = [f"{at + 1} ({names[at]})" if names and names[at] else f"{at + 1}" for at in self._places]
        return Reading(columns, first, dict(self.skipped), tuple(self.notes))

    def _where(self, line: int) -> str:
        return tr(self._line, path=self._path, line=line)

    def _filled_rows(self) -> Iterator[Row]:
        for row in self._rows():
            if any(map(str.strip, row[1])):
                yield row
            else:
                self.skipped["blank row"] += 1

    def _rows(self) -> Iterator[Row]:
        if self._format == "excel":
            if not (sheets := sheet_names(self._path)):
                return iter(())
            if len(sheets) > 1:
                self.notes.append(
                    tr("only the first of {count} sheets ({sheet})", count=len(sheets), sheet=sheets[0])
                )
            return sheet_rows(self._path, sheets[0])
        separator = csv_separator(self._path) if self._format == "csv" else "\t"
        if separator == "\t" and saved_with_quoting(self._path):
            self.notes.append(tr("without a spreadsheet's quotes around cells"))
        return delimited_rows(self._path, separator)

    def _from_rows(self, rows: Iterator[Row]) -> Iterator[Pair]:
        if not (sample := list(islice(rows, SAMPLE_ROWS))):
            return
        titles = len(list(takewhile(_is_title, sample)))
        if titles == len(sample):
            where = self._where(sample[0][0])
            raise InputError(
                tr(
                    "{where}: only one column. Separate columns by tabs, or by commas or semicolons "
                    "in a .csv file. For one file in each language, write SOURCE_FILE,TARGET_FILE.",
                    where=where,
                )
            )
        place = find_header([cells for _, cells in sample[titles:]], self._config)
        self.skipped["title row"] = titles = titles + (place or 0)
        sample = sample[titles:]
        where = self._where(sample[0][0])
        if place is not None:
            self.header, self.skipped["header row"] = sample.pop(0)[1], 1
        width = len(self.header) or usual_width(cells for _, cells in sample)[0]
        source, target = self._choose([cells for _, cells in sample], width, where)

        for line, cells in chain(sample, rows):
            if any(map(str.strip, cells[width:])) and self._format != "excel":  # there, a note in the margin
                where = self._where(line)
                raise InputError(
                    tr(
                        "{where}: {count} columns, where the table has {width}. Remove the separator "
                        "from the sentence or, in CSV, put the sentence in quotes.",
                        where=where,
                        count=len(cells),
                        width=width,
                    )
                )
            cells += [""] * (width - len(cells))
            if cells == self.header:  # as in files that were joined
                self.skipped["header row"] += 1
            else:
                yield cells[source], cells[target]

    def _from_records(self, records: Iterator[Record]) -> Iterator[Pair]:
        filled = self._filled_records(records)
        if not (sample := list(islice(filled, SAMPLE_ROWS))):
            return
        where, self.header = sample[0][0], list(sample[0][1])
        cells = [[str(values.get(name) or "") for name in self.header] for _, values in sample]
        source, target = (self.header[place] for place in self._choose(cells, len(self.header), where))
        for record in chain(sample, filled):
            pair = text_of(record, source), text_of(record, target)
            if not any(pair) and not has_key(record, source) and not has_key(record, target):
                raise InputError(
                    tr(
                        "{where}: it has {names}, where the first record has {source} and "
                        "{target}. Give every record the same names.",
                        where=record[0],
                        names=", ".join(record[1]),
                        source=source,
                        target=target,
                    )
                )
            yield pair

    def _filled_records(self, records: Iterator[Record]) -> Iterator[Record]:
        for record in records:
            if record[1]:
                yield record
            else:
                self.skipped["blank row"] += 1

    def _choose(self, sample: list[list[str]], width: int, where: str) -> tuple[int, int]:
        self._places = places = choose_columns(self.header, width, self._config, where)
        if not self._config.columns and width > 2:
            require_sentences(sample, places, bool(self.header), where)
        return places


def read_table(path: Path, config: DataConfig) -> Iterator[Pair]:
    return Table(path, config).pairs()


def read_header(path: Path, config: DataConfig) -> list[str]:
    """The columns' names; none for a table without a header."""
    table = Table(path, config)
    next(table.pairs(), None)
    return table.header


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
