"""The translators before the paper: an LSTM reads the source, and another writes the translation."""

from dataclasses import replace

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from transformer_viz.core.settings import ModelConfig
from transformer_viz.model.attention import attention
from transformer_viz.model.embeddings import Embeddings
from transformer_viz.model.fast.dropout import Dropout
from transformer_viz.model.twins.recurrent import lstm

State = tuple[Tensor, Tensor]  # an LSTM's output and cell, each [1, batch, width]


class RecurrentTranslator(nn.Module):
    """With `attends`, each step looks back at the source (Luong et al. 2015, "general", no input feeding).

    Without, each step gets the same summary of it (Cho et al. 2014). Nothing else differs.
    """

    def __init__(self, config: ModelConfig, width: int, attends: bool) -> None:
        super().__init__()
        self.config, self.attends = config, attends
        self.embeddings = Embeddings(replace(config, positions="none"))
        nn.init.normal_(self.embeddings.tokens.weight[:-1], std=config.d_model**-0.5)
        self.forwards, self.backwards = (lstm(config.d_model, width // 2) for _ in range(2))
        self.decoder = lstm(config.d_model, width)
        self.look = nn.Linear(width, width)  # makes the query, or else reshapes the summary
        self.output = nn.Linear(2 * width, config.d_model)
        self.norm = nn.LayerNorm(config.d_model)  # as the Transformer has before the shared embeddings
        self.dropout = Dropout(config.dropout)

    def states(self, source: Tensor, target: Tensor) -> Tensor:
        """As `Transformer.states`."""
        shifted_right = F.pad(target[:, :-1], (1, 0), value=self.config.pad_id)
        return self.decode(shifted_right, *self.encode(source))[0]

    def encode(self, source: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Every position's state, which of them are not padding, and the summary: both LSTMs' last states."""
        x, visible = self.embeddings(source), source != self.config.pad_id
        # Each sentence is mirrored within its own length, so that both LSTMs meet the padding last.
        position, last = torch.arange(x.size(1), device=x.device), visible.sum(1, keepdim=True) - 1
        mirror = torch.where(visible, last - position, position)[..., None]
        onwards, back = self.forwards(x)[0], self.backwards(x.take_along_dim(mirror, dim=1))[0]
        memory = torch.cat([onwards, back.take_along_dim(mirror, dim=1)], dim=-1)  # [batch, source, width]
        summary = torch.cat([onwards, back], dim=-1).take_along_dim(
            last[..., None], dim=1
        )  # [batch, 1, width]
        return memory, visible[:, None], summary

    def decode(
        self, tokens: Tensor, memory: Tensor, visible: Tensor, summary: Tensor, state: State | None = None
    ) -> tuple[Tensor, State]:
        first = summary.transpose(0, 1).contiguous()
        x, last = self.decoder(self.embeddings(tokens), state or (first, first))  # [batch, target, width]
        if self.attends:
            context = attention(self.look(x), memory, memory, visible)
        else:
            context = self.look(summary).expand_as(x)
        return self.norm(self.output(self.dropout(torch.cat([x, context], dim=-1))).tanh()), last
