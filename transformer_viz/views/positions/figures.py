"""The figures of the Positions page."""

from collections.abc import Sequence

from plotly.graph_objects import Figure
from torch import Tensor

from transformer_viz.core.errors import InputError
from transformer_viz.core.trace import Trace
from transformer_viz.data.languages import language_name
from transformer_viz.generate.translator import Translator
from transformer_viz.views.positions import encoding as analysis
from transformer_viz.views.positions import encoding_charts as charts
from transformer_viz.views.positions.sentence_charts import (
    norms_chart,
    sentence_bias_chart,
    shuffle_chart,
    terms_chart,
)
from transformer_viz.views.positions.shuffle import shuffle_experiment
from transformer_viz.views.shared.choices import at_least, listed, one_of
from transformer_viz.views.shared.theme import BLUE


def positions(model: Translator, length: int = 64) -> Figure:
    """The model's table of positions or, for T5, its relative bias out to ±`length`."""
    at_least(1, length=length)
    table = model.position_table()
    if table is not None and model.info.positions == "relative":
        return charts.bias_chart(analysis.bias_by_offset(table.cpu(), min(length, table.size(1) // 2)))
    return charts.table_chart(_table(model)[:length])


def position_waves(model: Translator, dimensions: Sequence[int] = (0, 4, 8), length: int = 64) -> Figure:
    """Single dimensions of the table, along the positions."""
    at_least(1, length=length)
    chosen = [one_of(range(model.info.d_model), d, "A dimension") for d in listed(dimensions, "dimensions")]
    return charts.waves_chart(_table(model)[:length], chosen)


def position_similarity(*models: Translator, length: int = 40) -> Figure:
    """The cosine between every two positions, for each model."""
    at_least(1, length=length)
    tables = {model.name: _table(model)[:length] for model in listed(models, "models")}
    return charts.similarity_maps({name: analysis.cosine_similarities(t) for name, t in tables.items()})


def similarity_by_offset(model: Translator, offset: int = 2) -> Figure:
    """PE(p) · PE(p + k) against k at three positions p, with one `offset` marked."""
    table = _table(model)[:128]
    at = [len(table) // 4, len(table) // 2, 3 * len(table) // 4]
    return charts.offset_chart(analysis.similarity_by_offset(table, at, reach=30), offset)


def rotation(d_model: int = 512, position: int = 5, offset: int = 2) -> Figure:
    """The one rotation that takes PE(position) to PE(position + offset)."""
    at_least(2, d_model=d_model)
    return charts.rotation_chart(
        d_model, sorted({0, d_model // 32, d_model // 16, d_model // 8}), position, offset
    )


def inputs(model: Translator, trace: Trace, head: int = 0) -> Figure:
    """The sentence's embeddings, positions and their sum or, for T5, one head's bias on its scores."""
    table, title = model.position_table(), _title(model)
    if table is not None and model.info.positions == "relative":
        one_of(range(model.info.heads), head, "head")
        bias = analysis.relative_bias(table.cpu(), len(trace.source_tokens))[head]
        return sentence_bias_chart(bias, trace.source_tokens, title)
    return terms_chart(analysis.input_terms(trace), trace.source_tokens, title)


def embedding_norms(model: Translator, trace: Trace) -> Figure:
    """The length of each token's embedding against its position's."""
    scale = model.info.embedding_scale
    return norms_chart(analysis.input_norms(trace, scale), scale, _title(model))


def shuffle(model: Translator, text: str, seed: int = 0) -> Figure:
    """How far shuffling the words moves each token's encoder output."""
    result = shuffle_experiment(model, text, seed)
    return shuffle_chart(result.tokens, result.change, max(1, *result.change), BLUE, _title(model))


def _table(model: Translator) -> Tensor:
    table = model.position_table()
    if table is None or model.info.positions == "relative":
        raise InputError(f"{model.name} adds no position vectors to its embeddings.")
    return table.cpu()


def _title(model: Translator) -> str:
    return f"{language_name(model.info.source_language, 'Source')} token"
