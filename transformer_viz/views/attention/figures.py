"""The Attention page's figures."""

from collections.abc import Mapping, Sequence
from numbers import Integral

from plotly.graph_objects import Figure

from transformer_viz.analysis.ablation import Effect, check_predicts
from transformer_viz.core.edits import Edit, listed_edits
from transformer_viz.core.errors import InputError
from transformer_viz.core.language import tr
from transformer_viz.core.spec import Kind
from transformer_viz.core.trace import Rows, Trace
from transformer_viz.generate.model import Model
from transformer_viz.views.attention.ablation_chart import change_by_token
from transformer_viz.views.attention.head_steps import head_steps
from transformer_viz.views.attention.head_steps_chart import steps_figure
from transformer_viz.views.attention.links import Head, Link, word_maps
from transformer_viz.views.attention.links_chart import MOST_HEADS, links_figure
from transformer_viz.views.shared import map_charts, tiles
from transformer_viz.views.shared.choices import listed, one_of
from transformer_viz.views.shared.maps import MAIN_KIND, Axis, attention_map, chosen_kind, value_norms
from transformer_viz.views.shared.watched import AttentionMaps, Weights, as_maps

Source = Trace | AttentionMaps | Weights  # a trace, what `tv.watch` gives, or a plain tensor


def overview(trace: Source, kind: Kind = MAIN_KIND) -> Figure:
    """Every head of every layer. A model of one stack needs no `kind`."""
    return tiles.overview(
        attention_map(trace, kind) if isinstance(trace, Trace) else as_maps(trace).view(kind)
    )


def attention(
    traces: Source | Mapping[str, Source],
    kind: Kind = MAIN_KIND,
    layer: int = 0,
    head: int | None = None,
    *,
    lines: bool = False,
    words: bool = False,
    hide_special: bool = False,
    rows: Rows = "predicted",
    norms_from: Model | None = None,
) -> Figure:
    """One head or, without `head`, a layer's mean. Several traces by title stand side by side on one scale.

    `lines` draws lines between the sentences, `words` merges sub-words, and `rows` labels decoder rows by the
    token "predicted" or "read". Given the model as `norms_from`, weights are times their value's norm.
    The maps of `tv.watch`, or a plain tensor, may stand in for a trace, without `rows` and `norms_from`.
    """
    maps = {}
    for title, trace in listed(({"": traces} if isinstance(traces, Source) else traces).items(), "traces"):
        if not isinstance(trace, Trace):
            maps[title] = as_maps(trace).view(kind, layer, head, words=words, hide_special=hide_special)
            continue
        norms = value_norms(trace, chosen_kind(trace, kind), norms_from) if norms_from else None
        maps[title] = attention_map(
            trace, kind, layer, head, words=words, hide_special=hide_special, rows=rows, norms=norms
        )
    return side_by_side(maps, lines)


def side_by_side(maps: map_charts.Maps, lines: bool = False) -> Figure:
    return map_charts.lines(maps) if lines else map_charts.heatmap(maps, numbers=True)


def word_links(
    trace: Trace,
    word: str | int | None = None,
    to: str | int | None = None,
    *,
    kind: Kind | None = None,
    heads: Sequence[Head] | None = None,
) -> Figure:
    """The paper's Figures 3 to 5: the heads that link `word` to `to` most strongly, each in its colour.

    A word is its spelling or its place among the words. Without `to`, the heads that link it to any other;
    without either, two heads' links from every word. `heads` names your own as `(layer, head)`. `kind` is by
    default the first stack's self-attention.
    """
    maps = word_maps(trace, kind or trace.kinds[0])
    query, key = _place(maps.queries, word, "word"), _place(maps.keys, to, "to")
    link = Link.strongest(maps, key) if query is None and key is not None else Link(maps, query, key)
    heads = link.telling_heads() if heads is None else listed(heads, "heads")
    if len(heads) > MOST_HEADS or not all(map(_is_head, heads)):
        raise InputError(tr("heads takes up to {most} pairs, such as [(4, 3), (2, 0)].", most=MOST_HEADS))
    return links_figure(link, heads)


def inside_head(model: Model, trace: Trace, kind: Kind, layer: int, head: int, query: int) -> Figure:
    """One query's numbers, from q and the keys to the output, with whatever edits made `trace`."""
    one_of(range(model.info.heads), head, "head")
    one_of(range(len(attention_map(trace, kind, layer, head).weights)), query, "query")
    return steps_figure(head_steps(model, trace, kind, layer, head, query))


def ablation(model: Model, text: str, edits: Sequence[Edit]) -> Figure:
    """How `edits` change the log-probability of each token of the unedited output."""
    check_predicts(model, text)
    before, edits = model.predict(text), listed_edits(edits)
    return change_by_token(Effect(before, model.trace(text, before, edits=edits).log_probs.tolist()))


def _is_head(head: object) -> bool:
    return isinstance(head, Sequence) and len(head) == 2 and all(isinstance(each, Integral) for each in head)


def _place(axis: Axis, word: str | int | None, name: str) -> int | None:
    if isinstance(word, str):
        spelt = word if word in axis.labels else word.lower()  # some vocabularies have no capitals
        return axis.labels.index(one_of(dict.fromkeys(axis.labels), spelt, name))
    return None if word is None else one_of(range(len(axis.labels)), word, name)
