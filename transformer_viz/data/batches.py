"""§5.1 Batches of similar length, sized by their token count."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from transformer_viz.data.pairs import Pairs

Rows = NDArray[np.int64]
_LONG_EPOCH = 10_000_000  # pairs


@dataclass(frozen=True)
class Batch:
    source: Tensor  # [sentence, position], padded on the right
    target: Tensor
    scored: Tensor  # the places in the flattened target that count: found here, so that no GPU is asked

    @classmethod
    def of(cls, pairs: Pairs, rows: Rows, pad_id: int) -> "Batch":
        """Without rows, one sentence that does not count: every process must take part in a step."""
        shown = rows if len(rows) else np.zeros(1, dtype=np.int64)
        source, target = pairs.source.padded(shown, pad_id), pairs.target.padded(shown, pad_id)
        scored = np.flatnonzero(target[: len(rows)] != pad_id)
        return cls(torch.from_numpy(source), torch.from_numpy(target), torch.from_numpy(scored))

    def split(self, tokens: int) -> Iterator["Batch"]:
        """Even parts of about `tokens` padded tokens a side, or fewer."""
        sentences, length = self.target.shape
        parts = math.ceil(max(self.source.numel(), self.target.numel()) / tokens)
        size = math.ceil(sentences / parts)
        for start in range(0, sentences, size):
            rows, places = slice(start, start + size), self.scored - start * length
            inside = (places >= 0) & (places < size * length)
            yield Batch(self.source[rows], self.target[rows], places[inside])

    def to(self, device: torch.device) -> "Batch":
        tensors = (self.source, self.target, self.scored)
        if device.type == "cuda":  # a copy from pinned memory does not wait for the GPU
            return Batch(*(tensor.pin_memory().to(device, non_blocking=True) for tensor in tensors))
        return Batch(*(tensor.to(device) for tensor in tensors))


def group_by_length(pairs: Pairs, rows: Rows, tokens: int) -> list[Rows]:
    """Groups whose padded size is at most `tokens` a side. A longer pair goes alone."""
    source, target = pairs.source.lengths[rows], pairs.target.lengths[rows]
    longer = np.maximum(source, target)
    order = np.lexsort((source - target, -longer))
    groups, start = [], 0
    while start < len(order):
        end = start + max(1, tokens // longer[order[start]])
        groups.append(rows[order[start:end]])
        start = end
    return groups


def shuffled_batches(pairs: Pairs, tokens: int, seed: int) -> Iterator[Rows]:
    """Epoch after epoch. The seed fixes the order, so a run resumes by skipping ahead."""
    weights = _epoch_weights(pairs, tokens)
    for epoch in count():
        random = np.random.default_rng([seed, epoch])
        repeats = np.floor(weights + random.random(len(pairs))).astype(np.int64)
        groups = group_by_length(pairs, random.permutation(np.repeat(np.arange(len(pairs)), repeats)), tokens)
        yield from (groups[index] for index in random.permutation(len(groups)))


def _epoch_weights(pairs: Pairs, tokens: int) -> NDArray[np.float32]:
    """Only their ratios matter, so they are scaled if an epoch would not fill a batch, or fill the memory."""
    weights = np.maximum(pairs.weights, np.finfo(np.float32).tiny)
    size, most = float(weights.sum()), max(_LONG_EPOCH, 10 * len(pairs))
    if size > most:
        return weights * np.float32(most / size)
    if size < 1 or (weights * pairs.target.lengths).sum() < tokens:
        return (weights / min(1, weights.max())).astype(np.float32)
    return weights
