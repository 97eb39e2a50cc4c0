"""sacreBLEU and chrF of a model's translations, scored the same way wherever they are shown."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from sacrebleu.metrics import BLEU, CHRF

from transformer_viz.core.errors import InputError
from transformer_viz.core.language import tr
from transformer_viz.generate.translator import Translator

# Scripts that put no spaces between words.
_HAN = re.compile("[\u3400-\u9fff\uf900-\ufaff]")
_OTHER_UNSPACED = re.compile(
    "[\u3040-\u30ff\uff66-\uff9f"  # kana
    "\u0e00-\u109f\u1780-\u17ff"  # Thai, Lao, Tibetan, Myanmar and Khmer
    "\u1950-\u19df\u1a20-\u1aaf\u1b00-\u1b7f\ua000-\ua48f\ua980-\ua9df]"  # Tai, Balinese, Yi and Javanese
)


@dataclass(frozen=True)
class Scores:
    bleu: float
    chrf: float
    signature: str
    chrf_signature: str


def score_corpus(translations: Sequence[str], references: Sequence[str], model: Translator) -> Scores:
    """Case counts, unless the model's tokenizer lowercases everything."""
    if not references:
        raise InputError(tr("There are no sentences to score."))
    lowercase = model.source_ids("A") == model.source_ids("a")
    bleu = BLEU(lowercase=lowercase, tokenize=_tokenizer_for(references), force=True)
    chrf = CHRF(lowercase=lowercase)
    return Scores(
        bleu=bleu.corpus_score(translations, [references]).score,
        chrf=chrf.corpus_score(translations, [references]).score,
        signature=str(bleu.get_signature()),
        chrf_signature=str(chrf.get_signature()),
    )


def bleu_warning(references: Sequence[str]) -> str:
    """Why BLEU says nothing about translations of these, or "" when it does."""
    bleu = BLEU(tokenize=_tokenizer_for(references))
    if any(len(bleu.tokenizer(reference).split()) >= bleu.max_ngram_order for reference in references):
        return ""
    return "BLEU counts runs of four words, and no reference is that long, so a perfect translation scores 0."


def _tokenizer_for(references: Sequence[str]) -> str:
    """Judged from the text, since a model need not name its languages."""
    letters = "".join(filter(str.isalpha, "".join(references)))
    han, other = len(_HAN.findall(letters)), len(_OTHER_UNSPACED.findall(letters))
    if 4 * (han + other) <= len(letters):  # a quarter is enough: a name in Latin letters takes many
        return "13a"
    return "zh" if han > 10 * other else "char"  # sacreBLEU's zh splits neither kana nor Thai
