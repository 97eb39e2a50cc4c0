"""Plain names for what a head does. Each follows from one rule, and a head may earn several."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from transformer_viz.core.language import marked


@dataclass(frozen=True)
class Rule:
    title: str
    meaning: str
    statistics: tuple[str, ...]  # any one of them suffices
    least: float


RULES = {  # the most particular first: a head's role is the first label that it earns
    "aligning": Rule(
        marked("aligning"),
        marked("looks at the source word being translated"),
        ("agreement", "agreement_read"),
        0.4,
    ),
    "induction": Rule(
        marked("induction"), marked("looks at what followed this token the last time"), ("induction",), 0.5
    ),
    "positional": Rule(
        marked("positional"),
        marked("looks at the neighbouring token, whatever it is"),
        ("previous", "next"),
        0.5,
    ),
    "duplicate": Rule(
        marked("duplicate"), marked("looks at an earlier copy of this token"), ("duplicate",), 0.5
    ),
    "sink": Rule(marked("sink"), marked("rests on the start or the end of the text"), ("special",), 0.5),
    "uniform": Rule(marked("uniform"), marked("spreads its weight almost evenly"), ("entropy",), 0.9),
    "saturated": Rule(
        marked("saturated"), marked("gives one token nearly all of its weight"), ("saturated",), 0.5
    ),
}
IDLE = ("sink", "uniform", "saturated")  # heads with these roles have the least to show


def labels(statistics: Mapping[Any, Any]) -> dict[str, str]:
    """The labels that a head earns, each with the statistic that earned it."""
    earned = {}
    for label, rule in RULES.items():
        if passed := [name for name in rule.statistics if statistics.get(name, 0) >= rule.least]:
            earned[label] = max(passed, key=statistics.__getitem__)
    return earned
