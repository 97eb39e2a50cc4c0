"""Two sentences and two answers, and the answers that a model itself suggests for two sentences."""

from dataclasses import dataclass

from transformer_viz.analysis.patching import Pair
from transformer_viz.analysis.question import ask, likeliest
from transformer_viz.core.errors import InputError
from transformer_viz.core.language import tr
from transformer_viz.core.words import word_spans
from transformer_viz.generate.model import Model
from transformer_viz.generate.translator import Translator

Two = tuple[str, str]  # for the clean sentence, and for the corrupted one
NO_PREFIXES = ("", "")
_LATEST_PARTING = 24  # in tokens


@dataclass(frozen=True)
class Contrast:
    texts: Two
    answers: Two
    prefixes: Two = NO_PREFIXES

    def pair(self, model: Model) -> Pair:
        return Pair.of(model, *self.texts, self.answers, self.prefixes)

    def holds_for(self, model: Model) -> bool:
        """Whether each sentence makes the model prefer its own answer."""
        try:
            pair = self.pair(model)
        except InputError:
            return False
        clean, corrupted = pair.clean.chances(), pair.corrupted.chances()
        return clean[0] > clean[1] and corrupted[0] < corrupted[1]


def suggested(model: Model, texts: Two, prefixes: Two | None = None) -> Contrast:
    """The answers whose probabilities differ most between the sentences.

    Without `prefixes`, a translator is asked about the words at which its two translations part.
    """
    if prefixes is None and isinstance(model, Translator) and (parting := _parting(model, texts)):
        return parting
    prefixes = prefixes or NO_PREFIXES
    clean, corrupted = (likeliest(model, *each, count=16) for each in zip(texts, prefixes, strict=True))
    ranked = sorted(clean | corrupted, key=lambda word: corrupted.get(word, 0) - clean.get(word, 0))
    if len(ranked) < 2:
        raise InputError(tr("The model has no two words to choose between here."))
    return Contrast(texts, (ranked[0], ranked[-1]), prefixes)


def _parting(model: Translator, texts: Two) -> Contrast | None:
    outputs, vocabulary = model.predict_many(texts, beam=1), model.vocabulary
    together = zip(outputs[0].ids[:_LATEST_PARTING], outputs[1].ids, strict=False)
    if (at := next((at for at, (one, other) in enumerate(together) if one != other), None)) is None:
        return None
    words = [
        next(span for span in word_spans(each.tokens, vocabulary.special(each.ids, "target")) if at in span)
        for each in outputs
    ]
    start = min(word.start for word in words)
    prefix = vocabulary.decode(outputs[0].ids[:start]).strip()
    first, second = (
        vocabulary.decode(each.ids[start : word.stop]).strip()
        for each, word in zip(outputs, words, strict=True)
    )
    try:  # spelt out and read again, the words must give the tokens that the model chose
        same = ask(model, texts[0], (first, second), prefix).answers == tuple(
            each.ids[at] for each in outputs
        )
    except InputError:
        return None
    return Contrast(texts, (first, second), (prefix, prefix)) if same else None
