"""The Architecture page's figures."""

from plotly.graph_objects import Figure

from transformer_viz.core.settings import BASE
from transformer_viz.core.trace import Trace
from transformer_viz.generate.translator import Translator
from transformer_viz.views.architecture import calculator
from transformer_viz.views.architecture.block_values import block_values
from transformer_viz.views.architecture.charts import cost_bars, values_heatmap
from transformer_viz.views.architecture.diagram import diagram
from transformer_viz.views.shared.blocks import Block, blocks
from transformer_viz.views.shared.choices import at_least, one_of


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


def costs(model: Translator | None = None, length: int = 25) -> Figure:
    """Parameters and FLOPs by part, at a model's sizes or the paper's base model's."""
    at_least(1, length=length)
    return cost_bars(calculator.costs(calculator.config_of(model.info) if model else BASE, length))
