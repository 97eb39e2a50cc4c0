"""Not the paper's: an LSTM wherever it has self-attention, for the twin that tests §4.

The decoder still attends to the source, as the recurrent translators before the paper did.
"""

import torch
from torch import Tensor, nn

from transformer_viz.core.errors import InputError
from transformer_viz.core.language import tr
from transformer_viz.core.probe import Probe
from transformer_viz.model.fast.cache import KeysAndValues
from transformer_viz.model.transformer import Transformer


def replace_self_attention(model: Transformer) -> None:
    for layer in model.encoder:
        layer.self_attention = BothWays(model.config.d_model)
    for layer in model.decoder:
        layer.self_attention = LeftToRight(model.config.d_model)


class BothWays(nn.Module):
    """The encoder's: one LSTM reads the sentence forwards and one backwards, each half as wide."""

    def __init__(self, d_model: int) -> None:
        super().__init__()
        self.forwards, self.backwards = lstm(d_model, d_model // 2), lstm(d_model, d_model // 2)

    def forward(self, x: Tensor, context: Tensor, visible: Tensor, probe: Probe) -> Tensor:
        _refuse_to_be_watched(probe)
        # Each sentence is mirrored within its own length, so that both LSTMs meet the padding last.
        position, length = torch.arange(x.size(1), device=x.device), visible.flatten(1).sum(1, keepdim=True)
        mirror = torch.where(position < length, length - 1 - position, position)[..., None]
        from_the_end = self.backwards(x.take_along_dim(mirror, dim=1))[0].take_along_dim(mirror, dim=1)
        return torch.cat([self.forwards(x)[0], from_the_end], dim=-1)


class LeftToRight(nn.Module):
    """The decoder's. It needs no mask: its state holds only what came before."""

    def __init__(self, d_model: int) -> None:
        super().__init__()
        self.lstm = lstm(d_model, d_model)

    def forward(
        self,
        x: Tensor,
        context: Tensor,
        visible: Tensor | None,
        probe: Probe,
        cache: KeysAndValues | None = None,
    ) -> Tensor:
        # The cache keeps each step's state and cell where attention's keeps a key and a value.
        earlier = None
        if cache and cache.length:
            earlier = tuple(kept[None, :, 0, -1].contiguous() for kept in (cache.keys, cache.values))
        output, (state, cell) = self.lstm(x, earlier)
        if cache:
            cache.extend(state[0, :, None, None], cell[0, :, None, None])
        return output


def lstm(inputs: int, width: int) -> nn.LSTM:
    layer = nn.LSTM(inputs, width, batch_first=True)
    forget_gate = layer.get_parameter("bias_ih_l0").detach()[width : 2 * width]
    forget_gate.fill_(1)  # the usual start: inclined to remember
    return layer


def _refuse_to_be_watched(probe: Probe) -> None:
    if probe.captured is not None or probe.edits:
        raise InputError(
            tr("A recurrent twin translates, but has no self-attention to look into. Choose another model.")
        )
