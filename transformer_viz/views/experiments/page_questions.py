"""The Experiments page's questions: each asked, put to a live experiment, and answered in two lines."""

import pandas as pd
import streamlit as st

from transformer_viz.app import url, widgets
from transformer_viz.app.cache import cached
from transformer_viz.app.downloads import show_figure
from transformer_viz.app.examples import examples_for, input_language
from transformer_viz.app.frame import look_at
from transformer_viz.app.jobs import turn
from transformer_viz.app.markdown import literal
from transformer_viz.app.view import View, check_length
from transformer_viz.views.experiments import charts as charts
from transformer_viz.views.experiments import layer_types
from transformer_viz.views.experiments.layer_types import ATTENTION, CONVOLUTIONAL, RECURRENT
from transformer_viz.views.experiments.normalisation import norm_experiment
from transformer_viz.views.experiments.page_results import twins_on_offer
from transformer_viz.views.experiments.smoothing import best_confidence, loss_by_confidence
from transformer_viz.views.shared.curve_charts import curve_chart
from transformer_viz.views.shared.twin_results import BASELINE, load_twins

_MAX_MATES = 4
_MAX_PADDING = 32
_REACH_LENGTH = 48

_time_layers = cached(megabytes=1)(layer_types.time_layers)
_gradient_reach = cached(megabytes=1)(layer_types.gradient_reach)
_norm_experiment = cached(megabytes=16)(norm_experiment)


def layer_norm_or_batch_norm(view: View) -> None:
    st.subheader("Why LayerNorm, and not BatchNorm?", anchor=False)
    st.markdown(
        "LayerNorm standardises **each token** by itself; BatchNorm pools each feature over the whole "
        "batch, padding included. The paper gives no reason."
    )
    check_length(len(view.model.source_ids(view.text)), "The sentence")
    mates, padding = _pick_batch(view)
    with turn():
        experiment = _norm_experiment(view.model, view.text, mates, padding, view.edits)

    moved = {norm: experiment.largest_change(norm) for norm in ("LayerNorm", "BatchNorm")}
    look_at(
        f"In this batch your sentence moves by up to **{moved['LayerNorm']:.2f}** standard deviations "
        f"under LayerNorm, and **{moved['BatchNorm']:.2f}** under BatchNorm. Points off the diagonal "
        "have moved."
    )
    show_figure(charts.norm_outputs_chart(experiment), "norm-outputs", experiment.table)
    st.markdown("**The batch.** LayerNorm divides every token by a σ of its own.")
    show_figure(charts.batch_chart(experiment), "norm-batch", experiment.token_table)
    st.caption(
        "These are the loaded model's real activations after its first encoder self-attention and residual "
        "sum. Both norms are shown without their learned gain and bias, and BatchNorm as it is in training."
    )


def _pick_batch(view: View) -> tuple[tuple[str, ...], int]:
    """Example sentences as batch-mates, and extra padding, within the model's positions."""

    def room(text: str) -> int:
        return view.model.info.max_positions - len(view.model.vocabulary.encode(text))

    examples = examples_for(input_language(view.model))
    others = [example for example in examples if example != view.text and room(example) >= 0][:_MAX_MATES]
    left, right = st.columns(2, gap="large")
    with left:
        count = widgets.slider("Other sentences in the batch", "mates", 0, len(others), min(2, len(others)))
    with right:
        most = min(_MAX_PADDING, *map(room, [view.text, *others[:count]]))
        padding = widgets.slider("Extra padding", "padding", 0, most, min(3, most))
    return tuple(others[:count]), padding


def label_smoothing(view: View) -> None:
    st.subheader("How sure should a model be, given label smoothing?", anchor=False)
    classes = view.model.info.classes
    formula, trained = st.columns(2, gap="large")
    with formula:
        st.markdown(f"Smoothing spreads a share ε of the target over all {classes:,} tokens.")
        smoothing = widgets.slider("Smoothing ε", "epsilon", 0.0, 0.5, 0.1, step=0.01)
        trace = view.trace()
        look_at(
            f"So the loss is least at a confidence of "
            f"**{best_confidence(smoothing, classes):.2f}** in the right one."
        )
        losses = loss_by_confidence(smoothing, classes)
        confidences = list(zip(trace.target_tokens, trace.log_probs.exp().tolist(), strict=True))
        show_figure(charts.smoothing_chart(losses, smoothing, classes, confidences), "smoothing", losses)
    with trained:
        _show_trained_confidence()


