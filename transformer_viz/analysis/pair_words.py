"""The words that an alignment counts, and the tokens that spell each."""

import re
from collections.abc import Sequence
from difflib import SequenceMatcher

import torch
from torch import Tensor

from transformer_viz.core.trace import Stream
from transformer_viz.core.words import WORD_START

_HAN = "\u3040-\u30ff\u3400-\u9fff\uf900-\ufaff"  # and kana
_WIDE_MARKS = "\u3001-\u303f\uff01-\uff0f\uff1a-\uff20"
_SEGMENTED = re.compile(rf"[{_HAN}] +[{_HAN}{_WIDE_MARKS}.,?!]")
_CHARACTER_OR_WORD = re.compile(rf"[{_HAN}{_WIDE_MARKS}]|[^\s{_HAN}{_WIDE_MARKS}]+")
_ADDED_SPACE = re.compile(
    rf"(?<=[{_HAN}{_WIDE_MARKS}]) | (?=[{_HAN}{_WIDE_MARKS}]|[.,](?: |$)|(?:'s|n't)(?: |$))"
)


def is_segmented(text: str) -> bool:
    """Whether spaces part its Chinese or Japanese words."""
    return bool(_SEGMENTED.search(text))


def words_of(text: str, segmented: bool = False) -> list[str]:
    """What spaces separate. Where they do not part Chinese words, each character counts as one."""
    return text.split() if segmented or is_segmented(text) else _CHARACTER_OR_WORD.findall(text)


def as_written(text: str) -> str:
    """Without the spaces that tokenising added, which a model has never met: "我 爱 你 。", "you ."."""
    return _ADDED_SPACE.sub("", " ".join(text.split()))


def pieces_of_words(words: Sequence[str], stream: Stream) -> Tensor:
    """`[word, token]`: true where the token spells part of the word.

    A tokenizer may respell characters, drop them or read across a space, so the two spellings are matched.
    """
    wholes = [word.encode() for word in words]
    pieces = [
        b"" if special else _bytes(token)
        for token, special in zip(stream.tokens, stream.special, strict=True)
    ]
    word_at, token_at = ([at for at, part in enumerate(parts) for _ in part] for parts in (wholes, pieces))
    typed, spelt = b"".join(wholes).lower(), b"".join(pieces).lower()
    runs = SequenceMatcher(None, spelt, typed, autojunk=False).get_opcodes() if spelt != typed else None
    member = torch.zeros(len(words), len(pieces), dtype=torch.bool)
    for _, start, end, first, last in runs or [("equal", 0, len(spelt), 0, len(typed))]:
        for at in range(start, end if words else start):
            there = first + (at - start) * (last - first) // (end - start)
            member[word_at[min(there, len(typed) - 1)], token_at[at]] = True
    return member


def _bytes(token: str) -> bytes:
    raw = token.replace(WORD_START, "").replace("<unk>", "\0").encode()
    return re.sub(rb"<0x([0-9A-F]{2})>", lambda byte: bytes.fromhex(byte[1].decode()), raw)
