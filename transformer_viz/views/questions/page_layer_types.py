"""The paper's Table 1 worked out, and how far each kind of layer sends a gradient."""

import pandas as pd
import streamlit as st

from transformer_viz.app import widgets
from transformer_viz.app.cache import cached
from transformer_viz.app.downloads import show_figure
from transformer_viz.app.frame import look_at
from transformer_viz.app.jobs import turn
from transformer_viz.core.language import tr, tr_labels
from transformer_viz.experiments.layers import ATTENTION, RECURRENT, TIMED_LENGTHS
from transformer_viz.views.experiments import layer_types
from transformer_viz.views.experiments.charts import reach_chart
from transformer_viz.views.experiments.layer_types import LAYER_NAMES

_REACH_LENGTH = 48


def show_table_1() -> None:
    look_at(
        tr(
            "A recurrent layer, such as an LSTM, reads n words in **n steps**, passing a state along. "
            "Attention joins every two words directly in **one step**, and does less work while n < d."
        )
    )
    controls, worked_out = st.columns([2, 3], gap="large")
    left, right = controls.columns(2)
    with left:
        n = widgets.select_slider(tr("Length n"), "n", TIMED_LENGTHS, 32)
        k = widgets.select_slider(tr("Kernel k"), "k", (3, 5, 7), 3)
    with right:
        d = widgets.select_slider(tr("Width d"), "d", (64, 128, 256, 512), 256)
        r = widgets.select_slider(tr("Window r"), "r", (4, 8, 16, 32, 64), 8)
    table = layer_types.table_1(n, d, k, r)
    worked_out.table(_written_out(table), border="horizontal")
    work = table["work"][ATTENTION] / table["work"][RECURRENT]
    controls.markdown(tr("By Table 1, attention does **{work:.3g}×** the recurrent work here.", work=work))
    drawer = st.expander(tr("How far back the gradient reaches"), key="gradient-reach", on_change="rerun")
    if drawer.open:
        with drawer:
            _show_reach(_reach(d, k))


@cached(megabytes=1)
def _reach(d: int, k: int) -> pd.DataFrame:
    with turn():
        return layer_types.gradient_reach(_REACH_LENGTH, d, k)


def _show_reach(reach: pd.DataFrame) -> None:
    show_figure(reach_chart(reach), "gradient-reach", reach.reset_index(), models=[])
    st.markdown(
        tr(
            "The gradient is the signal that a model learns from. {distance} words back, attention "
            "still passes a gradient of {attention:.1g}, and the LSTM {lstm:.0e}.",
            distance=reach.index[-1],
            attention=reach[ATTENTION].iloc[-1],
            lstm=reach[RECURRENT].iloc[-1],
        ),
        help=tr(
            "The layers are untrained, and a trained LSTM can learn to forget more slowly. A convolution "
            "sends no gradient past its kernel."
        ),
    )


def _written_out(table: pd.DataFrame) -> pd.DataFrame:
    headings = {"work": tr("Work per layer"), "steps": tr("Sequential steps"), "path": tr("Longest path")}
    cells = {
        heading: [f":gray[O({row[f'{name}_order']})] **{row[name]:,}**" for _, row in table.iterrows()]
        for name, heading in headings.items()
    }
    return pd.DataFrame(cells, table.index.map(tr_labels(LAYER_NAMES)).rename(tr("The paper's Table 1")))
