"""The Experiments page's figures."""

from collections.abc import Sequence
from pathlib import Path
from typing import get_args

from plotly.graph_objects import Figure

from transformer_viz.core.errors import InputError
from transformer_viz.core.settings import BASE
from transformer_viz.generate.model import Model
from transformer_viz.views.experiments import charts as experiments
from transformer_viz.views.experiments import layer_types
from transformer_viz.views.experiments.normalisation import norm_experiment
from transformer_viz.views.experiments.results_chart import twins_chart
from transformer_viz.views.experiments.results_table import twin_table
from transformer_viz.views.experiments.smoothing import loss_by_confidence
from transformer_viz.views.shared import run_logs as runs
from transformer_viz.views.shared.choices import at_least, listed, one_of
from transformer_viz.views.shared.run_logs import Folder
from transformer_viz.views.shared.twin_charts import Against, twin_chart, twin_points
from transformer_viz.views.shared.twin_results import SHIPPED_TWINS, load_twins


def normalisation(
    model: Model, text: str, others: Sequence[str], padding: int = 3, *, batch: bool = False
) -> Figure:
    """LayerNorm and BatchNorm of a sentence, alone against batched with `others`. `batch` shows the batch."""
    at_least(0, padding=padding)
    experiment = norm_experiment(model, text, listed(others, "others", or_none=True), padding)
    return experiments.batch_chart(experiment) if batch else experiments.norm_outputs_chart(experiment)


def smoothing(epsilon: float = 0.1, classes: int = BASE.vocab_size) -> Figure:
    """The loss against the confidence in the right token, with and without label smoothing."""
    at_least(2, classes=classes)
    if not 0 <= epsilon <= 1:
        raise InputError(f"epsilon must be between 0 and 1, not {epsilon}.")
    return experiments.smoothing_chart(loss_by_confidence(epsilon, classes), epsilon, classes)


def layer_times(d: int = 128, kernel: int = 3) -> Figure:
    """Attention, recurrence and convolution of width `d`, timed now, against the length."""
    at_least(1, d=d, kernel=kernel)
    return experiments.timing_chart(layer_types.time_layers(d, kernel), d)


def gradient_reach(length: int = 48, d: int = 128, kernel: int = 3) -> Figure:
    """How much gradient each kind of layer sends back, against the distance."""
    at_least(1, length=length, d=d, kernel=kernel)
    return experiments.reach_chart(layer_types.gradient_reach(length, d, kernel))


def twins(metric: str | None = None, folder: Folder = SHIPPED_TWINS) -> Figure:
    """Every twin's result beside the baseline's, by default in BLEU."""
    found = load_twins(Path(folder))
    metric = one_of(found.metrics, metric, "metric") if metric else found.bleu
    return twins_chart(twin_table(found, metric), metric)


def twin_curves(
    *variants: str, metric: str = "loss", folder: Folder = SHIPPED_TWINS, by: Against = "step"
) -> Figure:
    """The curves of twins such as "baseline" and "unscaled", with their seeds' range as a band.

    `by` is "step", "seconds", or "length" for test BLEU on short and long sentences.
    """
    found = load_twins(Path(folder))
    chosen = [one_of(found.variants, variant, "A variant") for variant in listed(variants, "variants")]
    one_of(runs.METRICS, metric, "metric")
    points = twin_points(found, list(dict.fromkeys(chosen)), metric, one_of(get_args(Against), by, "by"))
    if by != "step" and points.dropna(subset=by)["run"].nunique() < len(set(chosen)):
        raise InputError(f"Not all of these twins were measured by {by}.")
    return twin_chart(points, metric, by)
