"""One decoding step of an unedited model, without the modules in between.

A step multiplies so few rows that calling modules and probes costs as much as the arithmetic. This is
`Transformer.decode` for the newest position alone, on the same weights, and a test holds the two equal.
"""

from collections.abc import Callable
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from transformer_viz.model.cache import DecoderCache, KeysAndValues
from transformer_viz.model.transformer import Transformer


class DecodingStep:
    def __init__(self, model: Transformer) -> None:
        self.model = model
        self.layers = [_Layer(layer, model) for layer in model.decoder]

    def __call__(self, tokens: Tensor, memory: Tensor, source_visible: Tensor, cache: DecoderCache) -> Tensor:
        """`[row]` tokens to `[row, vocabulary]` logits."""
        x = self.model.embeddings(tokens[:, None], start=cache.length)[:, 0]
        for layer, own, cross in zip(self.layers, cache.own, cache.cross, strict=True):
            x = layer(x, memory, source_visible, own, cross)
        # For a few rows, W xᵀ runs about twice as fast as x Wᵀ.
        return (self.model.embeddings.tokens.weight[:-1] @ self.model.decoder_norm(x).T).T


class _Layer:
    def __init__(self, layer: Any, model: Transformer) -> None:
        own, cross, feed_forward = layer.self_attention, layer.cross_attention, layer.feed_forward
        self.heads, self.scale = model.config.heads, 1 / model.config.score_divisor
        self.pre_norm = model.config.norm == "pre"
        self.query, self.key, self.value, self.output = map(
            _bare, (own.query, own.key, own.value, own.output)
        )
        self.cross, self.cross_query, self.cross_output = cross, _bare(cross.query), _bare(cross.output)
        self.expand, self.contract = _bare(feed_forward.expand), _bare(feed_forward.contract)
        residuals = (layer.self_residual, layer.cross_residual, layer.feed_forward_residual)
        self.norms = [_bare(residual.norm) for residual in residuals]

    def __call__(
        self, x: Tensor, memory: Tensor, source_visible: Tensor, own: KeysAndValues, cross: KeysAndValues
    ) -> Tensor:
        rows = len(x)
        by_head = (rows, self.heads, 1, -1)

        def attend_to_target(y: Tensor) -> Tensor:
            k, v = own.extend(self.key(y).view(by_head), self.value(y).view(by_head))
            heads = F.scaled_dot_product_attention(self.query(y).view(by_head), k, v, scale=self.scale)
            return self.output(heads.reshape(rows, -1))

        def attend_to_source(y: Tensor) -> Tensor:
            if not cross.complete:
                cross.extend(*(self.cross.split_heads(w(memory)) for w in (self.cross.key, self.cross.value)))
            q = self.cross_query(y).view(by_head)
            heads = F.scaled_dot_product_attention(
                q, cross.keys, cross.values, source_visible, scale=self.scale
            )
            return self.cross_output(heads.reshape(rows, -1))

        def feed_forward(y: Tensor) -> Tensor:
            return self.contract(self.expand(y).relu_())

        for sublayer, norm in zip(
            (attend_to_target, attend_to_source, feed_forward), self.norms, strict=True
        ):
            x = x + sublayer(norm(x)) if self.pre_norm else norm(x + sublayer(x))
        return x


def _bare(module: nn.Linear | nn.LayerNorm) -> Callable[[Tensor], Tensor]:
    """The module as a plain function. It shares the parameters, so it follows a model in training."""
    weight, bias = module.weight, module.bias
    if isinstance(module, nn.Linear):
        return lambda x: F.linear(x, weight, bias)
    shape, eps = module.normalized_shape, module.eps
    return lambda x: torch.layer_norm(x, shape, weight, bias, eps)
