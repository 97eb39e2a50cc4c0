"""Self-attention, an LSTM and a convolution, as readers of equal size, and the contest between them."""

from collections.abc import Callable
from dataclasses import replace

import torch.nn.functional as F
from torch import Tensor, nn

from transformer_viz.experiments.fairness import best_rates, repeat
from transformer_viz.experiments.layers import ATTENTION, CONVOLUTIONAL, RECURRENT
from transformer_viz.experiments.ledger import Ledger, Row
from transformer_viz.experiments.letters import Reader, reader_config
from transformer_viz.model.twins.recurrent import LeftToRight

LAYERS = (ATTENTION, RECURRENT, CONVOLUTIONAL)
_KERNEL = 8  # as many weights as an LSTM has, and two dilated layers reach 63 letters back


class Convolution(nn.Module):
    """Causal and dilated. The feed-forward block after it is its non-linearity."""

    def __init__(self, d_model: int, dilation: int) -> None:
        super().__init__()
        self.reach = (_KERNEL - 1) * dilation
        self.convolution = nn.Conv1d(d_model, d_model, _KERNEL, dilation=dilation)

    def forward(self, x: Tensor, *unused: object) -> Tensor:
        output: Tensor = self.convolution(F.pad(x.mT, (self.reach, 0))).mT
        return output


def build(layer: str, d_model: int, heads: int, answers: int = 1) -> Reader:
    """Two encoder layers, with `layer` as their first sub-layer. A larger d_ff evens attention's size."""
    if layer == ATTENTION:
        return Reader(reader_config(2, d_model, 3 * d_model, heads), answers)
    reader = Reader(replace(reader_config(2, d_model, d_model, heads), positions="none"), answers)
    for depth, block in enumerate(reader.layers):
        block.self_attention = (
            LeftToRight(d_model) if layer == RECURRENT else Convolution(d_model, _KERNEL**depth)
        )
    return reader


def contest(ledger: Ledger, measure: Callable[..., Row], middle_rate: float) -> None:
    def trial(layer: str, rate: float) -> float:
        return float(ledger.run(measure, trial=True, layer=layer, rate=rate, seed=0)["loss"])

    def score(layer: str, seed: int) -> float:
        row = ledger.run(measure, trial=False, layer=layer, rate=rates[layer], seed=seed)
        return float(sum(row["accuracy"]))

    rates = best_rates(LAYERS, trial, middle_rate)
    repeat(LAYERS, score)
