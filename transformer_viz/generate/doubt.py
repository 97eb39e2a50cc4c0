"""Whether a translation is probably wrong, and at which word. `python -m scripts.doubt` measures it."""

import math
from collections.abc import Sequence

from transformer_viz.core.words import spell, word_spans
from transformer_viz.data.negations import lost_negation
from transformer_viz.generate.model import Model
from transformer_viz.generate.search import Output

# Chosen on validation data. A pair with Chinese has more ways to put a sentence, and each is less likely.
DOUBT_BELOW = {("en", "zh"): 0.48, ("zh", "en"): 0.52, ("en", "de"): 0.64}
_USUALLY_BELOW = 0.62


def doubtful_words(model: Model, source: str, translation: Output) -> tuple[str, ...]:
    """A negation that was lost, and the least likely word of an unsure translation."""
    languages = model.info.source_language, model.info.target_language
    words = [lost_negation(source, translation.text, *languages)]
    chosen = translation.log_probs[model.opened(translation) :]
    if languages[1] and confidence(chosen) < DOUBT_BELOW.get(languages, _USUALLY_BELOW):
        words.append(_least_likely_word(model, translation))
    return tuple(filter(None, words))


def confidence(log_probs: Sequence[float]) -> float:
    """The geometric mean of the tokens' probabilities."""
    return math.exp(sum(log_probs) / max(1, len(log_probs)))


def _least_likely_word(model: Model, translation: Output) -> str:
    """Its pieces' probabilities multiply, so a word put together from rare pieces comes first."""
    special = model.vocabulary.special(translation.ids, "target")
    words = [
        (sum(translation.log_probs[at] for at in span), spell([translation.tokens[at] for at in span]))
        for span in word_spans(translation.tokens, special)
        if not special[span[0]]
    ]
    return min((word for word in words if any(map(str.isalnum, word[1]))), default=(0, ""))[1]
