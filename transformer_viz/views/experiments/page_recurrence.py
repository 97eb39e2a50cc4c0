"""Attention or recurrence: the paper's Table 1, single layers measured, and a twin trained each way."""

import pandas as pd
import streamlit as st

from transformer_viz.app import widgets
from transformer_viz.app.cache import cached
from transformer_viz.app.downloads import show_figure
from transformer_viz.app.frame import look_at
from transformer_viz.app.jobs import turn
from transformer_viz.core.language import tr, tr_labels
from transformer_viz.views.experiments import layer_types
from transformer_viz.views.experiments.charts import reach_chart, timing_chart
from transformer_viz.views.experiments.layer_types import ATTENTION, CONVOLUTIONAL, LAYER_NAMES, RECURRENT
from transformer_viz.views.shared.page_twins import is_trained, show_budget, show_curves, show_verdict
from transformer_viz.views.shared.twin_charts import Against
from transformer_viz.views.shared.twin_results import BASELINE, Twins

_REACH_LENGTH = 48


def attention_or_recurrence(twins: Twins) -> None:
    look_at(
        tr(
            "A recurrent layer, such as an LSTM, reads n words in **n steps**, passing a state along. "
            "Attention joins every two words directly in **one step**, and does less work while n < d."
        )
    )
    controls, worked_out = st.columns([2, 3], gap="large")
    left, right = controls.columns(2)
    with left:
        n = widgets.select_slider(tr("Length n"), "n", layer_types.TIMED_LENGTHS, 32)
        k = widgets.select_slider(tr("Kernel k"), "k", (3, 5, 7), 3)
    with right:
        d = widgets.select_slider(tr("Width d"), "d", (64, 128, 256, 512), 256)
        r = widgets.select_slider(tr("Window r"), "r", (4, 8, 16, 32, 64), 8)
    table = layer_types.table_1(n, d, k, r)
    worked_out.table(_written_out(table), border="horizontal")
    _show_single_layers(n, d, k, table["work"][ATTENTION] / table["work"][RECURRENT])

    st.subheader(tr("Trained each way"), anchor=False)
    if is_trained(twins, "recurrent"):
        show_budget(twins)
        show_recurrent_twin(twins)


def show_recurrent_twin(twins: Twins) -> None:
    pair = (BASELINE, "recurrent")
    st.markdown(
        tr(
            "The recurrent twin has an LSTM in place of every self-attention. It is as large as the "
            "baseline, and still attends to the source, as recurrent translators did before the paper."
        ),
        help=tr(
            "It has no positional encoding, narrower feed-forward blocks to pay for its LSTMs, and twice the "
            "learning rate, the best of four in short trials. The baseline's rate was not tuned again."
        ),
    )
    axes: dict[Against, str] = {"step": tr("For the same data"), "seconds": tr("For the same time")}
    if not twins.by_length(pair).empty:
        axes["length"] = tr("On short and long sentences")
    for column, (by, title) in zip(st.columns(len(axes)), axes.items(), strict=True):
        with column:
            st.markdown(f"**{title}**")
            show_curves(pair, "valid_bleu", by, twins, height=290)
    show_verdict("recurrent", BASELINE, twins=twins)
    if set(pair) <= twins.step_seconds.keys():
        st.caption(
            tr(
                "Time is counted on one CPU core, where a step takes {attention:.2f} s with attention and "
                "{recurrent:.2f} s with LSTMs. One core cannot work on all words at once as a GPU can, and "
                "photo captions are short, so neither of attention's two advantages gets much room here.",
                attention=twins.step_seconds[BASELINE],
                recurrent=twins.step_seconds["recurrent"],
            )
        )


@cached(megabytes=1)
def _measured(d: int, k: int) -> tuple[pd.DataFrame, pd.DataFrame]:
    with st.spinner(tr("Timing the layers…")), turn():
        return layer_types.time_layers(d, k), layer_types.gradient_reach(_REACH_LENGTH, d, k)


def _show_single_layers(n: int, d: int, k: int, work: float) -> None:
    times, reach = _measured(d, k)
    ms, farthest = times.loc[[n]].iloc[0], reach.iloc[-1]
    timed, reached = st.columns(2, gap="large")
    with timed:
        show_figure(timing_chart(times, d), "layer-times", times.reset_index(), models=[])
        st.markdown(
            tr(
                "By Table 1, attention does **{work:.3g}×** the recurrent work here. Measured at n = {n}: "
                "attention {attention:.1f} ms, the LSTM {lstm:.1f} ms, convolution {convolution:.1f} ms.",
                work=work,
                n=n,
                attention=ms[ATTENTION],
                lstm=ms[RECURRENT],
                convolution=ms[CONVOLUTIONAL],
            ),
            help=tr(
                "One untrained layer of each kind on one sequence, timed on the server's CPU. Real attention "
                "adds four projections, 4·n·d², that Table 1 leaves out, and an LSTM has eight d × d "
                "matrices, so the lines need not cross at n = d."
            ),
        )
    with reached:
        show_figure(reach_chart(reach), "gradient-reach", reach.reset_index(), models=[])
        st.markdown(
            tr(
                "The gradient is the signal that a model learns from. {distance} words back, attention "
                "still passes a gradient of {attention:.1g}, and the LSTM {lstm:.0e}.",
                distance=reach.index[-1],
                attention=farthest[ATTENTION],
                lstm=farthest[RECURRENT],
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
