"""Which words of a pair translate each other, from one trace and no labels. Words are what spaces separate.

Some cross heads look at the source of the token predicted, and others at the source of the token read
(Chen et al. 2020), so each is a voter twice. Taken the wrong way, a head gives a map that is just as sharp
and off by one. The embeddings settle that: they know nothing of order, but translations lie close together.
"""

import re
from difflib import SequenceMatcher

import torch
import torch.nn.functional as F
from torch import Tensor

from transformer_viz.analysis.agreement import ROWS, by_token
from transformer_viz.core.errors import InputError
from transformer_viz.core.trace import Stream, Trace
from transformer_viz.core.words import WORD_START

# Chosen on benchmarks/word_links/tune.txt.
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


def align(trace: Trace) -> Links:
    """The links between the words of a translator's source and target. Doubtful words stay unlinked."""
    maps = head_maps(trace)
    if not maps.numel():
        return Links()
    votes = _both_ways(maps.flatten(0, 2), _DOUBT)
    # A sink, which a head rests on in every row, gets no vote.
    votes = (votes - votes.sum(1, keepdim=True) / (votes.size(1) + 1)).clamp(min=0)
    likeness = consensus = _likeness(trace)
    for _ in range(_ROUNDS):
        agreement = (votes * consensus.square()).sum((1, 2))
        weights = F.normalize(F.normalize(agreement, p=torch.inf, dim=0) ** _FAVOUR, p=1, dim=0)
        consensus = _both_ways(torch.einsum("v,vts->ts", weights, votes))
    scores = consensus * (likeness + _UNLIKE)
    scores = scores * (1 + F.conv2d(scores[None], _NEIGHBOURS[None, None], padding=1)[0])
    return Links.of(mutual_best(scores) & (consensus > _TOO_WEAK) | (consensus > _STRONG))


def head_maps(trace: Trace) -> Tensor:
    """`[rows, layer, head, target word, source word]`, for each of `ROWS`.

    A weight counts by the length of the value that it carries (after Kobayashi et al. 2020).
    """
    if not isinstance(trace, Trace) or "cross" not in trace.kinds:
        raise InputError("Aligning takes a translator's trace, as in model.trace(source, target).")
    source, target = _pieces(trace)
    carried = trace.attention["cross"] * trace.stack("cross", "v").norm(dim=-1)[:, :, None]
    by_source = F.normalize(carried.detach().float(), p=1, dim=-1) @ source.T.float()
    return _strongest(torch.stack([by_token(by_source, rows) for rows in ROWS]), target)


def mutual_best(scores: Tensor) -> Tensor:
    """True where a source word and a target word are each other's best."""
    best_source = scores == scores.amax(-1, keepdim=True)
    return best_source & (scores == scores.amax(-2, keepdim=True)) & (scores > 0)


def pieces_of_words(text: str, stream: Stream) -> Tensor:
    """`[word, token]`: true where the token spells part of the word.

    A tokenizer may respell characters, drop them or read across a space, so the two spellings are matched.
    """
    words = [f" {word}".encode() for word in text.split()]
    pieces = [
        b"" if special else _bytes(token)
        for token, special in zip(stream.tokens, stream.special, strict=True)
    ]
    word_at, token_at = ([at for at, part in enumerate(parts) for _ in part] for parts in (words, pieces))
    typed, spelt = b"".join(words).lower(), b"".join(pieces).lower()
    runs = SequenceMatcher(None, spelt, typed, autojunk=False).get_opcodes() if spelt != typed else None
    member = torch.zeros(len(words), len(pieces), dtype=torch.bool)
    for _, start, end, first, last in runs or [("equal", 0, len(spelt), 0, len(typed))]:
        for at in range(start, end):
            if words and spelt[at] != ord(" "):
                there = first + (at - start) * (last - first) // (end - start)
                member[word_at[min(there, len(typed) - 1)], token_at[at]] = True
    return member


def _pieces(trace: Trace) -> tuple[Tensor, Tensor]:
    return pieces_of_words(trace.source_text, trace.source), pieces_of_words(trace.text, trace.target)


def _bytes(token: str) -> bytes:
    raw = token.replace(WORD_START, " ").replace("<unk>", "\0").encode()
    return re.sub(rb"<0x([0-9A-F]{2})>", lambda byte: bytes.fromhex(byte[1].decode()), raw)


def _likeness(trace: Trace) -> Tensor:
    """`[target word, source word]`, from the cosines between their pieces' embeddings."""
    source, target = _pieces(trace)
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
