"""Word links against gold ones: precision, recall and alignment error rate (Och and Ney 2003)."""

import re
from collections.abc import Iterable, Sequence
from itertools import product

import pandas as pd
import torch
from torch import Tensor

from transformer_viz.analysis.agreement import ROWS
from transformer_viz.analysis.alignment import Links, mutual_best, vote_on_words
from transformer_viz.core.errors import InputError
from transformer_viz.core.trace import Trace

_LINK = re.compile(r"(\d{1,9})([-p?])(\d{1,9})")


def alignment_error(traces: Iterable[Trace], gold: Sequence[str], one_based: bool = False) -> pd.DataFrame:
    """`precision`, `recall` and `aer` of `align`, in the first row, and then of each cross head, best first.

    `gold` has a line for each trace, where `0-1` is a sure link and `0p1` or `0?1` a possible one.
    """
    traces, tally = list(traces), Tally()
    if isinstance(gold, str) or len(gold) != len(traces):
        raise InputError("Give a list of traces, and a list with a line of gold links for each.")
    for trace, line in zip(traces, gold, strict=True):
        vote = vote_on_words(trace)
        targets, sources = vote.scores.shape
        tally.add(Gold(line, sources, targets, one_based), vote.links(), vote.maps)
    return tally.table()


class Gold:
    """One pair's links as `[target word, source word]` masks. The possible ones include the sure ones."""

    def __init__(self, line: str, sources: int, targets: int, one_based: bool = False) -> None:
        self.sure, self.possible = torch.zeros(2, targets, sources, dtype=torch.bool)
        for link in line.split():
            if not (parts := _LINK.fullmatch(link)):
                raise InputError(f"{link[:20]!r} is not a link such as 0-1, 0p1 or 0?1.")
            across, down = int(parts[1]) - one_based, int(parts[3]) - one_based
            if across not in range(sources) or down not in range(targets):
                raise InputError(
                    f"The link {link} lies outside a pair of {sources} and {targets} words, counted from "
                    f"{int(one_based)}. Links run source-target. If they count from 1, choose one-based."
                )
            self.possible[down, across] = True
            self.sure[down, across] |= parts[2] == "-"

    def counts(self, linked: Tensor) -> Tensor:
        """`[..., 3]`: how many links there are, how many are sure, and how many possible."""
        return torch.stack([linked, linked & self.sure, linked & self.possible], -1).sum((-3, -2))


class Tally:
    """Counts over a corpus, so that no trace need be kept."""

    def __init__(self) -> None:
        self.sure = 0
        self.aligner = torch.zeros(3)
        self.heads = torch.zeros(1, 1, 1, 3)  # grows to [rows, layer, head, 3]

    def add(self, gold: Gold, links: Links, maps: Tensor) -> None:
        if not gold.sure.numel():
            return
        linked = torch.zeros_like(gold.sure)
        for source, target in links:
            linked[target, source] = True
        self.sure += int(gold.sure.sum())
        self.aligner += gold.counts(linked)
        self.heads = self.heads + gold.counts(mutual_best(maps))

    def table(self) -> pd.DataFrame:
        if not self.sure:
            raise InputError("The gold links hold no sure link, such as 0-1, so there is no recall.")
        heads = pd.DataFrame(
            product(ROWS, *map(range, self.heads.shape[1:3])), columns=["rows", "layer", "head"]
        ).astype({"layer": "Int64", "head": "Int64"})
        heads = heads.assign(**self._scores(self.heads.view(-1, 3)))
        aligner = pd.DataFrame(self._scores(self.aligner[None]))
        table = pd.concat([aligner, heads.sort_values("aer", kind="stable")], ignore_index=True)
        return table[["layer", "head", "rows", "precision", "recall", "aer"]]

    def _scores(self, counts: Tensor) -> dict[str, list[float]]:
        found, sure, possible = counts.double().T
        return {
            "precision": (possible / found.clamp(min=1)).tolist(),
            "recall": (sure / self.sure).tolist(),
            "aer": (1 - (sure + possible) / (found + self.sure)).tolist(),
        }
