"""The time and memory that the base model's decoder takes to write one more token, by the length so far.

The weights are random, which changes neither.
"""

from copy import copy
from dataclasses import dataclass
from functools import partial
from itertools import product

import torch
from torch import Tensor, nn

from transformer_viz.core.probe import Probe
from transformer_viz.core.settings import ModelConfig
from transformer_viz.experiments.ledger import Ledger, Row
from transformer_viz.experiments.timing import device_name, milliseconds
from transformer_viz.model import Transformer
from transformer_viz.model.attention import MultiHeadAttention
from transformer_viz.model.fast.cache import DecoderCache

WAYS = ("uncached", "cached", "shared")


@dataclass(frozen=True)
class Setup:
    layers: int = 6
    d_model: int = 512
    heads: int = 8
    source_length: int = 32
    lengths: tuple[int, ...] = (16, 32, 64, 128, 256, 512)
    seeds: int = 2


class SharedHeads(MultiHeadAttention):
    """Multi-query attention (Shazeer 2019): the heads ask their own queries of one set of keys and values."""

    def __init__(self, config: ModelConfig) -> None:
        super().__init__(config)
        self.key, self.value = nn.Linear(config.d_model, config.d_k), nn.Linear(config.d_model, config.d_v)

    def keys_and_values(self, context: Tensor, probe: Probe) -> tuple[Tensor, Tensor]:
        return self.key(context)[:, None], self.value(context)[:, None]  # [batch, 1, key, width]


def run(ledger: Ledger, setup: Setup) -> None:
    measure = partial(_measure, setup, ledger.device)
    for seed, way in product(range(1, setup.seeds + 1), WAYS):
        ledger.run(measure, machine=device_name(ledger.device), way=way, seed=seed)


@torch.inference_mode()
def _measure(setup: Setup, device: torch.device, machine: str, way: str, seed: int) -> Row:
    torch.manual_seed(seed)
    d, d_k, longest = setup.d_model, setup.d_model // setup.heads, max(setup.lengths)
    config = ModelConfig(100, 1, setup.layers, d, 4 * d, setup.heads, d_k, d_k, max_positions=longest)
    model = Transformer(config)
    if way == "shared":
        for layer in model.decoder:
            layer.self_attention = SharedHeads(config)
    model.to(device).eval()
    tokens = torch.randint(config.pad_id, (1, longest), device=device)
    memory, cache = torch.randn(1, setup.source_length, d, device=device), DecoderCache(setup.layers)

    def next_token(length: int, cache: DecoderCache | None) -> None:
        model.decode(tokens[:, length - 1 if cache else 0 : length], memory, None, cache=cache)

    def try_next_token(length: int) -> None:
        """On a copy, so that the cache does not grow."""
        same = copy(cache)
        same.own = [copy(kept) for kept in cache.own]
        next_token(length, None if way == "uncached" else same)

    row: Row = {"ms": [], "bytes": []}
    for length in range(1, longest + 1):
        if length in setup.lengths:
            row["ms"].append(
                milliseconds(partial(try_next_token, length), device, 1 if way == "uncached" else 5)
            )
        if way != "uncached":
            next_token(length, cache)
        if length in setup.lengths:
            row["bytes"].append(
                sum(kept.keys.nbytes + kept.values.nbytes for kept in cache.own if kept.length)
            )
    return row
