"""§4 Why self-attention: Table 1 worked out, and its layers timed and differentiated."""

import math
import time
from collections.abc import Callable, Sequence

import pandas as pd
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from transformer_viz.core.language import marked
from transformer_viz.core.pauses import pause
from transformer_viz.core.settings import ModelConfig
from transformer_viz.model.attention import MultiHeadAttention

ATTENTION, RECURRENT, CONVOLUTIONAL, WINDOWED = "attention", "recurrent", "convolutional", "windowed"
LAYER_NAMES = {
    ATTENTION: marked("Self-attention"),
    RECURRENT: marked("Recurrent"),
    CONVOLUTIONAL: marked("Convolutional"),
    WINDOWED: marked("Self-attention in a window"),
}
TIMED_LENGTHS = (8, 16, 32, 64, 128, 256, 512, 1024, 2048)

Layer = Callable[[Tensor], Tensor]  # [1, position, d] to the same


def table_1(n: int, d: int, k: int, r: int) -> pd.DataFrame:
    """The paper's orders of growth at length `n`, width `d`, kernel `k` and window `r`, without constants."""
    r = min(r, n)
    dilated_layers = next(layers for layers in range(1, n + 1) if k**layers >= n)
    return pd.DataFrame(
        [
            (ATTENTION, "n²·d", n * n * d, "1", 1, "1", 1),
            (RECURRENT, "n·d²", n * d * d, "n", n, "n", n),
            (CONVOLUTIONAL, "k·n·d²", k * n * d * d, "1", 1, "logₖ n", dilated_layers),
            (WINDOWED, "r·n·d", r * n * d, "1", 1, "n/r", math.ceil(n / r)),
        ],
        columns=["layer", "work_order", "work", "steps_order", "steps", "path_order", "path"],
    ).set_index("layer")


def untrained_layers(d: int, k: int) -> dict[str, Layer]:
    """Multi-head attention with its four projections, an LSTM, and a convolution over the last `k` inputs."""
    heads = max(1, d // 64)
    attention = MultiHeadAttention(ModelConfig(d_model=d, heads=heads, d_k=d // heads, d_v=d // heads))
    lstm, convolution = nn.LSTM(d, d, batch_first=True), nn.Conv1d(d, d, k)
    generator = torch.Generator().manual_seed(0)
    for weight in nn.ModuleList([attention, lstm, convolution]).requires_grad_(False).parameters():
        if weight.dim() > 1:
            nn.init.xavier_uniform_(weight, generator=generator)
        else:
            weight.zero_()
    return {
        ATTENTION: lambda x: attention(x, x, None),
        RECURRENT: lambda x: lstm(x)[0],
        CONVOLUTIONAL: lambda x: convolution(F.pad(x.mT, (k - 1, 0))).mT,
    }


def time_layers(d: int, k: int, lengths: Sequence[int] = TIMED_LENGTHS, repeats: int = 3) -> pd.DataFrame:
    """Milliseconds for one sequence's forward pass, by length: the fastest of interleaved repeats."""
    layers = untrained_layers(d, k)
    timings = [
        (n, name, _milliseconds(layer, _sequence(n, d)))
        for _ in range(repeats)
        for n in lengths
        for _ in range(max(1, min(8, 256 // n)))  # short ones are cheap, and the noisiest
        for name, layer in layers.items()
    ]
    table = pd.DataFrame(timings, columns=["n", "layer", "ms"])
    return table.pivot_table("ms", "n", "layer", aggfunc="min")[list(layers)]


def gradient_reach(n: int, d: int, k: int) -> pd.DataFrame:
    """The norm of the gradient that one layer's last output sends to the input at each distance."""
    x = _sequence(n, d).requires_grad_()
    direction = torch.full((d,), d**-0.5)
    reach = {}
    for name, layer in untrained_layers(d, k).items():
        (gradient,) = torch.autograd.grad(layer(x)[0, -1] @ direction, x)
        reach[name] = gradient[0].double().norm(dim=-1).flip(0).numpy()  # squares underflow a float
    return pd.DataFrame(reach).rename_axis("distance")


def _sequence(n: int, d: int) -> Tensor:
    return torch.randn(1, n, d, generator=torch.Generator().manual_seed(1))


@torch.inference_mode()
def _milliseconds(layer: Layer, x: Tensor) -> float:
    pause()
    start = time.perf_counter()
    layer(x)
    return 1000 * (time.perf_counter() - start)
