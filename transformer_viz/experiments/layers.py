"""§4: one layer of each kind in Table 1, timed against the length."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import product

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from transformer_viz.core.settings import ModelConfig
from transformer_viz.experiments.ledger import Ledger, Row
from transformer_viz.experiments.timing import device_name, milliseconds
from transformer_viz.model.attention import MultiHeadAttention

ATTENTION, RECURRENT, CONVOLUTIONAL = "attention", "recurrent", "convolutional"
TIMED_LENGTHS = (8, 16, 32, 64, 128, 256, 512, 1024, 2048)
_CPU = torch.device("cpu")

Layer = Callable[[Tensor], Tensor]  # [1, position, d] to the same


@dataclass(frozen=True)
class Setup:
    d_model: int = 512
    kernel: int = 3
    lengths: tuple[int, ...] = TIMED_LENGTHS
    rounds: int = 2


def run(ledger: Ledger, setup: Setup) -> None:
    layers = untrained_layers(setup.d_model, setup.kernel, ledger.device)

    def measure(layer: str, **_: object) -> Row:
        return {"ms": forward_times(layers[layer], setup.d_model, setup.lengths, 5, ledger.device)}

    for round_, layer in product(range(1, setup.rounds + 1), layers):
        ledger.run(measure, machine=device_name(ledger.device), layer=layer, round=round_)


def untrained_layers(d: int, k: int, device: torch.device = _CPU) -> dict[str, Layer]:
    """Multi-head attention with its four projections, an LSTM, and a convolution over the last `k` inputs."""
    heads = max(1, d // 64)
    attention = MultiHeadAttention(ModelConfig(d_model=d, heads=heads, d_k=d // heads, d_v=d // heads))
    lstm, convolution = nn.LSTM(d, d, batch_first=True), nn.Conv1d(d, d, k)
    modules = nn.ModuleList([attention, lstm, convolution]).requires_grad_(False)
    generator = torch.Generator().manual_seed(0)
    for weight in modules.parameters():
        if weight.dim() > 1:
            nn.init.xavier_uniform_(weight, generator=generator)
        else:
            weight.zero_()
    modules.to(device)
    return {
        ATTENTION: lambda x: attention(x, x, None),
        RECURRENT: lambda x: lstm(x)[0],
        CONVOLUTIONAL: lambda x: convolution(F.pad(x.mT, (k - 1, 0))).mT,
    }


@torch.inference_mode()
def forward_times(
    layer: Layer, d: int, lengths: Sequence[int], repeats: int, device: torch.device = _CPU
) -> list[float]:
    """Milliseconds for one sequence of each length."""
    return [milliseconds(partial(layer, random_sequence(n, d).to(device)), device, repeats) for n in lengths]


def random_sequence(n: int, d: int) -> Tensor:
    return torch.randn(1, n, d, generator=torch.Generator().manual_seed(1))
