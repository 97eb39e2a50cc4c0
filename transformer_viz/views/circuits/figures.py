"""The Circuits page's figures. Most draw a table, so a slow result is computed once."""

import pandas as pd
from plotly.graph_objects import Figure

from transformer_viz.analysis.lens import follow
from transformer_viz.analysis.question import Answers, ask
from transformer_viz.core.errors import InputError
from transformer_viz.generate.model import Model
from transformer_viz.views.circuits.charts import lens_curves, output_map, token_bars, waterfall
from transformer_viz.views.circuits.parts import strongest
from transformer_viz.views.circuits.patch_charts import Head, block_map, head_map, position_map
from transformer_viz.views.circuits.route_chart import route_chart
from transformer_viz.views.shared.choices import at_least


def flow(table: pd.DataFrame, edges: int = 20) -> Figure:
    """A table from `tv.flow`, thinned to its strongest `edges` between tokens."""
    _require(table, "flow", "tv.flow")
    at_least(1, edges=edges)
    return route_chart(table, strongest(table, edges))


def patching(table: pd.DataFrame, chosen: Head | None = None) -> Figure:
    """A table from `tv.patch`, as a map. `chosen` outlines a (kind, layer, head)."""
    _require(table, "restored", "tv.patch")
    if "head" in table:
        return head_map(table, chosen)
    return block_map(table) if "block" in table else position_map(table)


def contributions(table: pd.DataFrame, largest: int = 10) -> Figure:
    """A table from `tv.contributions`, as a waterfall that names the `largest` parts and sums the others."""
    _require(table, "value", "tv.contributions")
    at_least(1, largest=largest)
    return waterfall(table, largest)


def attribution(table: pd.DataFrame) -> Figure:
    """A table from `tv.attribute`: each token's score above its attention, or a map for a whole output."""
    _require(table, "score", "tv.attribute")
    return output_map(table) if "output_position" in table else token_bars(table)


def word_lens(model: Model, text: str, answers: Answers, prefix: str = "") -> Figure:
    """The logit lens, following one answer or two through the last stack's blocks."""
    return lens_curves(follow(ask(model, text, answers, prefix)))


def _require(table: pd.DataFrame, column: str, maker: str) -> None:
    if not isinstance(table, pd.DataFrame) or column not in table or table.empty:
        raise InputError(f"This figure takes the table that {maker} gives.")
