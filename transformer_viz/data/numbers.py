"""Whether a translation kept a sentence's numbers, however each language writes them."""

import re

from transformer_viz.data.amounts import (
    SPELLED_LANGUAGES,
    Amount,
    Value,
    amounts,
    evened,
    spelled_values,
    value_of,
)
from transformer_viz.data.languages import script_language

_ONE = ("1",)
_DATE_OR_TIME = re.compile(r"\b\d\d?\.\d\d?\.\d+|\b\d\d?:\d\d")
_MONTHS = ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")  # 3月 is March
_NUMBER_WORD = (
    r"(?:one|two|three|five|(?:four|six|seven|nine)(?:teen|ty)?|eight(?:een|y)?|ten|eleven|twelve|(?:thir|fif)teen"
    r"|(?:twen|thir|for|fif)ty|hundred|thousand|(?:m|b|tr)illion)\b"
)
_ENGLISH_WORDS = re.compile(
    rf"\b(?:half a )?{_NUMBER_WORD}(?:(?:-| | and | point | and a half ){_NUMBER_WORD})*(?: and a half)?",
    re.IGNORECASE,
)
# Numerals that state no amount: 数十万, 十几, 万一, 十分, 星期三, 八十年代, 三分之一.
_VAGUE_BEFORE = re.compile(r"(?:[几数上]|星期|礼拜|周|分之)$")
_VAGUE = re.compile(r"[百千万亿零]|一(?!.?[十百千万亿九八])|十分(?!钟)|.{1,2}(?:几|年代|分之)")


def lost_numbers(source: str, translation: str, language: str) -> list[str]:
    """The numbers in `source` that `translation`, in `language`, has neither in figures nor in words."""
    source, translation = evened(source), evened(translation)
    numbers = amounts(source) + (_in_english_words(source) if language == "zh" else [])
    if not numbers:
        return []
    written = amounts(translation)
    kept = _values(written) | spelled_values(translation, language)
    meant = _values(numbers) | spelled_values(source, "en" if language == "zh" else "")
    other_numbers = any(not meant & each.readings for each in written if not each.in_words)
    other_words = bool(kept - meant - {_ONE})
    kept |= _parts(translation)
    reads_words = language in (*SPELLED_LANGUAGES, "zh")
    if not (reads_words and script_language(source)):  # its word for a million may be unknown
        digits = set(map(_significant, kept))
        numbers = [number for number in numbers if not _may_be_scaled(number, digits, kept)]

    def is_checked(number: Amount) -> bool:
        """A number may become a word that holds none, such as "a", "both" or another language's."""
        if not number.in_words:
            return other_numbers or (reads_words and number.typed != "1")
        if _VAGUE_BEFORE.search(source[: number.start][-2:]) or _VAGUE.match(source, number.start):
            return False
        is_large = all(len(whole) > 2 for whole, *_ in number.readings)
        return reads_words and _ONE not in number.readings and (other_words or is_large)

    lost = [
        number.typed
        for number in numbers
        if is_checked(number) and not number.readings & kept and not _kept_in_parts(number, translation, kept)
    ]
    return list(dict.fromkeys(lost))


def _in_english_words(text: str) -> list[Amount]:
    scaled_figures = [range(each.start, each.start + len(each.typed)) for each in amounts(text)]
    return [
        Amount(words[0], frozenset(values), words.start(), in_words=True)
        for words in _ENGLISH_WORDS.finditer(text)
        if not any(words.start() in figure for figure in scaled_figures)
        and (values := spelled_values(words[0].lower(), "en"))
    ]


def _values(numbers: list[Amount]) -> set[Value]:
    return {value for number in numbers for value in number.readings}


def _parts(text: str) -> set[Value]:
    """Of dates and times, which another language writes one by one."""
    parts = [part for found in _DATE_OR_TIME.findall(text) for part in re.split("[.:]", found)]
    parts += [str(number) for number, month in enumerate(_MONTHS, 1) if month in text]
    return set(map(value_of, [*parts, "30"] if re.search("[点时]半", text) else parts))


def _significant(value: Value) -> str:
    return "".join(value).strip("0")


def _may_be_scaled(number: Amount, digits: set[str], kept: set[Value]) -> bool:
    """1.5 миллиона is 1 500 000. Without a large number on either side, 1.5 is not 15."""
    is_large = any(len(whole) > 3 for whole, *_ in kept | number.readings)
    return is_large and bool(digits & set(map(_significant, number.readings)))


def _kept_in_parts(number: Amount, translation: str, kept: set[Value]) -> bool:
    """A date, a version or a telephone number may be punctuated anew. A time may be put in words."""
    parts = re.findall(r"\d+", number.typed)
    if len(parts) < 2 or not number.typed[-1].isdecimal():
        return False
    in_words = ":" in number.typed and set(map(value_of, parts)) <= kept
    return in_words or set(parts) <= set(re.findall(r"\d+", translation))
