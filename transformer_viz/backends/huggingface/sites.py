"""Our hook sites inside transformers' modules.

Their forward methods take no probe, so the hooks are installed once and find the calling thread's probe in
a ContextVar. Nothing that belongs to a call is stored on the model.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any

import torch.nn.functional as F
from torch import Tensor, nn
from transformers import AttentionInterface, AttentionMaskInterface
from transformers.masking_utils import eager_mask

from transformer_viz.probe import NO_PROBE, Probe

ATTENTION = "transformer_viz"

_call: ContextVar[tuple[Probe, int]] = ContextVar("probe_and_rows", default=(NO_PROBE, 1))


@contextmanager
def probing(probe: Probe, rows: int) -> Iterator[None]:
    token = _call.set((probe, rows))
    try:
        yield
    finally:
        _call.reset(token)


def probed_attention(
    module: Any,
    q: Tensor,
    k: Tensor,
    v: Tensor,
    mask: Tensor | None,
    scaling: float,
    position_bias: Tensor | None = None,
    **_: Any,
) -> tuple[Tensor, None]:
    """Equation 1 with an additive mask, and with T5's position bias as part of the scores."""
    probe = _call.get()[0].at(module.probe_scope)
    if probe.watches("raw_scores", "scores", "weights"):
        scores = probe("raw_scores", q @ k.mT) * scaling
        scores = probe("scores", scores if position_bias is None else scores + position_bias)
        heads = probe("weights", (scores if mask is None else scores + mask).softmax(-1)) @ v
    else:
        if position_bias is not None:
            mask = position_bias if mask is None else mask + position_bias
        heads = F.scaled_dot_product_attention(q, k, v, mask, scale=scaling)
    return probe("heads", heads).transpose(1, 2), None


AttentionInterface.register(ATTENTION, probed_attention)
AttentionMaskInterface.register(ATTENTION, eager_mask)  # without this, every mask silently vanishes


@dataclass(frozen=True)
class Block:
    """One sub-layer's modules."""

    last: nn.Linear  # W^O, or the feed-forward block's W₂
    residual: nn.Module  # whose output goes on to the next sub-layer
    attention: nn.Module | None = None
    projections: tuple[nn.Linear, ...] = ()  # of q, k and v


def find_blocks(model: Any) -> dict[str, Block]:
    """Every sub-layer by its scope, such as "decoder.2.cross"."""
    t5 = model.config.model_type == "t5"
    return {
        f"{name}.{index}.{scope}": block
        for name, stack in _stacks(model)
        for index, layer in enumerate(stack.block if t5 else stack.layers)
        for scope, block in (_t5_blocks(layer) if t5 else _bart_blocks(layer))
    }


def _t5_blocks(layer: Any) -> Iterator[tuple[str, Block]]:
    *attending, feed_forward = layer.layer
    for scope, sublayer in zip(("self", "cross"), attending, strict=False):
        a = sublayer.SelfAttention if scope == "self" else sublayer.EncDecAttention
        yield scope, Block(a.o, sublayer, a, (a.q, a.k, a.v))
    yield "feed_forward", Block(feed_forward.DenseReluDense.wo, feed_forward)


def _bart_blocks(layer: Any) -> Iterator[tuple[str, Block]]:
    for scope, name in (("self", "self_attn"), ("cross", "encoder_attn")):
        if a := getattr(layer, name, None):
            norm = getattr(layer, f"{name}_layer_norm")
            yield scope, Block(a.out_proj, norm, a, (a.q_proj, a.k_proj, a.v_proj))
    yield "feed_forward", Block(layer.fc2, layer.final_layer_norm)


def install_sites(model: Any, blocks: dict[str, Block], heads: int) -> None:
    for name, stack in _stacks(model):
        _tap_embeddings(stack.embed_tokens, f"{name}.embeddings", getattr(stack, "embed_scale", 1.0))
        if model.config.model_type == "t5":
            _tap_input(stack.block[0], f"{name}.input")
        else:
            _tap_positions(stack.embed_positions, f"{name}.positions")
            _tap_input(stack.layers[0], f"{name}.input")
        _tap_output(getattr(stack, "final_layer_norm", None) or stack.layers[-1], f"{name}.output")

    for scope, block in blocks.items():
        if block.attention is None:
            _tap_input(block.last, f"{scope}.hidden")
        else:
            block.attention.probe_scope = scope  # type: ignore[assignment]
            for name, projection in zip("qkv", block.projections, strict=True):
                _tap_heads(projection, f"{scope}.{name}", heads)
        _tap_output(block.last, f"{scope}.output")
        _tap_output(block.residual, f"{scope}.residual")


def _stacks(model: Any) -> list[tuple[str, Any]]:
    return [("encoder", model.get_encoder()), ("decoder", model.get_decoder())]


def _tap(module: nn.Module, site: str, through: Callable[[Probe, Any], Any]) -> None:
    def hook(_module: nn.Module, _inputs: Any, output: Any) -> Any:
        probe = _call.get()[0]
        return through(probe, output) if probe.watches(site) else None

    module.register_forward_hook(hook)


def _tap_input(module: nn.Module, site: str) -> None:
    module.register_forward_pre_hook(lambda _, inputs: (_call.get()[0](site, inputs[0]), *inputs[1:]))


def _tap_output(module: nn.Module, site: str) -> None:
    def through(probe: Probe, x: Tensor | tuple[Tensor, ...]) -> Any:
        return (probe(site, x[0]), *x[1:]) if isinstance(x, tuple) else probe(site, x)

    _tap(module, site, through)


def _tap_heads(projection: nn.Module, site: str, heads: int) -> None:
    def through(probe: Probe, x: Tensor) -> Tensor:
        return probe(site, x.unflatten(2, (heads, -1)).transpose(1, 2)).transpose(1, 2).flatten(2)

    _tap(projection, site, through)


def _tap_embeddings(embedding: nn.Module, site: str, later_scale: float) -> None:
    """The site holds scaled embeddings, and Marian scales them only after this module."""
    _tap(embedding, site, lambda probe, x: probe(site, x * later_scale) / later_scale)


def _tap_positions(embedding: nn.Module, site: str) -> None:
    """transformers leaves the batch axis to broadcasting; the site has it."""
    _tap(embedding, site, lambda probe, x: probe(site, x.expand(_call.get()[1], *x.shape[-2:])))
