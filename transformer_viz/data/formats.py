"""What kind of file a name stands for."""

from pathlib import Path
from typing import Literal

from transformer_viz.core.errors import InputError
from transformer_viz.core.language import marked, tr
from transformer_viz.data.text import unpacked_name

Format = Literal["tsv", "csv", "json", "parquet", "excel"]

TABLE_FORMATS: dict[str, Format] = {
    ".tsv": "tsv",
    ".csv": "csv",
    ".jsonl": "json",
    ".ndjson": "json",
    ".json": "json",
    ".parquet": "parquet",
    ".xlsx": "excel",
    ".xlsm": "excel",
}
# Read line by line, most of these would pass their markup off as sentences.
_NOT_READ = {
    marked("a TMX translation memory"): (".tmx",),
    marked("an XLIFF file"): (".xliff", ".xlf", ".sdlxliff", ".mqxliff"),
    marked("a gettext PO file"): (".po", ".pot"),
    marked("an SRT subtitle file"): (".srt",),
    marked("a WebVTT subtitle file"): (".vtt",),
    marked("an SGML file"): (".sgm", ".sgml"),
    marked("an XML file"): (".xml",),
    marked("an Excel 97 workbook"): (".xls",),
    marked("an OpenDocument spreadsheet"): (".ods",),
}


def table_format(path: Path) -> Format:
    """A file of no known kind is taken to hold tabs."""
    name = unpacked_name(path)
    refuse_other_formats(name, str(path))
    return TABLE_FORMATS.get(Path(name).suffix.lower(), "tsv")


def refuse_other_formats(name: str, shown_as: str) -> None:
    for kind, suffixes in _NOT_READ.items():
        if name.lower().endswith(suffixes):
            raise InputError(
                tr(
                    "{shown_as} is {kind}, which is not read. Export its sentences as a .csv, .tsv "
                    "or .xlsx table with one pair in each row.",
                    shown_as=shown_as,
                    kind=tr(kind),
                )
            )
