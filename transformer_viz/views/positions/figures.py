"""The figures of the Positions page."""

from collections.abc import Mapping, Sequence

from plotly.graph_objects import Figure
from torch import Tensor

from transformer_viz.core.language import tr
from transformer_viz.core.trace import Trace
from transformer_viz.data.languages import language_name
from transformer_viz.generate.model import Model
from transformer_viz.views.positions import encoding as analysis
from transformer_viz.views.positions import encoding_charts as charts
from transformer_viz.views.positions.sentence_charts import (
    norms_chart,
    sentence_bias_chart,
    shuffle_chart,
    terms_chart,
)
from transformer_viz.views.positions.shuffle import Shuffle, shuffle_experiment
from transformer_viz.views.shared.choices import at_least, listed, one_of
from transformer_viz.views.shared.theme import BLUE, of_heads
from transformer_viz.views.shared.waves import alternates


def positions(model: Model, length: int = 64) -> Figure:
    """The model's table of positions, the cosines of its rotations, or its relative bias out to ±`length`."""
    at_least(1, length=length)
    if (bias := analysis.own_bias(model)) is not None:
        return charts.bias_chart(analysis.bias_by_offset(bias, length))
    return charts.table_chart(analysis.own_table(model)[:length], _rotates(model), alternates(model.info))


def position_waves(model: Model, dimensions: Sequence[int] = (0, 4, 8), length: int = 64) -> Figure:
    """Single dimensions of the table, along the positions. A rotary model's are its pairs."""
    at_least(1, length=length)
    table = analysis.own_table(model)[:length]
    chosen = [one_of(range(table.size(1)), d, "A dimension") for d in listed(dimensions, "dimensions")]
    return charts.waves_chart(table, chosen, _rotates(model))


def position_similarity(*models: Model, length: int = 40) -> Figure:
    """The cosine between every two positions, for each model."""
    at_least(1, length=length)
    return table_similarity(
        {one.name: analysis.own_vectors(one)[:length] for one in listed(models, "models")}
    )


def table_similarity(tables: Mapping[str, Tensor]) -> Figure:
    return charts.similarity_maps(
        {name: analysis.cosine_similarities(table) for name, table in tables.items()}
    )


def similarity_by_offset(model: Model, offset: int = 2, *, position: int | None = None) -> Figure:
    """PE(p) · PE(p + k) against k at three positions p, from `position` on, with one `offset` marked."""
    return charts.offset_chart(analysis.own_similarity(model, position), offset, _rotates(model))


def rotation(d_model: int = 512, position: int = 5, offset: int = 2, *, model: Model | None = None) -> Figure:
    """The one rotation that takes PE(position) to PE(position + offset), or a rotary `model`'s own."""
    at_least(2, d_model=d_model)
    speeds = analysis.speeds(d_model, model)
    pairs = sorted({0, len(speeds) // 16, len(speeds) // 8, len(speeds) // 4})
    return charts.rotation_chart(
        d_model, pairs, position, offset, speeds if model and _rotates(model) else None
    )


def inputs(model: Model, trace: Trace, head: int = 0) -> Figure:
    """The sentence's embeddings, positions and their sum; or one head's relative bias or turned queries."""
    tokens, title, stack = trace.source_tokens, _title(model), model.info.stacks[0]
    if model.info.positions not in ("relative", "rotary"):
        return terms_chart(analysis.input_terms(trace), tokens, title, alternates(model.info))
    one_of(range(model.info.heads), head, "head")
    if _rotates(model):
        return of_heads(
            terms_chart(analysis.turned_queries(model, trace, head), tokens, title), [(stack, 0, head)]
        )
    bias = model.position_bias(stack, len(tokens))[head].cpu()
    return of_heads(sentence_bias_chart(bias, tokens, title), [(stack, None, head)])


def embedding_norms(model: Model, trace: Trace) -> Figure:
    """The length of each token's embedding against its position's."""
    scale = model.info.embedding_scale
    return norms_chart(analysis.input_norms(trace, scale), scale, _title(model))


def shuffle(model: Model, text: str, seed: int = 0) -> Figure:
    """How far shuffling the words moves each token's output of the first stack."""
    result = shuffle_experiment(model, text, seed)
    return shuffle_figure(model, result, max(1, *result.change))


def shuffle_figure(model: Model, result: Shuffle, top: float, colour: str = BLUE) -> Figure:
    return shuffle_chart(result.tokens, result.change, top, colour, _title(model))


def _rotates(model: Model) -> bool:
    return model.info.positions == "rotary"


def _title(model: Model) -> str:
    language = language_name(model.info.source_language)
    return tr("{language} token", language=language) if language else tr("Token")
