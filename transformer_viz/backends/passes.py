"""Running a backend on rows of ids: in one pass, or a position at a time."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from transformer_viz.backends.protocol import Backend
from transformer_viz.core.pauses import pause
from transformer_viz.core.probe import Probe, Tokens
from transformer_viz.core.spec import Stack
from transformer_viz.model.fast.cache import DecoderCache

Streams = dict[Stack, Tokens]


@dataclass(frozen=True)
class Example:
    """One text laid out for a pass. The last stack's position `rows[i]` is to predict `target[i]`."""

    ids: dict[Stack, list[int]]
    target: list[int]
    rows: list[int]

    def __len__(self) -> int:
        return max(map(len, self.ids.values()))


def padded(
    examples: Sequence[Example] | Mapping[int, Example],
    sentences: Sequence[int],
    pad_id: int,
    device: torch.device,
) -> Streams:
    """The `sentences` of `examples` as one batch."""

    def tokens(stack: Stack) -> Tokens:
        rows = [torch.tensor(examples[sentence].ids[stack]) for sentence in sentences]
        ids = pad_sequence(rows, batch_first=True, padding_value=pad_id)
        padding = torch.arange(ids.size(1)) >= torch.tensor([len(row) for row in rows])[:, None]
        return Tokens(ids.to(device), padding.to(device), torch.tensor(sentences, device=device))

    return {stack: tokens(stack) for stack in examples[sentences[0]].ids}


def forward(backend: Backend, streams: Streams, probe: Probe, cache: DecoderCache | None = None) -> Tensor:
    """The last stack's output, `[row, position, d_model]`."""
    probe = replace(probe.reading(streams), pausing=True)
    memory, visible = _encoded(backend, streams, probe)
    if "decoder" not in streams:
        return memory
    return backend.decode(streams["decoder"].ids, memory, visible, probe, cache)


class Decoding:
    """Encodes once, reads the decoder's opening, then a position a step, with cached keys and values."""

    def __init__(self, backend: Backend, streams: Streams, probe: Probe) -> None:
        self.backend, self.streams, self.probe = backend, dict(streams), probe
        self.memory, self.visible = _encoded(backend, streams, replace(probe.reading(streams), pausing=True))
        if self.visible is not None and self.visible.all():
            self.visible = None  # a mask that hides nothing still costs time at every step
        self.cache = DecoderCache(backend.spec.decoder_layers)
        self.sentences = streams["decoder"].sentences

    def step(self, tokens: Tensor | None) -> Tensor:
        pause()
        if tokens is not None:
            ids = tokens.to(self.backend.device)[:, None]
            none = torch.zeros_like(ids, dtype=torch.bool)
            self.streams["decoder"] = replace(
                self.streams["decoder"],
                ids=ids,
                padding=none,
                sentences=self.sentences,
                start=self.cache.length,
            )
        ids, probe = self.streams["decoder"].ids, self.probe.reading(self.streams)
        if ids.size(1) > 1:
            probe = replace(probe, pausing=True)
        states = self.backend.decode(ids, self.memory, self.visible, probe, self.cache)
        return self.backend.project(states[:, -1])

    def select(self, rows: Tensor, same_sentences: bool) -> None:
        rows = rows.to(self.backend.device)
        for layer in self.cache.own:
            layer.select(rows)
        if not same_sentences:  # `memory` stays: only the first step reads it
            self.sentences = self.sentences[rows]
            self.visible = None if self.visible is None else self.visible[rows]
            for layer in self.cache.cross:
                layer.select(rows)


def batches(lengths: Sequence[int], tokens: int, in_order: bool) -> Iterator[list[int]]:
    """Indices of the non-empty sentences, in batches of at most `tokens` with their padding.

    Unless they must stay `in_order`, sentences of like length go together, which wastes less.
    """
    order = [index for index, length in enumerate(lengths) if length]
    batch: list[int] = []
    longest = 0
    for index in order if in_order else sorted(order, key=lambda index: -lengths[index]):
        if batch and (len(batch) + 1) * max(longest, lengths[index]) > tokens:
            yield batch
            batch, longest = [], 0
        batch.append(index)
        longest = max(longest, lengths[index])
    if batch:
        yield batch


def _encoded(backend: Backend, streams: Streams, probe: Probe) -> tuple[Any, Tensor | None]:
    if (source := streams.get("encoder")) is None:
        return None, None
    return backend.encode(source.ids, source.visible, probe), source.visible
