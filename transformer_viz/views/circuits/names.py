"""What the page and its figures call the parts of a model, and the methods."""

from typing import Any

import pandas as pd

from transformer_viz.core.language import marked, tr
from transformer_viz.core.spec import Kind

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
_WITHOUT_LAYER = {
    "embeddings": marked("The token's embedding"),
    "positions": marked("Its position"),
    "biases": marked("Biases"),
}


def head_title(kind: Kind, layer: int, head: int) -> str:
    return tr(_HEADS[kind], layer=layer, head=head)


def part_title(row: Any) -> str:
    """Of a row of `contributions`."""
    if pd.notna(row["head"]):
        return head_title(row["kind"], row["layer"], row["head"])
    if pd.notna(row["layer"]):
        return tr("Feed-forward, layer {layer}", layer=row["layer"])
    return tr(_WITHOUT_LAYER[row["site"].rpartition(".")[2]])


def share(value: float) -> str:
    """Such as "64%" or "−12%"."""
    return f"{value:z.0%}".replace("-", "−")
