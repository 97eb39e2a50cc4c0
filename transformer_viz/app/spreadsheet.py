"""Tables as CSV files that are safe to open in a spreadsheet."""

from typing import Any

import pandas as pd

_FORMULA_STARTS = ("=", "+", "-", "@")


def to_csv(table: pd.DataFrame) -> bytes:
    """Row labels are written unless they only count the rows. The BOM tells Excel that this is UTF-8."""
    labelled = any(table.index.names) or not pd.api.types.is_integer_dtype(table.index)
    inert = table.map(_inert).rename(index=_inert, columns=_inert).rename_axis(index=_inert, columns=_inert)
    return inert.to_csv(index=labelled, float_format="%.7g").encode("utf-8-sig")


def _inert(cell: Any) -> Any:
    return f"'{cell}" if isinstance(cell, str) and cell.lstrip().startswith(_FORMULA_STARTS) else cell