def _show_trained_confidence() -> None:
    """Draw the twins with and without smoothing, and say what they showed."""
    folders, variant = twins_on_offer(), "no-smoothing"
    twins = load_twins(folders[url.choice("twins", folders)]) if folders else None
    if twins is None or not twins.has(BASELINE, variant):
        st.info("To compare trained models, run `transformer-viz twins --variant no-smoothing`.")
        st.markdown("The paper found that smoothing makes perplexity worse and BLEU better.")
        return
    table = twins.curves([BASELINE, variant], "valid_confidence")
    st.markdown("**Trained with and without it:** the mean probability of the likeliest token.")
    look_at(
        f"Twins trained without it, against with it. {twins.compare(variant, 'valid_confidence').verdict}"
    )
    show_figure(curve_chart(table, "valid_confidence", height=300), "trained-confidence", table)
    verdicts = (twins.compare(variant, metric).verdict for metric in ("valid_perplexity", twins.bleu))
    st.caption(
        f"Without smoothing against with it. {' '.join(verdicts)} The paper found that removing it lowers "
        f"both. Budget: {literal(twins.budget)}."
    )


def attention_or_recurrence() -> None:
    st.subheader("How does attention differ from recurrence and convolution?", anchor=False)
    st.markdown(
        "Attention is cheaper than recurrence while n < d, takes **1** sequential step instead of n, "
        "and joins any two positions directly."
    )
    controls, worked_out = st.columns([2, 3], gap="large")
    with controls:
        left, right = st.columns(2)
    with left:
        n = widgets.select_slider("Length n", "n", layer_types.TIMED_LENGTHS, 32)
        k = widgets.select_slider("Kernel k", "k", (3, 5, 7), 3)
    with right:
        d = widgets.select_slider("Width d", "d", (64, 128, 256, 512), 256)
        r = widgets.select_slider("Window r", "r", (4, 8, 16, 32, 64), 8)
    table = layer_types.table_1(n, d, k, r)
    with worked_out:
        st.table(_written_out(table), border="horizontal")

    with st.spinner("Timing the layers…"):
        times, reach = _time_layers(d, k), _gradient_reach(_REACH_LENGTH, d, k)
    work, ms, farthest = table["work"].to_dict(), times.loc[[n]].iloc[0], reach.iloc[-1]
    look_at(
        f"By Table 1, attention does **{work[ATTENTION] / work[RECURRENT]:.3g}×** the recurrent work here. "
        f"Measured at n = {n}: attention {ms[ATTENTION]:.1f} ms, the LSTM {ms[RECURRENT]:.1f} ms, "
        f"convolution {ms[CONVOLUTIONAL]:.1f} ms. At distance {reach.index[-1]}, attention passes a "
        f"gradient of {farthest[ATTENTION]:.1g} and the LSTM {farthest[RECURRENT]:.0e}."
    )
    timed, reached = st.columns(2, gap="large")
    with timed:
        show_figure(charts.timing_chart(times, d), "layer-times", times.reset_index())
    with reached:
        show_figure(charts.reach_chart(reach), "gradient-reach", reach.reset_index())
    st.caption(
        "One untrained layer of each kind on one sequence, timed on the server's CPU: multi-head "
        "attention, an LSTM and a convolution. Real attention adds four projections, 4·n·d², that Table 1 "
        "leaves out, and an LSTM has eight d × d matrices, so the lines need not cross at n = d. A "
        "convolution sends no gradient past its kernel, and a trained LSTM can learn to forget more slowly."
    )


def _written_out(table: pd.DataFrame) -> pd.DataFrame:
    headings = {"work": "Work per layer", "steps": "Sequential steps", "path": "Longest path"}
    cells = {
        heading: [f":gray[O({row[f'{name}_order']})] **{row[name]:,}**" for _, row in table.iterrows()]
        for name, heading in headings.items()
    }
    return pd.DataFrame(cells, index=table.index.rename("The paper's Table 1"))
