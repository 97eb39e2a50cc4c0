"""LayerNorm or BatchNorm: on the visitor's sentence, and trained each way."""

from collections.abc import Sequence

import streamlit as st

from transformer_viz.app import widgets
from transformer_viz.app.cache import cached
from transformer_viz.app.downloads import show_figure
from transformer_viz.app.examples import examples_of
from transformer_viz.app.frame import look_at, page_link
from transformer_viz.app.jobs import turn
from transformer_viz.app.view import View
from transformer_viz.core.edits import Edit
from transformer_viz.core.language import tr
from transformer_viz.generate.model import Model
from transformer_viz.views.experiments.charts import batch_chart, norm_outputs_chart
from transformer_viz.views.experiments.normalisation import NormExperiment, norm_experiment
from transformer_viz.views.shared.page_twins import shipped_twins, show_budget, show_curves, show_verdict
from transformer_viz.views.shared.twin_results import BASELINE

_MAX_MATES = 4
_MAX_PADDING = 32


def layer_norm_or_batch_norm(view: View) -> None:
    look_at(
        tr(
            "LayerNorm standardises **each token** by itself. BatchNorm standardises each feature over the "
            "**whole batch**. Change what else is in the batch, and see which one moves your sentence."
        )
    )
    experiment = _show_batch_effect(view, *_pick_batch(view))
    drawer = st.expander(
        tr("The batch, and what LayerNorm divides each token by"), key="norm-batch", on_change="rerun"
    )
    if drawer.open:
        with drawer:
            show_figure(batch_chart(experiment), "norm-batch", experiment.token_table)

    st.subheader(tr("Trained each way"), anchor=False)
    show_budget()
    curves, verdict = st.columns([3, 2], gap="large", vertical_alignment="center")
    with curves:
        show_curves((BASELINE, "batch-norm"), "valid_bleu", height=290)
    with verdict:
        _show_verdict()
    page_link("experiments", tr("See how these twins learnt"), twin="batch-norm")


def _show_batch_effect(view: View, mates: Sequence[str], padding: int) -> NormExperiment:
    experiment = _experiment(view.model, view.text, tuple(mates), padding, view.edits)
    show_figure(norm_outputs_chart(experiment), "norm-outputs", experiment.table)
    st.markdown(
        tr(
            "Batching moves your sentence's values by up to **{layer:.2f}** under LayerNorm, and "
            "**{batch:.2f}** under BatchNorm. Points off the diagonal have moved.",
            layer=experiment.largest_change("LayerNorm"),
            batch=experiment.largest_change("BatchNorm"),
        ),
        help=tr(
            "In standard deviations, on the loaded model's real activations after its first self-attention "
            "and residual sum. Both norms are shown without their learned gain and bias. BatchNorm is shown "
            "as in training, and in its plain form, which counts padding."
        ),
    )
    return experiment


def _show_verdict() -> None:
    twins = shipped_twins()
    show_verdict("batch-norm", BASELINE)
    st.caption(
        tr(
            "On its training batches, with their own statistics, this twin's loss is {batch:.2f} against the "
            "baseline's {layer:.2f}. It must translate with averages saved from those batches.",
            batch=twins.values("batch-norm", "loss").mean(),
            layer=twins.values(BASELINE, "loss").mean(),
        ),
        help=tr(
            "It keeps padding out of its statistics. As in the paper, a batch holds sentences of like "
            "length, so those statistics swing from one batch to the next."
        ),
    )


def _batch_mates(view: View) -> list[str]:
    """Example sentences that fit the model."""
    return [text for text in examples_of(view.model) if text != view.text and _room(view.model, text) >= 0]


@cached(megabytes=16)
def _experiment(
    model: Model, text: str, mates: tuple[str, ...], padding: int, edits: tuple[Edit, ...]
) -> NormExperiment:
    with turn():
        return norm_experiment(model, text, mates, padding, edits)


def _pick_batch(view: View) -> tuple[list[str], int]:
    others = _batch_mates(view)[:_MAX_MATES]
    left, right = st.columns(2, gap="large")
    with left:
        label = tr("Other sentences in the batch")
        mates = others[: widgets.slider(label, "mates", 0, len(others), min(2, len(others)))]
    with right:
        most = min(_MAX_PADDING, *(_room(view.model, text) for text in [view.text, *mates]))
        return mates, widgets.slider(tr("Extra padding"), "padding", 0, most, min(3, most))


def _room(model: Model, text: str) -> int:
    return model.info.max_positions - len(model.vocabulary.encode(text))
