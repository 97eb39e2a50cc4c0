"""Decoding with an unedited model, without the modules in between.

A step multiplies so few rows that calling modules and probes is a large part of its cost. This is
`Transformer.decode` for the newest position alone, on the same weights, and a test holds the two equal.
A sentence's beam also shares one copy of the source's keys and values.
"""

from collections.abc import Callable
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from transformer_viz.config import ModelConfig
from transformer_viz.model import Transformer
from transformer_viz.model.attention import MultiHeadAttention, padding_mask
from transformer_viz.model.cache import DecoderCache, KeysAndValues


class PlainLayer:
    """A decoder layer's projections as bare functions. They share its parameters, so they follow training."""

    def __init__(self, layer: Any, config: ModelConfig) -> None:
        own, cross, feed_forward = layer.self_attention, layer.cross_attention, layer.feed_forward
        self.heads, self.scale, self.pre_norm = config.heads, 1 / config.score_divisor, config.norm == "pre"
        self.query, self.key, self.value, self.output = map(_bare, _projections(own))
        self.cross_query, self.cross_key, self.cross_value, self.cross_output = map(
            _bare, _projections(cross)
        )
        self.expand, self.contract = _bare(feed_forward.expand), _bare(feed_forward.contract)
        residuals = (layer.self_residual, layer.cross_residual, layer.feed_forward_residual)
        self.norms = [_bare(residual.norm) for residual in residuals]

    def __call__(self, x: Tensor, own: KeysAndValues, cross: KeysAndValues, source_visible: Tensor) -> Tensor:
        """`x` is `[sentence × beam, d_model]`."""
        rows, sentences = x.size(0), source_visible.size(0)
        by_head = (rows, self.heads, 1, -1)

        def attend_to_target(y: Tensor) -> Tensor:
            k, v = own.extend(self.key(y).view(by_head), self.value(y).view(by_head))
            heads = F.scaled_dot_product_attention(self.query(y).view(by_head), k, v, scale=self.scale)
            return self.output(heads.reshape(rows, -1))

        def attend_to_source(y: Tensor) -> Tensor:  # the beam's rows are one sentence's queries
            q = self.cross_query(y).view(sentences, rows // sentences, self.heads, -1).transpose(1, 2)
            k, v = cross.keys, cross.values
            heads = F.scaled_dot_product_attention(q, k, v, source_visible, scale=self.scale)
            return self.cross_output(heads.transpose(1, 2).reshape(rows, -1))

        def feed_forward(y: Tensor) -> Tensor:
            return self.contract(self.expand(y).relu_())

        for block, norm in zip((attend_to_target, attend_to_source, feed_forward), self.norms, strict=True):
            x = x + block(norm(x)) if self.pre_norm else norm(x + block(x))
        return x


class PlainDecoder:
    def __init__(self, model: Transformer, layers: list[PlainLayer], source: Tensor) -> None:
        self.model, self.layers = model, layers
        self.source_visible = padding_mask(source, model.config.pad_id)
        self.start = torch.full_like(source[:, 0], model.config.pad_id)
        self.beam = 1
        self.cache = DecoderCache(len(layers))
        memory, by_head = model.encode(source, self.source_visible), (*source.shape, model.config.heads, -1)
        for layer, cross in zip(layers, self.cache.cross, strict=True):
            k, v = layer.cross_key(memory).view(by_head), layer.cross_value(memory).view(by_head)
            cross.extend(k.transpose(1, 2), v.transpose(1, 2))

    def step(self, tokens: Tensor | None) -> Tensor:
        tokens = self.start if tokens is None else tokens.to(self.start.device)
        x = self.model.embeddings(tokens[:, None], start=self.cache.length)[:, 0]
        for layer, own, cross in zip(self.layers, self.cache.own, self.cache.cross, strict=True):
            x = layer(x, own, cross, self.source_visible)
        x = self.model.decoder_norm(x)
        if len(x) <= 16:  # for so few rows, W xᵀ runs up to twice as fast as x Wᵀ
            return (self.model.embeddings.tokens.weight[:-1] @ x.T).T
        return self.model.embeddings.logits(x)

    def select(self, rows: Tensor, same_sentences: bool) -> None:
        rows = rows.to(self.start.device)
        for own in self.cache.own:
            own.select(rows)
        if not same_sentences:
            sentences = (rows // self.beam).unique_consecutive()
            self.beam, self.source_visible = len(rows) // len(sentences), self.source_visible[sentences]
            for cross in self.cache.cross:
                cross.select(sentences)


def _projections(attention: MultiHeadAttention) -> tuple[nn.Linear, ...]:
    return attention.query, attention.key, attention.value, attention.output


def _bare(module: nn.Linear | nn.LayerNorm) -> Callable[[Tensor], Tensor]:
    weight, bias = module.weight, module.bias
    if isinstance(module, nn.Linear):
        return lambda x: F.linear(x, weight, bias)
    shape, eps = module.normalized_shape, module.eps
    return lambda x: torch.layer_norm(x, shape, weight, bias, eps)
