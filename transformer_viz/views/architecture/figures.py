"""The Architecture page's figures."""

from plotly.graph_objects import Figure

from transformer_viz.core.settings import BASE, ModelConfig
from transformer_viz.core.trace import Trace
from transformer_viz.generate.model import Model
from transformer_viz.views.architecture import calculator
from transformer_viz.views.architecture.block_values import block_values
from transformer_viz.views.architecture.charts import cost_bars, values_heatmap
from transformer_viz.views.architecture.diagram import diagram
from transformer_viz.views.shared.blocks import Block, blocks
from transformer_viz.views.shared.choices import at_least, one_of
from transformer_viz.views.shared.theme import of_heads

_USUAL_BLOCK = "decoder.0.cross"


def architecture(model: Model, block: str = _USUAL_BLOCK) -> Figure:
    """The model's diagram, with one block marked: by default cross-attention, or else self-attention."""
    if block == _USUAL_BLOCK and "cross" not in model.info.attention:
        block = f"{model.info.stacks[0]}.0.self"
    return diagram(model.info, _block(model, block))


def activations(model: Model, trace: Trace, block: str, tensor: str | None = None, head: int = 0) -> Figure:
    """One of a block's tensors, named as in its equations; by default the last."""
    tensors = block_values(model, trace, chosen := _block(model, block))
    values = tensors[one_of(tensors, tensor or list(tensors)[-1], "tensor")]
    if values.tensor.dim() == 3:
        figure = values_heatmap(values.of_head(one_of(range(model.info.heads), head, "head")))
        return of_heads(figure, [(chosen.kind, chosen.layer, head)])
    return values_heatmap(values)


def _block(model: Model, name: str) -> Block:
    every = blocks(model.info)
    return every[one_of(every, name, "block")]


def costs(model: Model | None = None, length: int = 25) -> Figure:
    """Parameters and FLOPs by part, at a model's sizes or the paper's base model's."""
    at_least(1, length=length)
    return costs_of(calculator.config_of(model.info) if model else BASE, length)


def costs_of(config: ModelConfig, length: int) -> Figure:
    return cost_bars(calculator.costs(config, length))
