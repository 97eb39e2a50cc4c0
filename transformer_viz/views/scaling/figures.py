"""The Scaling page's figures."""

from collections.abc import Mapping

from plotly.graph_objects import Figure

from transformer_viz.core.spec import Kind
from transformer_viz.core.trace import Trace
from transformer_viz.generate.model import Model
from transformer_viz.views.scaling import scores as scaling
from transformer_viz.views.scaling.charts import histogram_chart, saturation_chart, sweep_chart
from transformer_viz.views.shared.choices import at_least, one_of
from transformer_viz.views.shared.maps import MAIN_KIND, chosen_kind
from transformer_viz.views.shared.run_logs import SATURATION_MEASURES


def scale_sweep(measure: str = "top_weight", keys: int = 20) -> Figure:
    """The saturation of a softmax over random keys against d_k, divided by √d_k, by nothing and by d_k."""
    at_least(2, keys=keys)
    return sweep_chart(scaling.sweep_d_k(keys), one_of(SATURATION_MEASURES, measure, "measure"))


def score_histograms(model: Model, text: str, kind: Kind = MAIN_KIND) -> Figure:
    """The sentence's scores with and without √d_k."""
    return histograms_of(_scale_on_and_off(model, text), kind)


def head_saturation(model: Model, text: str, kind: Kind = MAIN_KIND, measure: str = "top_weight") -> Figure:
    """Each head's saturation with and without √d_k."""
    return saturation_of(_scale_on_and_off(model, text), kind, measure)


def histograms_of(traces: Mapping[str, Trace], kind: Kind) -> Figure:
    """`traces` are of one text, by divisor."""
    return histogram_chart(scaling.score_histograms(traces, _known(traces, kind)))


def saturation_of(traces: Mapping[str, Trace], kind: Kind, measure: str) -> Figure:
    by_head = scaling.saturation_by_head(traces, _known(traces, kind))
    return saturation_chart(by_head, one_of(SATURATION_MEASURES, measure, "measure"))


def _known(traces: Mapping[str, Trace], kind: Kind) -> Kind:
    trace = next(iter(traces.values()))
    return one_of(trace.kinds, chosen_kind(trace, kind), "kind")


def _scale_on_and_off(model: Model, text: str) -> dict[str, Trace]:
    """A translator reads its own translation in both passes, so that their rows can be compared."""
    trained = scaling.trained_divisor(model.info)
    target = model.predict(text) if model.task.translates else None
    other = "nothing" if trained == "√d_k" else "√d_k"
    return {
        trained: model.trace(text, target),
        other: model.trace(text, target, edits=[scaling.rescale(model.info, other)]),
    }
