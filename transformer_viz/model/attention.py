"""§3.2 Attention."""

import math

import torch
from torch import Tensor, nn

from transformer_viz.core.probe import NO_PROBE, Probe
from transformer_viz.core.settings import ModelConfig
from transformer_viz.model.fast.cache import KeysAndValues, remembered
from transformer_viz.model.fast.kernels import fused_attention, fusing_pays


def attention(
    q: Tensor,  # [batch, head, query, d_k]
    k: Tensor,  # [batch, head, key, d_k]
    v: Tensor,  # [batch, head, key, d_v]
    visible: Tensor | None = None,  # [..., query, key]: true where a query may see a key
    divisor: float | None = None,  # for a model that departs from √d_k
    probe: Probe = NO_PROBE,
) -> Tensor:
    """Equation 1: Attention(Q, K, V) = softmax(QKᵀ / √d_k) V."""
    d_k = q.size(-1)
    raw_scores = probe("raw_scores", q @ k.mT)  # [batch, head, query, key]
    scores = probe("scores", raw_scores / (divisor or math.sqrt(d_k)))
    if visible is not None:
        scores = scores.masked_fill(~visible, -torch.inf)  # §3.2.3: the softmax gives these no weight
    weights = probe("weights", scores.softmax(dim=-1))  # each query's row adds up to 1
    return weights @ v  # [batch, head, query, d_v]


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
        self.divisor = None if config.score_scale == "sqrt_d_k" else config.score_divisor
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
        q = probe("q", split_heads(self.query(x), self.heads))  # [batch, head, query, d_k]
        k, v = remembered(cache, self.keys_and_values, context, probe)
        attend = fused_attention if fusing_pays(q, k, probe) else attention
        heads = probe("heads", attend(q, k, v, visible, self.divisor, probe))  # [batch, head, query, d_v]
        return probe("output", self.output(concatenate_heads(heads)))  # [batch, query, d_model]

    def keys_and_values(self, context: Tensor, probe: Probe) -> tuple[Tensor, Tensor]:
        k = probe("k", split_heads(self.key(context), self.heads))  # [batch, head, key, d_k]
        v = probe("v", split_heads(self.value(context), self.heads))  # [batch, head, key, d_v]
        return k, v


def split_heads(x: Tensor, heads: int) -> Tensor:
    """`[batch, position, head × width]` to `[batch, head, position, width]`."""
    return x.view(x.size(0), x.size(1), heads, -1).transpose(1, 2)


def concatenate_heads(heads: Tensor) -> Tensor:
    """And back again."""
    return heads.transpose(1, 2).flatten(2)
