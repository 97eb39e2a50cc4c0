"""Plain names for what a head does. Each follows from one rule, and a head may earn several."""

from collections.abc import Mapping
from dataclasses import dataclass

from transformer_viz.views.shared.head_statistics import STATISTICS


@dataclass(frozen=True)
class Rule:
    meaning: str
    statistics: tuple[str, ...]  # any one of them suffices
    least: float

    def __str__(self) -> str:
        return " or ".join(STATISTICS[name].title for name in self.statistics) + f" ≥ {self.least}"


RULES = {
    "aligning": Rule("looks at the source word being translated", ("agreement", "agreement_read"), 0.4),
    "positional": Rule("looks at the neighbouring token, whatever it is", ("previous", "next"), 0.5),
    "sink": Rule("rests on tokens that are no part of the text", ("special",), 0.5),
    "uniform": Rule("spreads its weight almost evenly", ("entropy",), 0.9),
    "saturated": Rule("mostly picks one key, where the softmax passes no gradient", ("saturated",), 0.5),
}


def labels(statistics: Mapping[str, float]) -> dict[str, str]:
    """The labels that a head earns, each with the statistic that earned it."""
    earned = {}
    for label, rule in RULES.items():
        if passed := [name for name in rule.statistics if statistics.get(name, 0) >= rule.least]:
            earned[label] = max(passed, key=statistics.__getitem__)
    return earned
