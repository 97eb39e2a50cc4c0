"""§3.2 Attention."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from transformer_viz.config import ModelConfig
from transformer_viz.model.cache import KeysAndValues
from transformer_viz.probe import NO_PROBE, Probe


def attention(
    q: Tensor, k: Tensor, v: Tensor, visible: Tensor | None, divisor: float, probe: Probe = NO_PROBE
) -> Tensor:
    """Equation 1: Attention(Q, K, V) = softmax(QKᵀ / √d_k) V."""
    raw_scores = probe("raw_scores", q @ k.mT)  # [batch, head, query, key]
    scores = probe("scores", raw_scores / divisor)
    if visible is not None:
        scores = scores + visible.to(scores.dtype).log()  # adds 0 to a visible key and −∞ to a hidden one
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
        q = probe("q", self.split_heads(self.query(x)))
        if cache is not None and cache.complete:
            k, v = cache.keys, cache.values
        else:
            k = probe("k", self.split_heads(self.key(context)))
            v = probe("v", self.split_heads(self.value(context)))
            if cache is not None:
                k, v = cache.extend(k, v)

        if probe.watches("raw_scores", "scores", "weights") or _formula_is_faster(q, k):
            heads = attention(q, k, v, visible, self.divisor, probe)
        else:  # the same equation in one kernel, which keeps no map
            heads = F.scaled_dot_product_attention(q, k, v, visible, scale=1 / self.divisor)
        return self.output(probe("heads", heads).transpose(1, 2).flatten(2))

    def split_heads(self, x: Tensor) -> Tensor:
        """`[batch, position, head × width]` to `[batch, head, position, width]`."""
        return x.view(x.size(0), x.size(1), self.heads, -1).transpose(1, 2)


def _formula_is_faster(q: Tensor, k: Tensor) -> bool:
    """On a CPU, the fused kernel's setup for each head costs more than a short sentence's products."""
    return q.is_cpu and q.size(2) > 1 and k.size(2) <= 64
