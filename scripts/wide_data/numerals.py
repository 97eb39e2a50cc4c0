"""Numbers from 11 to 99 in words, which a corpus has too seldom to teach that 十二 is not "ten two"."""

import random
import re
from collections.abc import Iterator, Sequence

from transformer_viz.data.corpora import Pair

_CHINESE = ["", *"一二三四五六七八九"]
_ONES = ["", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine"]
_TEENS = [
    "eleven",
    "twelve",
    "thirteen",
    "fourteen",
    "fifteen",
    "sixteen",
    "seventeen",
    "eighteen",
    "nineteen",
]
_TENS = ["twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety"]
_SMALL = {"two": "两", "three": "三", "four": "四", "five": "五", "six": "六"}
_NUMERAL = re.compile("[两二三四五六七八九十百千万亿]")


def numerals(pairs: Sequence[Pair], count: int) -> Iterator[Pair]:
    """Each takes the place of a small number that counts something."""
    rng = random.Random(0)
    frames = [
        (english, chinese, found, character)
        for english, chinese in pairs
        if len(english) < 70 and len(_NUMERAL.findall(chinese)) == 1
        for word, character in _SMALL.items()
        if character in chinese and (found := re.search(rf"\b{word}(?= \w+s\b| people)", english, re.I))
    ]
    for english, chinese, found, character in rng.choices(frames, k=count):
        word, characters = _spelt(rng.randint(11, rng.choice([19, 99])))
        word = word.capitalize() if found[0].istitle() else word
        yield english[: found.start()] + word + english[found.end() :], chinese.replace(character, characters)


def _spelt(number: int) -> Pair:
    tens, ones = divmod(number, 10)
    if tens == 1:
        return _TEENS[ones - 1], f"十{_CHINESE[ones]}"
    return f"{_TENS[tens - 2]}-{_ONES[ones]}".rstrip("-"), f"{_CHINESE[tens]}十{_CHINESE[ones]}"
