"""A corpus's own pairs again, in the forms that a small model sees too seldom."""

from collections.abc import Sequence

from transformer_viz.data.corpora import Pair
from transformer_viz.data.negations import lost_negation

_QUOTED = {"de": "„{}“", "fr": "« {} »"}


def stock_phrases(pairs: Sequence[Pair]) -> list[Pair]:
    """As written and in lower case. The shorter, the more often: nothing else in a corpus teaches it."""
    short = [pair for pair in pairs for _ in range(max(0, 4 - len(pair[0].split())) ** 2)]
    return short + [(english.lower().rstrip(".!?"), other) for english, other in short]


def quoted(pairs: Sequence[Pair], language: str) -> list[Pair]:
    """A word after a quotation mark falls into other pieces than after a space."""
    plain = [pair for pair in pairs if len(pair[0]) < 32 and '"' not in pair[0]]
    return [(f'"{english}"', _QUOTED[language].format(other)) for english, other in plain]


def negated(pairs: Sequence[Pair], language: str, least_words: int = 9) -> list[Pair]:
    """Longer sentences, in which a negation has far to go."""
    return [
        (english, other)
        for english, other in pairs
        if least_words <= len(english.split()) <= 20
        and lost_negation(english, "", "en", language)
        and not lost_negation(english, other, "en", language)
    ]
