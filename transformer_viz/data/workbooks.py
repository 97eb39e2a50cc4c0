"""The rows of an Excel workbook."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from transformer_viz.core.errors import InputError
from transformer_viz.core.language import tr
from transformer_viz.data.allowance import CELL_BYTES, Allowance, Metered
from transformer_viz.data.delimited import Row
from transformer_viz.data.text import open_unpacked

_TAG_BYTES = 128  # parsing an XML tag takes about as long as reading that much text


def sheet_rows(path: Path, allowance: Allowance, notes: list[str]) -> Iterator[Row]:
    """The filled rows of the first sheet that shows and has any. Other such sheets are told in `notes`."""
    with _opened(path, allowance) as book:
        visible = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
        sheets = [sheet for sheet in visible if any(_rows(sheet, allowance))]
        if len(sheets) > 1:
            notes.append(
                tr("only the first of {count} sheets ({sheet})", count=len(sheets), sheet=sheets[0].title)
            )
        if sheets:
            yield from _rows(sheets[0], allowance)


def _rows(sheet: Any, allowance: Allowance) -> Iterator[Row]:
    """A formula gives its saved result, and an error such as #N/A an empty cell."""
    from openpyxl.utils.escape import unescape

    sheet.reset_dimensions()  # some programs state a wrong size, which would cut the sheet short
    for number, row in enumerate(sheet.iter_rows(), 1):
        allowance.spend(CELL_BYTES * (1 + len(row)))  # openpyxl makes up all that lie before a far cell
        if not row:
            continue
        texts = ["" if cell.value is None or cell.data_type == "e" else str(cell.value) for cell in row]
        allowance.spend(sum(map(len, texts)))  # any number of cells may share one stored text
        while texts and not texts[-1]:  # formatted, but empty
            texts.pop()
        if texts:
            yield number, [text and unescape(text) for text in texts]


@contextmanager
def _opened(path: Path, allowance: Allowance) -> Iterator[Any]:
    """As `load_workbook` does, with a meter on the zip's members. With defusedxml, entities are refused."""
    from openpyxl.reader.excel import ExcelReader

    with open_unpacked(path) as file:
        try:
            reader = ExcelReader(file, read_only=True, data_only=True, keep_links=False)
            open_member = reader.archive.open
            reader.archive.open = lambda *name: Metered(open_member(*name), allowance, b"<", _TAG_BYTES)
            with warnings.catch_warnings(action="ignore", category=UserWarning):  # about styles
                reader.read()
            yield reader.wb
        except Exception as error:  # openpyxl passes on whatever its zip and XML readers raise
            for cause in (error, error.__cause__):
                if isinstance(cause, InputError):
                    raise cause from None
            raise InputError(
                tr(
                    "{path} is not a whole Excel workbook, or it has a password: {error}.",
                    path=path,
                    error=error,
                )
            ) from error
