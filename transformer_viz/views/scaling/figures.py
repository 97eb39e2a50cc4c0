"""The Scaling page's figures."""

from plotly.graph_objects import Figure

from transformer_viz.core.spec import KINDS, Kind
from transformer_viz.core.trace import Trace
from transformer_viz.generate.translator import Translator
from transformer_viz.views.scaling import scores as scaling
from transformer_viz.views.scaling.charts import histogram_chart, saturation_chart, sweep_chart
from transformer_viz.views.shared.choices import at_least, one_of
from transformer_viz.views.shared.run_logs import SATURATION_MEASURES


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


def _scale_on_and_off(model: Translator, text: str) -> dict[str, Trace]:
    """Both passes read the model's own translation, so that their rows can be compared."""
    trained, translation = scaling.trained_divisor(model.info), model.translate(text)
    other = "nothing" if trained == "√d_k" else "√d_k"
    return {
        trained: model.trace(text, translation),
        other: model.trace(text, translation, edits=[scaling.rescale(model.info, other)]),
    }
