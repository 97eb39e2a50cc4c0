"""What the page and its figures call the parts of a model, and the methods."""

from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

from transformer_viz.core.language import marked, tr
from transformer_viz.core.spec import ATTENTION, Kind, Stack
from transformer_viz.core.words import token_label
from transformer_viz.generate.model import Model
from transformer_viz.views.circuits.parts import Block, Part

METHOD_NAMES = {
    "occlusion": marked("Occlusion"),
    "gradient": marked("Gradient × input"),
    "integrated_gradients": marked("Integrated gradients"),
}
_HEADS = {
    "encoder": marked("Encoder layer {layer}, head {head}"),
    "decoder": marked("Decoder layer {layer}, head {head}"),
    "cross": marked("Cross-attention layer {layer}, head {head}"),
}
_EDGES = {
    "encoder": marked("Encoder layer {layer}: “{query}” looks at “{key}”"),
    "decoder": marked("Decoder layer {layer}: “{query}” looks at “{key}”"),
    "cross": marked("Cross-attention layer {layer}: “{query}” looks at “{key}”"),
}
_BLOCKS = {
    "encoder": marked("Encoder layer {layer}: feed-forward at “{token}”"),
    "decoder": marked("Decoder layer {layer}: feed-forward at “{token}”"),
}
SUBLAYER_NAMES = {
    "self": marked("Self-attention"),
    "cross": marked("Cross-attention"),
    "feed_forward": marked("Feed-forward"),
}
_WITHOUT_LAYER = {
    "embeddings": marked("The token's embedding"),
    "positions": marked("Its position"),
    "biases": marked("Biases"),
}


def head_title(kind: Kind, layer: int, head: int) -> str:
    return tr(_HEADS[kind], layer=layer, head=head)


def title_of(part: Part, tokens: Mapping[Stack, Mapping[int, str]]) -> str:
    def at(stack: Stack, position: int) -> str:
        return token_label(tokens[stack].get(position, ""))

    if isinstance(part, Block):
        return tr(_BLOCKS[part.stack], layer=part.layer, token=at(part.stack, part.position))
    place = ATTENTION[part.kind]
    return tr(
        _EDGES[part.kind], layer=part.layer, query=at(place.queries, part.query), key=at(place.keys, part.key)
    )


def labels(model: Model, ids: Sequence[int]) -> list[str]:
    """Of tokens in the output, or of a classifier's labels."""
    return [token_label(token) for token in model.output_tokens(ids)]


def part_title(row: Any) -> str:
    """Of a row of `contributions`."""
    if pd.notna(row["head"]):
        return head_title(row["kind"], row["layer"], row["head"])
    if pd.notna(row.get("neuron")):
        return tr("Layer {layer}, neuron {neuron}", layer=row["layer"], neuron=row["neuron"])
    if pd.notna(row["layer"]):
        return tr("Feed-forward, layer {layer}", layer=row["layer"])
    return tr(_WITHOUT_LAYER[row["site"].rpartition(".")[2]])


def share(value: float) -> str:
    """Such as "64%" or "−12%"."""
    return f"{value:z.0%}".replace("-", "−")
