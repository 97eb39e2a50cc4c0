"""sacreBLEU and chrF of a model's translations."""

from collections.abc import Sequence
from dataclasses import dataclass

from sacrebleu.metrics import BLEU, CHRF

from transformer_viz.errors import InputError


@dataclass(frozen=True)
class Scores:
    bleu: float
    chrf: float
    signature: str
    chrf_signature: str


def score_corpus(translations: Sequence[str], references: Sequence[str], language: str = "") -> Scores:
    """Cased scores. The target `language` matters for Chinese alone, which has no spaces to split at."""
    if not references:
        raise InputError("There are no sentences to score.")
    bleu, chrf = BLEU(tokenize="zh" if language == "zh" else "13a", force=True), CHRF()
    return Scores(
        bleu=bleu.corpus_score(translations, [references]).score,
        chrf=chrf.corpus_score(translations, [references]).score,
        signature=str(bleu.get_signature()),
        chrf_signature=str(chrf.get_signature()),
    )
