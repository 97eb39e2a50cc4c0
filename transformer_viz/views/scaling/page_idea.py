"""The reason for √d_k, on random vectors."""

import pandas as pd
import streamlit as st

from transformer_viz.app import widgets
from transformer_viz.app.cache import cached, drawn
from transformer_viz.app.downloads import show_figure
from transformer_viz.app.frame import look_at
from transformer_viz.app.jobs import turn
from transformer_viz.core.language import tr
from transformer_viz.views.scaling.charts import row_chart, sweep_chart
from transformer_viz.views.scaling.scores import (
    REASON,
    ROW_CAPTION,
    spread_within_a_row,
    sweep_d_k,
    typical_row,
)


def show_idea() -> None:
    words, picture = st.columns([2, 3], gap="large")
    words.markdown(tr(REASON))
    with picture:
        row = typical_row()
        show_figure(drawn(row_chart, row), "one-softmax", row, models=[])
        st.caption(tr(ROW_CAPTION))

    with st.container(horizontal=True, vertical_alignment="center"):
        with st.container():
            look_at(
                tr("Now make the heads wider. **Only √d_k keeps the scores the same size** at every width."),
                tr("No model here: queries and keys are drawn from N(0, 1), as in the paper's footnote 4."),
            )
        keys = widgets.select_slider(tr("Keys"), "keys", (2, 5, 10, 20, 50, 100), 20, width=260)
    for column, measure in zip(st.columns(3), ("score_spread", "top_weight", "jacobian_norm"), strict=True):
        with column:
            show_sweep(measure, keys)


def show_sweep(measure: str, keys: int = 20) -> None:
    sweep = _sweep(keys)
    show_figure(drawn(sweep_chart, sweep, measure), f"sweep-{measure}", sweep, models=[])
    meanings = {
        "score_spread": tr("How far apart the scores lie."),
        "top_weight": tr("How much of the weight the top key takes."),
        "jacobian_norm": tr("How much gradient the softmax passes back."),
    }
    widest = sweep[sweep["d_k"] == sweep["d_k"].max()].set_index("divisor")[measure]
    details = tr(
        "At d_k {d_k:,}: {plain:.2f} undivided, {root:.2f} by √d_k and {whole:.2f} by d_k.",
        d_k=sweep["d_k"].max(),
        plain=widest["nothing"],
        root=widest["√d_k"],
        whole=widest["d_k"],
    )
    if measure == "score_spread":
        details += " " + tr(
            "Measured about the mean of only {keys} keys, a variance of 1 should give {expected:.2f}.",
            keys=keys,
            expected=spread_within_a_row(keys),
        )
    st.caption(meanings[measure], help=details)


@cached(megabytes=1)
def _sweep(keys: int) -> pd.DataFrame:
    with turn():
        return sweep_d_k(keys)
