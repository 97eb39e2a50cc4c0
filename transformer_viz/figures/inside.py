"""The figures of the Attention, Heads and Architecture pages."""

from collections.abc import Mapping, Sequence

from plotly.graph_objects import Figure

from transformer_viz.analysis import survey as surveys
from transformer_viz.analysis.ablation import Effect
from transformer_viz.analysis.block_values import block_values
from transformer_viz.analysis.blocks import Block, blocks
from transformer_viz.analysis.head_steps import head_steps
from transformer_viz.analysis.maps import AttentionMap, attention_map, value_norms
from transformer_viz.analysis.survey_files import saved_survey
from transformer_viz.analysis.survey_sentences import Sentences, built_in
from transformer_viz.charts import attention as maps
from transformer_viz.charts.ablation import change_by_token
from transformer_viz.charts.architecture import values_heatmap
from transformer_viz.charts.diagram import diagram
from transformer_viz.charts.head_steps import steps_figure
from transformer_viz.charts.heads import head_map, pruning_curve
from transformer_viz.charts.overview import overview as tiled
from transformer_viz.core.edits import Edit, listed_edits
from transformer_viz.core.errors import InputError
from transformer_viz.core.spec import Kind
from transformer_viz.core.trace import Rows, Trace
from transformer_viz.figures.choices import listed, one_of
from transformer_viz.generate.translator import Translator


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


def survey(model: Translator, show: str = "importance", texts: Sequence[str] = ()) -> Figure:
    """One statistic of every head or, with `show="pruning"`, the quality as heads are removed.

    Without `texts` it takes the built-in sentences. A survey that is not shipped takes a minute or more.
    """
    one_of([*surveys.COLUMNS, "pruning"], show, "show")
    info, texts = model.info, listed(texts, "texts", or_none=True)
    sentences = Sentences(tuple(texts)) if texts else built_in(info.source_language, info.target_language)
    if sentences is None:
        raise InputError("There are no built-in sentences in this model's language. Pass some as texts.")
    found = saved_survey(model, sentences) or surveys.survey(model, sentences)
    return pruning_curve(found.pruning) if show == "pruning" else head_map(found.heads, show)


def architecture(model: Translator, block: str = "decoder.0.cross") -> Figure:
    """The model's diagram, with one block marked."""
    return diagram(model.info, _block(model, block))


def activations(
    model: Translator, trace: Trace, block: str, tensor: str | None = None, head: int = 0
) -> Figure:
    """One of a block's tensors, named as in its equations; by default the last."""
    tensors = block_values(model, trace, _block(model, block))
    values = tensors[one_of(tensors, tensor or list(tensors)[-1], "tensor")]
    if values.tensor.dim() == 3:
        values = values.of_head(one_of(range(model.info.heads), head, "head"))
    return values_heatmap(values)


def _block(model: Translator, name: str) -> Block:
    every = blocks(model.info)
    return every[one_of(every, name, "block")]
