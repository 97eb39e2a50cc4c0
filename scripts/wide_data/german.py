"""Pairs spliced from a corpus's own, for two slips of a small model's German."""

import random
import re
from collections import Counter
from collections.abc import Iterator, Sequence

from transformer_viz.data.corpora import Pair

_CONJUNCTIONS = {"because": "weil", "although": "obwohl", "if": "wenn", "when": "als", "until": "bis"}
_ONE_CLAUSE = re.compile(r"[\w' ]+\.")
_NUMBERS = {"four", "five", "six", "seven", "eight", "nine", "ten", "eleven", "twelve", "fifteen", "twenty"}
_NUMBERS |= {"thirty", "forty", "fifty"}
_COMMON_NOUN = 120  # occurrences
_FRAMES_A_WORD = 6


def joined_clauses(pairs: Sequence[Pair]) -> Iterator[Pair]:
    """A "nicht" that ends its clause is easily lost before the comma. As many clauses have none."""
    rng = random.Random(0)
    tails = [
        (english[0], german[0])
        for conjunction, translated in _CONJUNCTIONS.items()
        for source, target in pairs
        if (english := re.search(rf" {conjunction} [\w' ]+\.$", source))
        and (german := re.search(rf", {translated} [\w' ]+\.$", target))
    ]
    plain = [
        pair for pair in pairs if all(map(_ONE_CLAUSE.fullmatch, pair)) and 4 < len(pair[0].split()) < 10
    ]
    late = [pair for pair in plain if pair[1].endswith(" nicht.")] * 3
    for source, target in late + rng.sample(plain, len(late)):
        english, german = rng.choice(tails)
        yield source[:-1] + english, target[:-1] + german


def openings(pairs: Sequence[Pair], words: Sequence[Pair]) -> Iterator[Pair]:
    """A noun or a number that opens a sentence has other pieces, and is easily taken for a name."""
    rng = random.Random(0)
    seen = Counter(word for english, _ in pairs for word in english.split())

    def frames(english: str, german: str) -> list[Pair]:
        return [
            (source.partition(" ")[2], target.partition(" ")[2])
            for source, target in pairs
            if re.match(english, source) and re.match(german, target) and len(source) < 50
        ]

    said_of_one = frames(r"Tom is (?!.*\b(he|his|him)\b)", "Tom ist ")
    said_of_many = frames("Three ", "Drei ")
    for english, german in words:
        noun = english.islower() and german.istitle() and not english.endswith("s")
        if english in _NUMBERS or (noun and seen[english] >= _COMMON_NOUN):
            for source, target in rng.sample(said_of_one if noun else said_of_many, _FRAMES_A_WORD):
                yield f"{english.capitalize()} {source}", f"{german.capitalize()} {target}"
