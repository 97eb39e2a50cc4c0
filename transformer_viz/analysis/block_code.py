"""The modules behind a block: their weights and their source code."""

import inspect
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from textwrap import dedent
from typing import Any

import pandas as pd
import torch
from torch import Tensor, nn

from transformer_viz.analysis.blocks import SUBLAYERS, Block
from transformer_viz.backends.translator import Translator
from transformer_viz.model import Transformer
from transformer_viz.model.attention import MultiHeadAttention, attention, causal_mask
from transformer_viz.model.embeddings import Embeddings, sinusoids
from transformer_viz.model.layers import AddAndNorm, FeedForward, NormThenAdd

_BART_LAYER, _T5_LAYER = "model.{stack}.layers.{layer}.", "{stack}.block.{layer}.layer."
_BART = {
    "embedding": "model.{stack}.embed_tokens",
    "positions": "model.{stack}.embed_positions",
    "input_norm": "model.{stack}.layernorm_embedding",
    "self": _BART_LAYER + "self_attn",
    "self_norm": _BART_LAYER + "self_attn_layer_norm",
    "cross": _BART_LAYER + "encoder_attn",
    "cross_norm": _BART_LAYER + "encoder_attn_layer_norm",
    "feed_forward": f"{_BART_LAYER}fc1 {_BART_LAYER}fc2",
    "feed_forward_norm": _BART_LAYER + "final_layer_norm",
    "linear": "lm_head",
}
_PATHS = {  # of the modules that hold each part's weights
    "transformer-viz": {
        "embedding": "embeddings.tokens",
        "positions": "embeddings.positions",
        "self": "{stack}.{layer}.self_attention",
        "self_norm": "{stack}.{layer}.self_residual",
        "cross": "{stack}.{layer}.cross_attention",
        "cross_norm": "{stack}.{layer}.cross_residual",
        "feed_forward": "{stack}.{layer}.feed_forward",
        "feed_forward_norm": "{stack}.{layer}.feed_forward_residual",
        "final_norm": "{stack}_norm",
        "linear": "embeddings.tokens",
    },
    "marian": _BART,
    "bart": _BART,
    "t5": {
        "embedding": "{stack}.embed_tokens",
        "positions": "{stack}.block.0.layer.0.SelfAttention.relative_attention_bias",
        "self": _T5_LAYER + "0.SelfAttention",
        "self_norm": _T5_LAYER + "0.layer_norm",
        "cross": _T5_LAYER + "1.EncDecAttention",
        "cross_norm": _T5_LAYER + "1.layer_norm",
        "feed_forward": _T5_LAYER + "{last}.DenseReluDense",
        "feed_forward_norm": _T5_LAYER + "{last}.layer_norm",
        "final_norm": "{stack}.final_layer_norm",
        "linear": "lm_head",
    },
}
_OUR_CODE: dict[str, list[Callable[..., Any]]] = {
    "embedding": [Embeddings.forward],
    "positions": [Embeddings.forward],
    "encoder": [attention, MultiHeadAttention],
    "decoder": [causal_mask, attention, MultiHeadAttention],
    "cross": [attention, MultiHeadAttention],
    "feed_forward": [FeedForward],
    "add_norm": [AddAndNorm],
    "pre_norm": [NormThenAdd],
    "final_norm": [Transformer.encode, Transformer.decode],
    "linear": [Embeddings.logits],
}


@dataclass(frozen=True)
class Source:
    place: str  # the module and the name in it
    code: str


def weights(model: Translator, block: Block) -> pd.DataFrame:
    """The block's learned tensors: name, shape, parameters, and whether another block shares them."""
    # Marian stores its sinusoids as weights.
    fixed = block.role == "positions" and model.info.positions == "sinusoidal"
    paths = [] if fixed else _paths(model, block)
    named = list(_network(model).named_parameters(remove_duplicate=False))
    uses = Counter(id(tensor) for _, tensor in named)
    ours = model.info.family == "transformer-viz"
    ours_and_tied = ours and block.role in ("embedding", "positions", "linear")
    rows = [
        (name, " × ".join(map(str, tensor.shape)), tensor.numel(), ours_and_tied or uses[id(tensor)] > 1)
        for name, tensor in named
        if any(f"{name}.".startswith(f"{path}.") for path in paths)
        and (block.role == "positions" or "relative_attention_bias" not in name)
    ]
    return pd.DataFrame(rows, columns=["name", "shape", "parameters", "shared"])


def sources(model: Translator, block: Block) -> list[Source]:
    """The code that runs when this model computes `block`."""
    code: list[Any]
    if block.role == "softmax":
        code = [Translator._log_probs]
    elif model.info.family != "transformer-viz":
        code = _hugging_face_code(model, block)
    else:
        sinusoidal = block.role == "positions" and model.info.positions == "sinusoidal"
        code = [sinusoids] * sinusoidal + _OUR_CODE[block.role]
    return [Source(f"{one.__module__}.{one.__qualname__}", dedent(inspect.getsource(one))) for one in code]


@torch.no_grad()
def normalised(model: Translator, norm: Block, x: Tensor) -> Tensor:
    """What a pre-norm sub-layer reads, which no hook site holds."""
    module = _network(model).get_submodule(_paths(model, norm)[0])
    return getattr(module, "norm", module)(x.to(model.backend.device)).cpu()


@torch.no_grad()
def position_bias(model: Translator, block: Block, length: int) -> Tensor:
    """T5's `[head, query, key]` bias, which no hook site holds either."""
    return _owner(model, block).compute_bias(length, length)[0].cpu()


def _hugging_face_code(model: Translator, block: Block) -> list[Any]:
    from transformer_viz.backends.huggingface.backend import HuggingFaceBackend
    from transformer_viz.backends.huggingface.sites import probed_attention

    if block.role == "linear":
        return [HuggingFaceBackend.project]
    module = _network(model).get_submodule(_paths(model, block)[0])
    if block.role == "positions" and model.info.positions == "relative":
        return [type(_owner(model, block)).compute_bias]
    if block.kind:
        return [probed_attention, type(module).forward]
    if type(module).__module__.startswith("torch."):  # a bare nn.Linear or the like: show what calls it
        return [type(_owner(model, block)).forward]
    return [type(module)]


def _owner(model: Translator, block: Block) -> Any:
    """The module that holds the block's own."""
    return _network(model).get_submodule(_paths(model, block)[0].rpartition(".")[0])


def _paths(model: Translator, block: Block) -> list[str]:
    template = _PATHS[model.info.family].get(block.part, "")
    return template.format(stack=block.stack, layer=block.layer, last=len(SUBLAYERS[block.stack]) - 1).split()


def _network(model: Translator) -> nn.Module:
    return model.backend.model  # type: ignore[attr-defined]
