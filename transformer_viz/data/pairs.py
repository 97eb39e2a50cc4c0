"""Tokenised sentence pairs, in flat arrays that may be memory-mapped."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True)
class Sentences:
    """Sentence `i` is `ids[offsets[i] : offsets[i + 1]]`, and ends in </s>."""

    ids: NDArray[np.integer]
    offsets: NDArray[np.int64]

    @classmethod
    def from_lists(cls, sentences: Sequence[Sequence[int]]) -> "Sentences":
        ids = np.fromiter(chain.from_iterable(sentences), dtype=np.int32)
        return cls(ids, np.cumsum([0, *map(len, sentences)], dtype=np.int64))

    @property
    def lengths(self) -> NDArray[np.int64]:
        return np.diff(self.offsets)

    def padded(self, rows: NDArray[np.int64], pad_id: int) -> NDArray[np.int64]:
        starts, ends = self.offsets[rows, None], self.offsets[rows + 1, None]
        places = starts + np.arange((ends - starts).max())
        return np.where(places < ends, self.ids[np.minimum(places, ends - 1)].astype(np.int64), pad_id)


@dataclass(frozen=True)
class Pairs:
    source: Sentences
    target: Sentences
    weights: NDArray[np.float32]  # how often each pair is seen in an epoch, on average

    def __len__(self) -> int:
        return len(self.weights)
