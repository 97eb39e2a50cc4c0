"""§3.1 Encoder and decoder layers, and §3.3 the feed-forward block inside them.

`probe(name, value)` gives `value` back. It marks a place where the app may read or change it.
"""

from collections.abc import Callable

import torch
from torch import Tensor, nn

from transformer_viz.core.probe import NO_PROBE, Probe
from transformer_viz.core.settings import ModelConfig
from transformer_viz.model.attention import MultiHeadAttention
from transformer_viz.model.cache import KeysAndValues
from transformer_viz.model.dropout import dropout

Sublayer = Callable[[Tensor, Probe], Tensor]


class EncoderLayer(nn.Module):
    """Self-attention, then the feed-forward block."""

    def __init__(self, config: ModelConfig) -> None:
        super().__init__()
        self.self_attention = MultiHeadAttention(config)
        self.self_residual = _residual(config)
        self.feed_forward = FeedForward(config)
        self.feed_forward_residual = _residual(config)

    def forward(self, x: Tensor, source_visible: Tensor, probe: Probe = NO_PROBE) -> Tensor:
        def attend_to_source(x: Tensor, probe: Probe) -> Tensor:
            return self.self_attention(x, x, source_visible, probe)

        x = self.self_residual(x, attend_to_source, probe.at("self"))
        return self.feed_forward_residual(x, self.feed_forward, probe.at("feed_forward"))


class DecoderLayer(nn.Module):
    """Masked self-attention, attention over the encoder's output, then the feed-forward block."""

    def __init__(self, config: ModelConfig) -> None:
        super().__init__()
        self.self_attention = MultiHeadAttention(config)
        self.self_residual = _residual(config)
        self.cross_attention = MultiHeadAttention(config)
        self.cross_residual = _residual(config)
        self.feed_forward = FeedForward(config)
        self.feed_forward_residual = _residual(config)

    def forward(
        self,
        x: Tensor,
        memory: Tensor,
        target_visible: Tensor | None,
        source_visible: Tensor | None,
        probe: Probe = NO_PROBE,
        own_cache: KeysAndValues | None = None,
        cross_cache: KeysAndValues | None = None,
    ) -> Tensor:
        def attend_to_target(x: Tensor, probe: Probe) -> Tensor:
            return self.self_attention(x, x, target_visible, probe, own_cache)

        def attend_to_source(x: Tensor, probe: Probe) -> Tensor:
            return self.cross_attention(x, memory, source_visible, probe, cross_cache)

        x = self.self_residual(x, attend_to_target, probe.at("self"))
        x = self.cross_residual(x, attend_to_source, probe.at("cross"))
        return self.feed_forward_residual(x, self.feed_forward, probe.at("feed_forward"))


class AddAndNorm(nn.Module):
    """LayerNorm(x + Sublayer(x)), with §5.4's dropout on what the sub-layer gives."""

    def __init__(self, config: ModelConfig) -> None:
        super().__init__()
        self.norm = nn.LayerNorm(config.d_model, eps=1e-5)
        self.dropout = config.dropout

    def forward(self, x: Tensor, sublayer: Sublayer, probe: Probe = NO_PROBE) -> Tensor:
        output = probe("output", sublayer(x, probe))
        return probe("residual", self.norm(x + dropout(output, self.dropout, self.training)))


class NormThenAdd(AddAndNorm):
    """x + Sublayer(LayerNorm(x)): pre-norm, which is not the paper's."""

    def forward(self, x: Tensor, sublayer: Sublayer, probe: Probe = NO_PROBE) -> Tensor:
        output = probe("output", sublayer(self.norm(x), probe))
        return probe("residual", x + dropout(output, self.dropout, self.training))


class FeedForward(nn.Module):
    """Equation 2: FFN(x) = max(0, x W₁ + b₁) W₂ + b₂, at each position alone."""

    def __init__(self, config: ModelConfig) -> None:
        super().__init__()
        self.expand = nn.Linear(config.d_model, config.d_ff)
        self.contract = nn.Linear(config.d_ff, config.d_model)

    def forward(self, x: Tensor, probe: Probe = NO_PROBE) -> Tensor:
        hidden = probe("hidden", torch.relu(self.expand(x)))
        return self.contract(hidden)


def _residual(config: ModelConfig) -> AddAndNorm:
    return AddAndNorm(config) if config.norm == "post" else NormThenAdd(config)
