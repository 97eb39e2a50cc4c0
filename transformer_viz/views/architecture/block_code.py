"""The modules behind a block: their weights and their source code."""

import inspect
from collections import Counter
from dataclasses import dataclass
from textwrap import dedent

import pandas as pd
from torch import Tensor

from transformer_viz.generate.model import Model, log_probs_of
from transformer_viz.views.shared.blocks import Block, blocks


@dataclass(frozen=True)
class Source:
    place: str  # the module and the name in it
    code: str


def weights(model: Model, block: Block) -> pd.DataFrame:
    """The block's learned tensors: name, shape, parameters, and whether another block shares them."""
    names: dict[Tensor, str] = {tensor: name for name, tensor in model.network.named_parameters()}
    held = {name: _tensors(model, each) for name, each in blocks(model.info).items()}
    uses = Counter(tensor for tensors in held.values() for tensor in tensors)
    rows = [
        (names[tensor], " × ".join(map(str, tensor.shape)), tensor.numel(), uses[tensor] > 1)
        for tensor in held[block.name]
    ]
    return pd.DataFrame(rows, columns=["name", "shape", "parameters", "shared"])


def sources(model: Model, block: Block) -> list[Source]:
    """The code that runs when this model computes `block`."""
    role = model.info.positions if block.role == "positions" else block.role
    code = [log_probs_of] if role == "softmax" else model.code[role]
    return [Source(f"{one.__module__}.{one.__qualname__}", dedent(inspect.getsource(one))) for one in code]


def _tensors(model: Model, block: Block) -> list[Tensor]:
    if block.role == "positions" and model.info.positions == "sinusoidal":
        return []  # Marian stores them as weights, but they are not learned
    modules = [module for name, module in model.parts.items() if f"{name}.".startswith(f"{block.name}.")]
    inner = block.role != "positions"  # ours keeps its table beside the embeddings, in one module
    return list(dict.fromkeys(tensor for module in modules for tensor in module.parameters(recurse=inner)))
