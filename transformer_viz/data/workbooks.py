"""The rows of an Excel workbook."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from transformer_viz.core.errors import InputError
from transformer_viz.core.language import tr
from transformer_viz.data.delimited import Row
from transformer_viz.data.text import open_unpacked


def sheet_names(path: Path) -> list[str]:
    """Of the sheets that show and hold something."""
    with _opened(path) as book:
        return [sheet.title for sheet in book.worksheets if sheet.sheet_state == "visible" and _filled(sheet)]


def sheet_rows(path: Path, name: str) -> Iterator[Row]:
    with _opened(path) as book:
        yield from enumerate(_texts(book[name]), 1)


def _filled(sheet: Any) -> bool:
    return any(map(any, _texts(sheet)))


def _texts(sheet: Any) -> Iterator[list[str]]:
    """A formula gives its saved result, and an error such as #N/A an empty cell."""
    from openpyxl.utils.escape import unescape

    sheet.reset_dimensions()  # some programs state a wrong size, which would cut the sheet short
    for row in sheet.iter_rows():
        texts = ["" if cell.value is None or cell.data_type == "e" else str(cell.value) for cell in row]
        while texts and not texts[-1]:  # formatted, but empty
            texts.pop()
        yield [unescape(text) for text in texts]


@contextmanager
def _opened(path: Path) -> Iterator[Any]:
    from openpyxl import load_workbook

    with open_unpacked(path) as file:
        try:
            with warnings.catch_warnings(action="ignore", category=UserWarning):  # about styles
                book = load_workbook(file, read_only=True, data_only=True)
            yield book
        except Exception as error:  # openpyxl passes on whatever its zip and XML readers raise
            raise InputError(
                tr(
                    "{path} is not a whole Excel workbook, or it has a password: {error}.",
                    path=path,
                    error=error,
                )
            ) from error
