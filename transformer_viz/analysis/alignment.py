"""Which words of a pair translate each other, from one trace and no labels.

Some cross heads look at the source of the token predicted, and others at the source of the token read
(Chen et al. 2020), so each is a voter twice. Taken the wrong way, a head gives a map that is just as sharp
and off by one. The embeddings settle that: they know nothing of order, but translations lie close together.
Where they do not, as a small model's Chinese and English, the commoner way settles it: the token predicted.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product, starmap
from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor

from transformer_viz.analysis.agreement import ROWS, by_token
from transformer_viz.analysis.pair_words import pieces_of_words, words_of
from transformer_viz.core.errors import InputError
from transformer_viz.core.trace import Rows, Trace

# Chosen on benchmarks/word_links/tune.txt and chinese.txt.
_FIRST_GUESS = 6.0  # the weight of the heads' plain mean, where the embeddings say nothing
_ROUNDS = 2
_FAVOUR = 4  # a voter weighs its agreement to this power
_DOUBT = 0.3  # keeps a word that hardly draws attention from being scaled up to certainty
_LIKENESS_TEMPERATURE = 0.1
_UNLIKE = 0.3  # what a link keeps when its two embeddings have nothing in common
_NEIGHBOURS = torch.tensor([[0.5, 0.15, 0.25], [0.15, 0, 0.15], [0.25, 0.15, 0.5]])  # phrases run diagonally
_TOO_WEAK, _STRONG = 0.25, 0.5


class Links(list[tuple[int, int]]):
    """(source word, target word), counted from 0. It prints in Pharaoh's format, as in `0-0 1-2`."""

    @classmethod
    def of(cls, linked: Tensor) -> "Links":
        """From a `[target word, source word]` mask."""
        return cls((source, target) for source, target in linked.T.nonzero().tolist())

    def __str__(self) -> str:
        return " ".join(f"{source}-{target}" for source, target in self)


class Voter(NamedTuple):
    rows: Rows
    layer: int
    head: int


@dataclass(frozen=True, eq=False)
class Vote:
    maps: Tensor  # [rows, layer, head, target word, source word]: each voter's own, for each of `ROWS`
    weights: Tensor  # [voter], in that order
    consensus: Tensor  # [target word, source word]
    scores: Tensor  # the same, raised by the words' likeness and by linked neighbours

    def links(self) -> Links:
        """Doubtful words stay unlinked."""
        if not self.scores.numel():
            return Links()
        return Links.of(mutual_best(self.scores) & (self.consensus > _TOO_WEAK) | (self.consensus > _STRONG))

    def leaders(self, count: int) -> list[Voter]:
        """The voters that weigh most."""
        voters = list(starmap(Voter, product(ROWS, *map(range, self.maps.shape[1:3]))))
        return [voters[at] for at in self.weights.argsort(descending=True, stable=True)[:count]]


def align(trace: Trace) -> Links:
    """The links between the words of a translator's source and target."""
    return vote_on_words(trace).links()


def vote_on_words(trace: Trace, source: Sequence[str] = (), target: Sequence[str] = ()) -> Vote:
    """Between these words, which by default are those of the trace's own texts."""
    if not isinstance(trace, Trace) or "cross" not in trace.kinds:
        raise InputError("Aligning takes a translator's trace, as in model.trace(source, target).")
    return vote(
        trace,
        pieces_of_words(source or words_of(trace.source_text), trace.source),
        pieces_of_words(target or words_of(trace.text), trace.target),
    )


def vote(trace: Trace, source: Tensor, target: Tensor) -> Vote:
    """`source` and `target` are `[word, token]`: true where the token spells part of the word."""
    # A weight counts by the length of the value that it carries (after Kobayashi et al. 2020).
    carried = trace.attention["cross"] * trace.stack("cross", "v").norm(dim=-1)[:, :, None]
    by_source = F.normalize(carried.detach().float(), p=1, dim=-1) @ source.T.float()
    maps = _strongest(torch.stack([by_token(by_source, rows) for rows in ROWS]), target)
    votes = _both_ways(maps.flatten(0, 2), _DOUBT)
    if not maps.numel():
        return Vote(maps, torch.zeros(len(votes)), votes[0], votes[0])
    # A sink, which a head rests on in every row, gets no vote.
    votes = (votes - votes.sum(1, keepdim=True) / (votes.size(1) + 1)).clamp(min=0)
    likeness = _likeness(trace, source, target)
    unsure = (1 - likeness.amax(-1).mean()).square()
    consensus = likeness + _FIRST_GUESS * unsure * _both_ways(votes[: len(votes) // 2].mean(0))
    for _ in range(_ROUNDS):
        agreement = (votes * consensus.square()).sum((1, 2))
        weights = F.normalize(F.normalize(agreement, p=torch.inf, dim=0) ** _FAVOUR, p=1, dim=0)
        consensus = _both_ways(torch.einsum("v,vts->ts", weights, votes))
    scores = consensus * (likeness + _UNLIKE)
    scores = scores * (1 + F.conv2d(scores[None], _NEIGHBOURS[None, None], padding=1)[0])
    return Vote(maps, weights, consensus, scores)


def mutual_best(scores: Tensor) -> Tensor:
    """True where a source word and a target word are each other's best."""
    best_source = scores == scores.amax(-1, keepdim=True)
    return best_source & (scores == scores.amax(-2, keepdim=True)) & (scores > 0)


def _likeness(trace: Trace, source: Tensor, target: Tensor) -> Tensor:
    """`[target word, source word]`, from the cosines between their pieces' embeddings."""
    keys, queries = (
        F.normalize(vectors - vectors.mean(0), dim=-1).detach().float()
        for vectors in (trace.sites["encoder.embeddings"], trace.sites["decoder.embeddings"])
    )
    cosines = by_token(queries @ keys.T, "read")
    by_word = _strongest(_strongest(cosines, target).T, source).T / _LIKENESS_TEMPERATURE
    return (by_word.softmax(0) * by_word.softmax(1)).sqrt()


def _strongest(values: Tensor, member: Tensor) -> Tensor:
    """`[..., token, column]` to `[..., word, column]`: the largest among a word's pieces, and at least 0."""
    words, tokens = member.nonzero().T
    found = values[..., tokens, :]
    by_word = values.new_zeros(*values.shape[:-2], len(member), values.size(-1))
    return by_word.scatter_reduce(-2, words[:, None].expand_as(found), found, "amax")


def _both_ways(maps: Tensor, doubt: float = 1e-3) -> Tensor:
    """The geometric mean of each cell's share of its row and of its column."""
    return maps / ((maps.sum(-1, keepdim=True) + doubt) * (maps.sum(-2, keepdim=True) + doubt)).sqrt()
