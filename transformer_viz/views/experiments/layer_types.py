"""§4 Why self-attention: Table 1 worked out, and its layers timed and differentiated."""

import math
from collections.abc import Sequence

import pandas as pd
import torch

from transformer_viz.core.language import marked
from transformer_viz.experiments.layers import (
    ATTENTION,
    CONVOLUTIONAL,
    RECURRENT,
    TIMED_LENGTHS,
    forward_times,
    random_sequence,
    untrained_layers,
)

WINDOWED = "windowed"
LAYER_NAMES = {
    ATTENTION: marked("Self-attention"),
    RECURRENT: marked("Recurrent"),
    CONVOLUTIONAL: marked("Convolutional"),
    WINDOWED: marked("Self-attention in a window"),
}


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


def time_layers(d: int, k: int, lengths: Sequence[int] = TIMED_LENGTHS, repeats: int = 3) -> pd.DataFrame:
    """Milliseconds for one sequence's forward pass, by length."""
    times = {
        name: forward_times(layer, d, lengths, repeats) for name, layer in untrained_layers(d, k).items()
    }
    return pd.DataFrame(times, pd.Index(lengths, name="n"))


def gradient_reach(n: int, d: int, k: int) -> pd.DataFrame:
    """The norm of the gradient that one layer's last output sends to the input at each distance."""
    x = random_sequence(n, d).requires_grad_()
    direction = torch.full((d,), d**-0.5)
    reach = {}
    for name, layer in untrained_layers(d, k).items():
        (gradient,) = torch.autograd.grad(layer(x)[0, -1] @ direction, x)
        reach[name] = gradient[0].double().norm(dim=-1).flip(0).numpy()  # squares underflow a float
    return pd.DataFrame(reach).rename_axis("distance")
