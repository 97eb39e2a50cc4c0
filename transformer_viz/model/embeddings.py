"""§3.4 Embeddings and softmax, and §3.5 positional encoding."""

import torch
from torch import Tensor, nn

from transformer_viz.core.probe import NO_PROBE, Probe
from transformer_viz.core.settings import ModelConfig
from transformer_viz.model.fast.dropout import Dropout
from transformer_viz.model.fast.kernels import times_transposed


def sinusoids(length: int, d_model: int) -> Tensor:
    """§3.5: PE(pos, 2i) = sin(pos / 10000^(2i/d_model)), and PE(pos, 2i+1) is the cosine."""
    position = torch.arange(length, dtype=torch.float64)[:, None]
    two_i = torch.arange(0, d_model, 2, dtype=torch.float64)
    angle = position / 10_000 ** (two_i / d_model)  # [position, d_model / 2]
    return torch.stack([angle.sin(), angle.cos()], dim=-1).flatten(1).float()  # [position, d_model]


class Embeddings(nn.Module):
    """§3.4: one matrix embeds the source, embeds the target, and projects onto the vocabulary.

    The last row, <pad>, stays zero and is never predicted. The decoder starts from it.
    """

    positions: Tensor

    def __init__(self, config: ModelConfig) -> None:
        super().__init__()
        self.scale = config.embedding_scale  # √d_model
        self.dropout = Dropout(config.dropout)
        self.tokens = nn.Embedding(config.vocab_size, config.d_model, padding_idx=config.pad_id)
        shape = (config.max_positions, config.d_model)
        if config.positions == "learned":
            self.positions = nn.Parameter(torch.zeros(shape))
        else:
            table = sinusoids(*shape) if config.positions == "sinusoidal" else torch.zeros(shape)
            self.register_buffer("positions", table, persistent=False)

    def forward(self, tokens: Tensor, probe: Probe = NO_PROBE, start: int = 0) -> Tensor:
        embeddings = probe("embeddings", self.tokens(tokens) * self.scale)  # [batch, position, d_model]
        positions = probe("positions", self.positions[start : start + tokens.size(1)].expand_as(embeddings))
        return probe("input", self.dropout(embeddings + positions))

    def logits(self, x: Tensor) -> Tensor:
        return times_transposed(x, self.tokens.weight[:-1])  # [batch, position, vocabulary]
