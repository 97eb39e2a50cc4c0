"""§3.1 Encoder and decoder layers, and §3.3 the feed-forward block inside them."""

from torch import Tensor, nn

from transformer_viz.config import ModelConfig
from transformer_viz.model.attention import MultiHeadAttention
from transformer_viz.model.cache import KeysAndValues
from transformer_viz.model.dropout import dropout
from transformer_viz.probe import NO_PROBE, Probe


class EncoderLayer(nn.Module):
    """Self-attention, then the feed-forward block."""

    def __init__(self, config: ModelConfig) -> None:
        super().__init__()
        self.self_attention = MultiHeadAttention(config)
        self.self_residual = Residual(config)
        self.feed_forward = FeedForward(config)
        self.feed_forward_residual = Residual(config)

    def forward(self, x: Tensor, source_visible: Tensor, probe: Probe = NO_PROBE) -> Tensor:
        at = probe.at("self")
        y = self.self_residual.branch(x)
        x = self.self_residual(x, self.self_attention(y, y, source_visible, at), at)

        at = probe.at("feed_forward")
        y = self.feed_forward_residual.branch(x)
        return self.feed_forward_residual(x, self.feed_forward(y, at), at)


class DecoderLayer(nn.Module):
    """Masked self-attention, attention over the encoder's output, then the feed-forward block."""

    def __init__(self, config: ModelConfig) -> None:
        super().__init__()
        self.self_attention = MultiHeadAttention(config)
        self.self_residual = Residual(config)
        self.cross_attention = MultiHeadAttention(config)
        self.cross_residual = Residual(config)
        self.feed_forward = FeedForward(config)
        self.feed_forward_residual = Residual(config)

    def forward(
        self,
        x: Tensor,
        memory: Tensor,
        target_visible: Tensor | None,
        source_visible: Tensor,
        probe: Probe = NO_PROBE,
        own_cache: KeysAndValues | None = None,
        cross_cache: KeysAndValues | None = None,
    ) -> Tensor:
        at = probe.at("self")
        y = self.self_residual.branch(x)
        x = self.self_residual(x, self.self_attention(y, y, target_visible, at, own_cache), at)

        at = probe.at("cross")
        y = self.cross_residual.branch(x)
        x = self.cross_residual(x, self.cross_attention(y, memory, source_visible, at, cross_cache), at)

        at = probe.at("feed_forward")
        y = self.feed_forward_residual.branch(x)
        return self.feed_forward_residual(x, self.feed_forward(y, at), at)


class Residual(nn.Module):
    """Add & Norm: LayerNorm(x + Dropout(Sublayer(x))).

    With pre-norm, which is not the paper's, it is x + Dropout(Sublayer(LayerNorm(x))).
    """

    def __init__(self, config: ModelConfig) -> None:
        super().__init__()
        self.norm = nn.LayerNorm(config.d_model, eps=1e-5)
        self.pre_norm = config.norm == "pre"
        self.dropout = config.dropout

    def branch(self, x: Tensor) -> Tensor:
        """What the sub-layer reads."""
        return self.norm(x) if self.pre_norm else x

    def forward(self, x: Tensor, sublayer_output: Tensor, probe: Probe = NO_PROBE) -> Tensor:
        x = x + dropout(probe("output", sublayer_output), self.dropout, self.training)
        return probe("residual", x if self.pre_norm else self.norm(x))


class FeedForward(nn.Module):
    """Equation 2: FFN(x) = max(0, x W₁ + b₁) W₂ + b₂, at each position alone."""

    def __init__(self, config: ModelConfig) -> None:
        super().__init__()
        self.expand = nn.Linear(config.d_model, config.d_ff)
        self.contract = nn.Linear(config.d_ff, config.d_model)

    def forward(self, x: Tensor, probe: Probe = NO_PROBE) -> Tensor:
        hidden = self.expand(x.flatten(0, 1)).relu_()  # flat, or autograd would copy what changes in place
        return self.contract(probe("hidden", hidden.unflatten(0, x.shape[:2])))
