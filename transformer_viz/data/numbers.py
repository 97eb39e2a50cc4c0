"""Whether a translation kept a sentence's numbers, however each language writes them."""

import re
import unicodedata

from text_to_num import alpha2digit

_NUMBER = re.compile(r"(?:\d{1,3}(?:([.,' ’])\d{3})(?:\1\d{3})*(?!\d)|\d+)(?:(?:[.,:]| ?h ?)\d+)*")
_GROUPING = re.compile(r"[.,' ’](?=\d{3}(?!\d))")
_DATE = re.compile(r"\b\d\d?\.\d\d?\.\d+")
_AFTERNOON = re.compile(r" ?p\.? ?m\b", re.IGNORECASE)
_SPELLED_LANGUAGES = ("da", "de", "en", "es", "fr", "it", "nl", "pt")  # those that text2num reads
_SCALE = re.compile(r"[千万萬亿億]|thousand|tausend|mille|[bm]illi|mrd|mio|\d ?(?:bn|m|k)\b", re.IGNORECASE)

Value = tuple[str, ...]


def lost_numbers(source: str, translation: str, language: str) -> list[str]:
    """The figures in `source` that `translation`, in `language`, has neither in figures nor in words."""
    source, translation = (unicodedata.normalize("NFKC", text) for text in (source, translation))
    numbers = list(_NUMBER.finditer(source))
    if not numbers:
        return []
    figures = _values(translation)
    spelled = _values(alpha2digit(translation, language, 0)) if language in _SPELLED_LANGUAGES else set()
    kept = figures | spelled
    others = figures - {value for number in numbers for value in _readings(number)}
    if _SCALE.search(f"{source} {translation}"):  # 1.5 million is 1 500 000 and 150万
        digits = {_significant(value) for value in kept}
        numbers = [number for number in numbers if _significant(_value(number[0])) not in digits]
    lost = []
    for number in numbers:
        # With no stray figure, it may be in words that go unchecked: "a", "once", another language's.
        checkable = others or (language in _SPELLED_LANGUAGES and number[0] != "1")
        if checkable and not _readings(number) & kept and not _kept_in_parts(number[0], translation):
            lost.append(number[0])
    return list(dict.fromkeys(lost))


def _values(text: str) -> set[Value]:
    values = {_value(number[0]) for number in _NUMBER.finditer(text)}
    return values | {_value(part) for date in _DATE.findall(text) for part in date.split(".")}


def _value(number: str) -> Value:
    """1,000.50 and 1 000,5 are ("1000", "5"); 5:00 is ("5",)."""
    whole, *rest = re.findall(r"\d+", _GROUPING.sub("", number))
    return (whole.lstrip("0"), *filter(None, (part.rstrip("0") for part in rest)))


def _significant(value: Value) -> str:
    return "".join(value).strip("0")


def _readings(number: re.Match[str]) -> set[Value]:
    whole, *rest = value = _value(number[0])
    if len(whole) in (1, 2) and _AFTERNOON.match(number.string, number.end()):
        return {value, (str(int(whole) + 12), *rest)}
    return {value}


def _kept_in_parts(number: str, translation: str) -> bool:
    """A date, a version or a telephone number may be punctuated anew."""
    parts = re.findall(r"\d+", number)
    return len(parts) > 1 and set(parts) <= set(re.findall(r"\d+", translation))
