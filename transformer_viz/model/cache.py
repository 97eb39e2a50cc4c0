"""Keys and values kept between the steps of one decoding call."""

import torch
from torch import Tensor


class KeysAndValues:
    """Self-attention's grow by one position a step. Cross-attention's are complete after the first."""

    keys: Tensor
    values: Tensor

    def __init__(self, grows: bool) -> None:
        self.grows = grows
        self.length = 0

    @property
    def complete(self) -> bool:
        return self.length > 0 and not self.grows

    def extend(self, keys: Tensor, values: Tensor) -> tuple[Tensor, Tensor]:
        if self.length:
            keys, values = torch.cat([self.keys, keys], dim=2), torch.cat([self.values, values], dim=2)
        self.keys, self.values, self.length = keys, values, keys.size(2)
        return keys, values

    def select(self, rows: Tensor) -> None:
        self.keys, self.values = self.keys.index_select(0, rows), self.values.index_select(0, rows)


class DecoderCache:
    def __init__(self, layers: int) -> None:
        self.own = [KeysAndValues(grows=True) for _ in range(layers)]
        self.cross = [KeysAndValues(grows=False) for _ in range(layers)]

    @property
    def length(self) -> int:
        """How many positions have been decoded."""
        return self.own[0].length
