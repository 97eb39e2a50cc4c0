"""The Circuits page's figures. Each draws a table, so a slow result is computed once."""

import pandas as pd
from plotly.graph_objects import Figure

from transformer_viz.core.errors import InputError
from transformer_viz.views.circuits.charts import token_bars, waterfall
from transformer_viz.views.circuits.patch_charts import Head, head_map, position_map
from transformer_viz.views.shared.choices import at_least


def patching(table: pd.DataFrame, chosen: Head | None = None) -> Figure:
    """A table from `tv.patch`, as a map by head or by position. `chosen` outlines a (kind, layer, head)."""
    _require(table, "restored", "tv.patch")
    return head_map(table, chosen) if "head" in table else position_map(table)


def contributions(table: pd.DataFrame, largest: int = 10) -> Figure:
    """A table from `tv.contributions`, as a waterfall that names the `largest` parts and sums the others."""
    _require(table, "value", "tv.contributions")
    at_least(1, largest=largest)
    return waterfall(table, largest)


def attribution(table: pd.DataFrame) -> Figure:
    """A table from `tv.attribute`: each token's score, above the attention that it draws."""
    _require(table, "score", "tv.attribute")
    return token_bars(table)


def _require(table: pd.DataFrame, column: str, maker: str) -> None:
    if not isinstance(table, pd.DataFrame) or column not in table or table.empty:
        raise InputError(f"This figure takes the table that {maker} gives.")
