"""Which heads link one word to another: the question behind the paper's Figures 3 to 5."""

from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate

import pandas as pd
import torch
from torch import Tensor

from transformer_viz.core.spec import Kind
from transformer_viz.core.trace import Trace
from transformer_viz.views.shared.maps import AttentionMap, Axis, attention_map

Head = tuple[int, int]  # its layer, and its number in the layer
WEAK = 0.5  # below this, most of a word's attention goes elsewhere
_FAINT = 0.1  # about what a head gives every word when it has no preference
_FAR = 3  # words apart
_RESTING = 2.5  # a key that gets more words' worth of attention is where a head rests, whoever asks


def word_maps(trace: Trace, kind: Kind) -> AttentionMap:
    """Every head, between words. In self-attention both axes then hold the same ones."""
    return attention_map(trace, kind, words=True, rows="predicted" if kind == "cross" else "read")


@dataclass(frozen=True, eq=False)
class Link:
    """From the query `word` to the key `to`. Without `to`, to any word; without either, from all words."""

    maps: AttentionMap
    word: int | None = None
    to: int | None = None

    @classmethod
    def strongest(cls, maps: AttentionMap, to: int | None = None) -> "Link":
        """The strongest link into `to`, or anywhere. One that reaches far is preferred."""
        weights = maps.weights.amax((0, 1))
        preference = weights + _between_words(maps) * (1 + (_distances(maps) >= _FAR)) * (weights > 0)
        if to is not None:
            return cls(maps, int(preference[:, to].argmax()), to)
        return cls(maps, *divmod(int(preference.argmax()), preference.size(1)))

    @cached_property
    def strengths(self) -> Tensor:
        """`[layer, head]`: the link's weight or, for all words, the mean weight of each one's strongest."""
        weights = self.maps.weights
        if self.word is None:
            counted = _within_clauses(self.maps)
            elsewhere = weights.sum(-2, keepdim=True) <= _RESTING
            return (weights * counted * elsewhere).amax(-1).sum(-1) / counted.any(-1).sum().clamp(min=1)
        return self._rows.amax(-1)

    @cached_property
    def _rows(self) -> Tensor:
        """`[layer, head, key]`: the word's weights on the keys that count."""
        keys = torch.arange(len(self.maps.keys.labels))
        counted = _between_words(self.maps)[self.word] if self.to is None else keys == self.to
        return self.maps.weights[:, :, self.word] * counted

    def key_of(self, head: Head) -> int:
        """Where that head's link from the word ends."""
        return int(self._rows[head].argmax()) if self.to is None else self.to

    def ranked(self) -> list[Head]:
        order = self.strengths.flatten().argsort(descending=True, stable=True)
        return [divmod(index, self.strengths.size(1)) for index in order.tolist()]

    def telling_heads(self) -> list[Head]:
        """The strongest few. Where any word will do, the strongest for each of several."""
        if self.word is None:
            return self.ranked()[:2]
        if self.to is not None:
            best, *others = self.ranked()[:3]
            return [best, *(head for head in others if self.strengths[head] >= _FAINT)]
        by_key: dict[int, Head] = {}
        for head in self.ranked():
            if self.strengths[head] >= _FAINT or not by_key:
                by_key.setdefault(self.key_of(head), head)
        return list(by_key.values())[:3]

    def frame(self, heads: list[Head]) -> pd.DataFrame:
        """The weights that a figure of these heads draws."""
        maps = {head: self.maps.select(*head).frame() for head in heads}
        table = pd.concat(maps, names=["layer", "head"]).reset_index(["layer", "head"])
        return table if self.word is None else table[table.query_position == self.word]


def find_word(axis: Axis, start: str) -> int | None:
    """The word at which `start` first begins, such as "its people" for the "its" before "people"."""
    words = [
        "" if special else label.lower() for label, special in zip(axis.labels, axis.special, strict=True)
    ]
    at = "".join(words).find(start.lower().replace(" ", ""))
    ends = accumulate(map(len, words))
    return None if at < 0 else next(word for word, end in enumerate(ends) if end > at)


def _is_word(axis: Axis) -> Tensor:
    return torch.tensor([any(map(str.isalnum, label)) for label in axis.labels]) & ~torch.tensor(axis.special)


def _distances(maps: AttentionMap) -> Tensor:
    """`[query, key]`, in words. Two sentences have no distances, so there every link is far."""
    queries, keys = maps.weights.shape[-2:]
    if maps.kind == "cross":
        return torch.full((queries, keys), _FAR)
    return (torch.arange(queries)[:, None] - torch.arange(keys)).abs()


def _between_words(maps: AttentionMap) -> Tensor:
    """`[query, key]`. Idle heads rest on the query itself, on punctuation or on a decoder's first token."""
    counted = _is_word(maps.queries)[:, None] & _is_word(maps.keys) & (_distances(maps) > 0)
    if maps.kind == "decoder":
        counted[:, 0] = False
        return counted.tril()
    return counted


def _within_clauses(maps: AttentionMap) -> Tensor:
    """`[query, key]`: links that pass a neighbour but no punctuation, so position alone cannot make them."""
    if maps.kind == "cross":
        return _between_words(maps)
    clauses = (~_is_word(maps.keys)).cumsum(0)
    return _between_words(maps) & (_distances(maps) > 1) & (clauses[:, None] == clauses)
