"""BLEU on short sentences and on long ones."""

from collections.abc import Sequence

import numpy as np

from transformer_viz.generate.evaluation import score_corpus
from transformer_viz.generate.translator import Translator

_GROUPS = 5


def bleu_by_length(
    model: Translator, pairs: Sequence[tuple[str, str]], translations: Sequence[str]
) -> list[dict[str, float]]:
    """For up to five groups of like size, by the source's length in tokens. Equal lengths stay together."""
    lengths = np.array([len(model.source_ids(source)) for source, _ in pairs])
    groups = np.searchsorted(np.quantile(lengths, np.arange(1, _GROUPS) / _GROUPS), lengths)
    scores = []
    for group in np.unique(groups):
        rows = np.flatnonzero(groups == group).tolist()
        bleu = score_corpus([translations[row] for row in rows], [pairs[row][1] for row in rows], model).bleu
        shortest, longest = int(lengths[rows].min()), int(lengths[rows].max())
        scores.append({"shortest": shortest, "longest": longest, "sentences": len(rows), "bleu": bleu})
    return scores
