"""The Attention page's figures."""

from collections.abc import Mapping, Sequence

from plotly.graph_objects import Figure

from transformer_viz.core.edits import Edit, listed_edits
from transformer_viz.core.spec import Kind
from transformer_viz.core.trace import Rows, Trace
from transformer_viz.generate.translator import Translator
from transformer_viz.views.attention.ablation import Effect
from transformer_viz.views.attention.ablation_chart import change_by_token
from transformer_viz.views.attention.head_steps import head_steps
from transformer_viz.views.attention.head_steps_chart import steps_figure
from transformer_viz.views.shared import map_charts as maps
from transformer_viz.views.shared.choices import listed, one_of
from transformer_viz.views.shared.maps import AttentionMap, attention_map, value_norms
from transformer_viz.views.shared.tiles import overview as tiled


def overview(trace: Trace, kind: Kind = "cross") -> Figure:
    """Every head of every layer."""
    return tiled(attention_map(trace, kind))


def attention(
    traces: Trace | Mapping[str, Trace],
    kind: Kind = "cross",
    layer: int = 0,
    head: int | None = None,
    *,
    lines: bool = False,
    words: bool = False,
    hide_special: bool = False,
    rows: Rows = "predicted",
    norms_from: Translator | None = None,
) -> Figure:
    """One head or, without `head`, a layer's mean. Several traces by title stand side by side on one scale.

    `lines` draws lines between the sentences, `words` merges sub-words, and `rows` labels decoder rows by the
    token "predicted" or "read". Given the model as `norms_from`, weights are times their value's norm.
    """

    def shown(trace: Trace) -> AttentionMap:
        norms = value_norms(trace, kind, norms_from) if norms_from else None
        return attention_map(
            trace, kind, layer, head, words=words, hide_special=hide_special, rows=rows, norms=norms
        )

    titled = {"": traces} if isinstance(traces, Trace) else traces
    drawn = {title: shown(trace) for title, trace in listed(titled.items(), "traces")}
    return maps.lines(drawn) if lines else maps.heatmap(drawn, numbers=True)


def inside_head(model: Translator, trace: Trace, kind: Kind, layer: int, head: int, query: int) -> Figure:
    """One query's numbers, from q and the keys to the output, with whatever edits made `trace`."""
    one_of(range(model.info.heads), head, "head")
    one_of(range(len(attention_map(trace, kind, layer, head).weights)), query, "query")
    return steps_figure(head_steps(trace, model.info, kind, layer, head, query))


def ablation(model: Translator, text: str, edits: Sequence[Edit]) -> Figure:
    """How `edits` change the log-probability of each token of the unedited translation."""
    before, edits = model.translate(text), listed_edits(edits)
    edited = model.trace(text, before, edits=edits).log_probs.tolist()
    return change_by_token(Effect(before, model.translate(text, edits=edits), edited))
