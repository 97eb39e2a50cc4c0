"""Keys and values kept between the steps of one decoding call."""

from collections.abc import Callable

import torch
from torch import Tensor


class KeysAndValues:
    """Self-attention's grow by one position a step. Cross-attention's are complete after the first."""

    keys: Tensor
    values: Tensor

    def __init__(self, grows: bool) -> None:
        self.grows = grows
        self.length = 0

    def extend(self, keys: Tensor, values: Tensor) -> None:
        if self.length:
            keys, values = torch.cat([self.keys, keys], dim=2), torch.cat([self.values, values], dim=2)
        self.keys, self.values, self.length = keys, values, keys.size(2)

    def select(self, rows: Tensor) -> None:
        if self.length:
            self.keys, self.values = self.keys.index_select(0, rows), self.values.index_select(0, rows)


def remembered(
    cache: KeysAndValues | None, compute: Callable[..., tuple[Tensor, Tensor]], *arguments: object
) -> tuple[Tensor, Tensor]:
    """The keys and values of every position so far. `compute` gives those that the cache lacks."""
    if cache is None:
        return compute(*arguments)
    if cache.grows or not cache.length:
        cache.extend(*compute(*arguments))
    return cache.keys, cache.values


class DecoderCache:
    def __init__(self, layers: int) -> None:
        self.own = [KeysAndValues(grows=True) for _ in range(layers)]
        self.cross = [KeysAndValues(grows=False) for _ in range(layers)]

    @property
    def length(self) -> int:
        """How many positions have been decoded."""
        return self.own[0].length
