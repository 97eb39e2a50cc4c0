"""Which pairs train a model, which validate it, and why the rest are dropped."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import compress

import numpy as np
from numpy.typing import NDArray
from tqdm import tqdm

from transformer_viz.core.errors import InputError
from transformer_viz.data import splits
from transformer_viz.data.corpora import Corpus, Pair

_WORD = re.compile(r"\w")
_FINAL_PUNCTUATION = " .!?…。！？．｡\N{NO-BREAK SPACE}\N{NARROW NO-BREAK SPACE}"


class Selection:
    """Holds a flag for each pair and never their text, which it reads again when asked."""

    def __init__(self, train: Sequence[Corpus], valid: Sequence[Corpus]) -> None:
        self._corpora = train
        self.report: Counter[str] = Counter()
        prints = splits.fingerprints(pair for pair, _ in self._sound_pairs("Reading", self.report))
        self.report["pairs read"] = len(prints) + self.report.total()
        if not len(prints):
            raise InputError(f"{_names(train)} holds no training pair with text on both sides.")
        self.valid: list[Pair] = []
        self.trains = self._validate_on(valid, prints) if valid else self._split_off(prints)

    def training_pairs(self, doing: str) -> Iterator[tuple[Pair, float]]:
        """Each pair, with its corpus's weight."""
        return compress(self._sound_pairs(doing, Counter()), self.trains)

    def _sound_pairs(self, doing: str, dropped: Counter[str]) -> Iterator[tuple[Pair, float]]:
        pairs = ((pair, corpus.weight) for corpus in self._corpora for pair in corpus.read())
        total = self.report.get("pairs read")
        for pair, weight in tqdm(pairs, doing, total, leave=False, unit=" pairs", disable=None, delay=1):
            if fault := _fault(*pair):
                dropped[f"dropped: {fault}"] += 1
            else:
                yield pair, weight

    def _validate_on(self, corpora: Sequence[Corpus], prints: NDArray[np.uint64]) -> NDArray[np.bool_]:
        for corpus in corpora:
            for pair in corpus.read():
                if fault := _fault(*pair):
                    self.report[f"dropped from validation: {fault}"] += 1
                else:
                    self.valid.append(pair)
        if not self.valid:
            raise InputError(f"{_names(corpora)} holds no validation pair with text on both sides.")
        leaks = np.isin(prints[:, 0], splits.fingerprints(self.valid)[:, 0])
        if leaks.all():  # validating on the training data itself is a deliberate test of fit
            self.report["kept, though the source is in the validation set"] = len(leaks)
            return leaks
        self.report["dropped: the source is in the validation set"] = int(leaks.sum())
        return ~leaks

    def _split_off(self, prints: NDArray[np.uint64]) -> NDArray[np.bool_]:
        held = np.zeros(len(prints), dtype=bool)
        held[splits.hold_out(prints, splits.validation_size(prints))] = True
        trains = ~splits.shares_a_sentence(prints, prints[held])
        if not trains.any():
            raise InputError("There are too few different pairs to split off a validation set. Give --valid.")
        self.valid = [pair for pair, _ in compress(self._sound_pairs("Splitting", Counter()), held)]
        self.report["split off for validation"] = len(self.valid)
        self.report["dropped: shares a sentence with the validation set"] = int((~trains & ~held).sum())
        return trains


def _names(corpora: Sequence[Corpus]) -> str:
    return " with ".join(name for corpus in corpora for name in corpus.files)


def _fault(source: str, target: str) -> str | None:
    if not source or not target:
        return "a side is empty"
    if bool(_WORD.search(source)) != bool(_WORD.search(target)):
        return "only one side has words"
    return None


def casual_source(source: str, target: str, share: float) -> str | None:
    """For `share` of all pairs, the source as people type it: no final stop and, for half, no capitals."""
    if not share:
        return None
    draw = splits.stable_hash(f"{source}\t{target}") / 2**64
    casual = (source.lower() if draw < share / 2 else source).rstrip(_FINAL_PUNCTUATION)
    return casual if draw < share and casual not in ("", source) else None
