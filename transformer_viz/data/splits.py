"""Holding pairs out so that none of their sentences stays in the training data.

Corpora list several translations of one sentence, so a random split by line would leak.
"""

import re
import unicodedata
from collections.abc import Iterable
from hashlib import blake2b

import numpy as np
from numpy.typing import NDArray

HELD_OUT_PAIRS = 1000
_NOT_A_WORD = re.compile(r"\W+")


def stable_hash(text: str) -> int:
    """64 bits that, unlike `hash`, are the same in every process."""
    return int.from_bytes(blake2b(text.encode(), digest_size=8).digest())


def fingerprint(sentence: str) -> int:
    """Equal for sentences that differ only in case, spacing or punctuation."""
    folded = unicodedata.normalize("NFKC", sentence).casefold()
    return stable_hash(_NOT_A_WORD.sub("", folded) or folded)


def fingerprints(pairs: Iterable[tuple[str, str]]) -> NDArray[np.uint64]:
    """`[pair, side]`: 16 bytes a pair, so millions fit where their text would not."""
    both = ((fingerprint(source), fingerprint(target)) for source, target in pairs)
    return np.fromiter(both, dtype=np.dtype((np.uint64, 2)))


def hold_out(prints: NDArray[np.uint64], count: int) -> list[int]:
    """Up to `count` rows that share no sentence with each other, chosen by content and not by order."""
    rows: list[int] = []
    sources, targets = set(), set()
    for row in np.argsort(prints[:, 0] + 3 * prints[:, 1], kind="stable"):
        if len(rows) == count:
            break
        source, target = prints[row]
        if source not in sources and target not in targets:
            rows.append(int(row))
            sources.add(source)
            targets.add(target)
    return rows


def validation_size(prints: NDArray[np.uint64]) -> int:
    """One in twenty distinct sentences, up to `HELD_OUT_PAIRS`."""
    distinct = min(len(np.unique(side)) for side in prints.T)
    return max(1, min(HELD_OUT_PAIRS, distinct // 20))


def shares_a_sentence(prints: NDArray[np.uint64], others: NDArray[np.uint64]) -> NDArray[np.bool_]:
    return np.isin(prints[:, 0], others[:, 0]) | np.isin(prints[:, 1], others[:, 1])


def three_ways(prints: NDArray[np.uint64]) -> dict[str, NDArray[np.bool_]]:
    """Which rows train, validate and test."""
    held, rows = hold_out(prints, 2 * validation_size(prints)), np.arange(len(prints))
    return {
        "train": ~shares_a_sentence(prints, prints[held]),
        "valid": np.isin(rows, held[::2]),
        "test": np.isin(rows, held[1::2]),
    }
