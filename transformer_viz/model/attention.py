"""§3.2 Attention."""

import torch
from torch import Tensor, nn

from transformer_viz.core.probe import NO_PROBE, Probe
from transformer_viz.core.settings import ModelConfig
from transformer_viz.model.cache import KeysAndValues, remembered
from transformer_viz.model.fast import fused_attention, fusing_pays


def attention(
    q: Tensor, k: Tensor, v: Tensor, visible: Tensor | None, divisor: float, probe: Probe = NO_PROBE
) -> Tensor:
    """Equation 1: Attention(Q, K, V) = softmax(QKᵀ / √d_k) V."""
    raw_scores = probe("raw_scores", q @ k.mT)  # [batch, head, query, key]
    scores = probe("scores", raw_scores / divisor)
    if visible is not None:
        scores = scores.masked_fill(~visible, -torch.inf)  # §3.2.3: the softmax gives these no weight
    weights = probe("weights", scores.softmax(dim=-1))
    return weights @ v


def padding_mask(tokens: Tensor, pad_id: int) -> Tensor:
    """`[batch, 1, 1, key]`: no head and no query sees a padding key."""
    return (tokens != pad_id)[:, None, None, :]


def causal_mask(length: int, device: torch.device) -> Tensor:
    """§3.2.3, `[query, key]`: a position sees itself and those before it."""
    return torch.ones(length, length, dtype=torch.bool, device=device).tril()


class MultiHeadAttention(nn.Module):
    """§3.2.2: Concat(head_1, …, head_h) W^O, where head_i = Attention(Q W_i^Q, K W_i^K, V W_i^V)."""

    def __init__(self, config: ModelConfig) -> None:
        super().__init__()
        self.heads = config.heads
        self.divisor = config.score_divisor
        # Each matrix holds the projections of all heads, side by side.
        self.query = nn.Linear(config.d_model, config.heads * config.d_k)
        self.key = nn.Linear(config.d_model, config.heads * config.d_k)
        self.value = nn.Linear(config.d_model, config.heads * config.d_v)
        self.output = nn.Linear(config.heads * config.d_v, config.d_model)

    def forward(
        self,
        x: Tensor,
        context: Tensor,
        visible: Tensor | None,
        probe: Probe = NO_PROBE,
        cache: KeysAndValues | None = None,
    ) -> Tensor:
        """Queries come from `x`, keys and values from `context`; both are `[batch, position, d_model]`."""
        q = probe("q", split_heads(self.query(x), self.heads))
        k, v = remembered(cache, lambda: self.keys_and_values(context, probe))
        attend = fused_attention if fusing_pays(q, k, probe) else attention
        heads = probe("heads", attend(q, k, v, visible, self.divisor, probe))
        return self.output(concatenate_heads(heads))

    def keys_and_values(self, context: Tensor, probe: Probe) -> tuple[Tensor, Tensor]:
        k = probe("k", split_heads(self.key(context), self.heads))
        v = probe("v", split_heads(self.value(context), self.heads))
        return k, v


def split_heads(x: Tensor, heads: int) -> Tensor:
    """`[batch, position, head × width]` to `[batch, head, position, width]`."""
    return x.view(x.size(0), x.size(1), heads, -1).transpose(1, 2)


def concatenate_heads(heads: Tensor) -> Tensor:
    """And back again."""
    return heads.transpose(1, 2).flatten(2)
