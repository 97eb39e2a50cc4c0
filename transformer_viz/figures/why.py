"""The figures of the Scaling and Experiments pages."""

from collections.abc import Sequence

from plotly.graph_objects import Figure

from transformer_viz.analysis import layer_types, scaling
from transformer_viz.analysis.normalisation import norm_experiment
from transformer_viz.analysis.runs import SATURATION_MEASURES
from transformer_viz.analysis.smoothing import loss_by_confidence
from transformer_viz.charts import experiments
from transformer_viz.charts.scaling import histogram_chart, saturation_chart, sweep_chart
from transformer_viz.core.errors import InputError
from transformer_viz.core.settings import BASE
from transformer_viz.core.spec import KINDS, Kind
from transformer_viz.core.trace import Trace
from transformer_viz.figures.choices import at_least, listed, one_of
from transformer_viz.generate.translator import Translator


def scale_sweep(measure: str = "top_weight", keys: int = 20) -> Figure:
    """The saturation of a softmax over random keys against d_k, divided by √d_k, by nothing and by d_k."""
    at_least(2, keys=keys)
    return sweep_chart(scaling.sweep_d_k(keys), one_of(SATURATION_MEASURES, measure, "measure"))


def score_histograms(model: Translator, text: str, kind: Kind = "cross") -> Figure:
    """The sentence's scores with and without √d_k."""
    one_of(KINDS, kind, "kind")
    return histogram_chart(scaling.score_histograms(_scale_on_and_off(model, text), kind))


def head_saturation(
    model: Translator, text: str, kind: Kind = "cross", measure: str = "top_weight"
) -> Figure:
    """Each head's saturation with and without √d_k."""
    by_head = scaling.saturation_by_head(_scale_on_and_off(model, text), one_of(KINDS, kind, "kind"))
    return saturation_chart(by_head, one_of(SATURATION_MEASURES, measure, "measure"))


def normalisation(
    model: Translator, text: str, others: Sequence[str], padding: int = 3, *, batch: bool = False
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


def _scale_on_and_off(model: Translator, text: str) -> dict[str, Trace]:
    """Both passes read the model's own translation, so that their rows can be compared."""
    trained, translation = scaling.trained_divisor(model.info), model.translate(text)
    other = "nothing" if trained == "√d_k" else "√d_k"
    return {
        trained: model.trace(text, translation),
        other: model.trace(text, translation, edits=[scaling.rescale(model.info, other)]),
    }
