"""§3.1 Encoder and decoder layers, and §3.3 the feed-forward block inside them.

`probe(name, value)` gives `value` back. It marks a place where the app may read or change it.
"""

import torch
from torch import Tensor, nn

from transformer_viz.core.probe import NO_PROBE, Probe
from transformer_viz.core.settings import ModelConfig
from transformer_viz.model.attention import MultiHeadAttention
from transformer_viz.model.fast.cache import KeysAndValues
from transformer_viz.model.fast.dropout import Dropout


class EncoderLayer(nn.Module):
    """Self-attention, then the feed-forward block. Each is LayerNorm(x + Sublayer(x))."""

    def __init__(self, config: ModelConfig) -> None:
        super().__init__()
        self.self_attention, self.self_residual = MultiHeadAttention(config), Residual(config)
        self.feed_forward, self.feed_forward_residual = FeedForward(config), Residual(config)
        self.dropout = Dropout(config.dropout)  # §5.4

    def forward(self, x: Tensor, source_visible: Tensor, probe: Probe = NO_PROBE) -> Tensor:
        site = probe.at("self")
        attended = self.self_attention(x, x, source_visible, site)  # [batch, source, d_model]
        x = site("residual", self.self_residual.norm(x + self.dropout(attended)))

        site = probe.at("feed_forward")
        fed = self.feed_forward(x, site)  # [batch, source, d_model]
        return site("residual", self.feed_forward_residual.norm(x + self.dropout(fed)))


class DecoderLayer(nn.Module):
    """Masked self-attention, attention over the encoder's output, then the feed-forward block."""

    def __init__(self, config: ModelConfig) -> None:
        super().__init__()
        self.self_attention, self.self_residual = MultiHeadAttention(config), Residual(config)
        self.cross_attention, self.cross_residual = MultiHeadAttention(config), Residual(config)
        self.feed_forward, self.feed_forward_residual = FeedForward(config), Residual(config)
        self.dropout = Dropout(config.dropout)

    def forward(
        self,
        x: Tensor,  # [batch, target, d_model]
        memory: Tensor,  # [batch, source, d_model]: the encoder's output
        target_visible: Tensor | None,
        source_visible: Tensor | None,
        probe: Probe = NO_PROBE,
        own_cache: KeysAndValues | None = None,
        cross_cache: KeysAndValues | None = None,
    ) -> Tensor:
        site = probe.at("self")
        attended = self.self_attention(x, x, target_visible, site, own_cache)  # [batch, target, d_model]
        x = site("residual", self.self_residual.norm(x + self.dropout(attended)))

        site = probe.at("cross")
        attended = self.cross_attention(x, memory, source_visible, site, cross_cache)  # the same shape
        x = site("residual", self.cross_residual.norm(x + self.dropout(attended)))

        site = probe.at("feed_forward")
        fed = self.feed_forward(x, site)  # [batch, target, d_model]
        return site("residual", self.feed_forward_residual.norm(x + self.dropout(fed)))


class Residual(nn.Module):
    """The only weights of "Add & Norm" are its LayerNorm's."""

    def __init__(self, config: ModelConfig) -> None:
        super().__init__()
        self.norm = nn.LayerNorm(config.d_model, eps=1e-5)


class FeedForward(nn.Module):
    """Equation 2: FFN(x) = max(0, x W₁ + b₁) W₂ + b₂, at each position alone."""

    def __init__(self, config: ModelConfig) -> None:
        super().__init__()
        self.expand = nn.Linear(config.d_model, config.d_ff)
        self.contract = nn.Linear(config.d_ff, config.d_model)

    def forward(self, x: Tensor, probe: Probe = NO_PROBE) -> Tensor:
        hidden = probe("hidden", torch.relu(self.expand(x)))  # [batch, position, d_ff]
        return probe("output", self.contract(hidden))  # [batch, position, d_model]
