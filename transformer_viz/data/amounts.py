"""The numbers in a text, with their values: 1,500,000, 1.5 million, 150万 and 一百五十万 are one amount."""

import re
import unicodedata
from dataclasses import dataclass, replace
from decimal import Decimal

from text_to_num import alpha2digit

SPELLED_LANGUAGES = ("da", "de", "en", "es", "fr", "it", "nl", "pt")  # those that text2num reads
Value = tuple[str, ...]  # 1,000.50 is ("1000", "5"); 5:00 is ("5",)

_FIGURE = r"(?:\d{1,3}(?P<group>[.,' ’])\d{3}(?:(?P=group)\d{3})*(?!\d)|\d+)(?:(?:[.,:]| ?h ?)\d+)*"
_GROUPING = re.compile(r"[.,' ’](?=\d{3}(?!\d))")
_SCALES = {  # as powers of ten. A billion is 10⁹ in English, and 10¹² in most of Europe
    r"hundred|hundert": (2,),
    r"thousand|tausend|mille|mila?|duizend|tusind|k": (3,),
    r"mil[lhj]?i?[oóõã][a-z]{1,4}|mio|mn?": (6,),
    r"mil[lj]?i?ard[a-z]{0,2}|mrd|bn|b": (9,),
    r"bil[lhj]?i?[oóõã][a-z]{1,4}": (9, 12),
    r"trillions?|tn": (12,),
}
_DIGITS = {digit: str(value) for value, digit in enumerate("零一二三四五六七八九")} | {
    "〇": "0",
    "两": "2",
    "俩": "2",
}
_UNITS = {"亿": 10**8, "万": 10**4, "千": 1000, "百": 100, "十": 10}
_D, _U = f"[{''.join(_DIGITS)}]", f"[{''.join(_UNITS)}]"
_CHINESE = (
    rf"(?:\d+(?:,\d{{3}})*(?:\.\d+)? ?(?=[多余]?{_U})|{_D}|[十百千万亿](?!分[之比点]))"
    rf"(?:[多余]?{_U}|(?<!\d){_D}|(?<=[十百千万亿零])\d+|点(?={_D}+(?!{_D}|[十分点]))){{0,30}}"
)
_NUMBER = re.compile(
    rf"(?P<chinese>{_CHINESE})|(?P<figure>{_FIGURE})"
    rf"(?:[ -]?(?P<scale>{'|'.join(_SCALES)}|1(?:000)+)(?![a-z\d]))?",
    re.IGNORECASE,
)
_RANGE = re.compile(r" ?(?:[-–—~到至或和、]|to|and|or|bis|und|oder|à|et|ou) ?")
_AFTERNOON = re.compile(r" ?p\.? ?m\b", re.IGNORECASE)
_TWO_GUESSES = re.compile(rf"(?<!{_D})(?![零〇])(?<!点)({_D})({_D})(?!{_D})")  # 三四百: 300 or 400


@dataclass(frozen=True)
class Amount:
    typed: str
    readings: frozenset[Value]  # "5 m" may be five metres or five million
    start: int = 0
    in_words: bool = False


def evened(text: str) -> str:
    """In plain figures and simplified units. A full-width comma stays a pause, unless it groups thousands."""
    text = re.sub(r"，(?!\d{3}(?!\d))|(?<=\d{4})，", ";", text)
    return unicodedata.normalize("NFKC", text).translate(str.maketrans("萬億兩", "万亿两"))


def amounts(text: str) -> list[Amount]:
    """Those in figures or in Chinese numerals."""
    found: list[Amount] = []
    for number in _NUMBER.finditer(text):
        readings = _chinese_readings(number) if number["chinese"] else _figure_readings(number)
        if found and _RANGE.fullmatch(text, found[-1].start + len(found[-1].typed), number.start()):
            shared = {_scaled(value, power) for value in found[-1].readings for power in _powers(number)}
            found[-1] = replace(found[-1], readings=found[-1].readings | shared)  # 3 to 5 million
        found.append(Amount(number[0], frozenset(readings), number.start(), not re.search(r"\d", number[0])))
    return found


def spelled_values(text: str, language: str) -> set[Value]:
    """Of the numbers in words, such as "three hundred million"."""
    if language not in SPELLED_LANGUAGES:
        return set()
    figures = alpha2digit(_NUMBER.sub(";", text), language, 0)
    figures = figures.replace(" and a half", ".5").replace("half a ", "0.5 ")
    return {value for amount in amounts(figures) for value in amount.readings}


def value_of(figure: str) -> Value:
    whole, *rest = re.findall(r"\d+", _GROUPING.sub("", figure))
    return (whole.lstrip("0"), *filter(None, (part.rstrip("0") for part in rest)))


def _figure_readings(number: re.Match[str]) -> set[Value]:
    whole, *rest = value = value_of(number["figure"])
    if powers := _powers(number):
        decimal = re.fullmatch(r"(\d+)[.,](\d+)", number["figure"])  # 1.234 billion groups nothing
        values = {value, decimal.groups() if decimal else value}
        scaled = {_scaled(each, power) for each in values for power in powers}
        return scaled | {value} if len(number["scale"]) == 1 else scaled
    if len(whole) in (1, 2) and _AFTERNOON.match(number.string, number.end()):
        return {value, (str(int(whole) + 12), *rest)}
    return {value}


def _powers(number: re.Match[str]) -> tuple[int, ...]:
    """Of ten, for the scale that ends a number."""
    if number["chinese"]:
        units = re.search(rf"{_U}*$", number[0])
        ends = [units[0][at:] for at in range(len(units[0]))] if units else []
        return tuple(_chinese_value(end).adjusted() for end in ends)
    scale = (number["scale"] or "").lower()
    if scale.isdecimal():  # what text2num leaves of "two point five million"
        return (len(scale) - 1,)
    return next((powers for names, powers in _SCALES.items() if re.fullmatch(names, scale)), ())


def _chinese_readings(number: re.Match[str]) -> set[Value]:
    numeral = re.sub("[,多余 ]", "", number[0])
    forms = {numeral, *(_TWO_GUESSES.sub(guess, numeral) for guess in (r"\1", r"\2"))}
    forms.add(numeral.removesuffix("一") or numeral)  # 三万一年 is 30,000 a year
    if number.string.startswith(("米", "克", "瓦", "卡", "焦", "帕", "赫"), number.end()):  # 5千米 is 5 km
        forms.add(re.sub("(?<=.)[千百]$", "", numeral))
    return {_from_decimal(_chinese_value(form)) for form in forms}


def _chinese_value(numeral: str) -> Decimal:
    for unit, size in _UNITS.items():
        if unit in numeral:
            high, _, low = numeral.rpartition(unit)
            shortened = size // 10 if len(low) == 1 and low not in _UNITS else 1  # 三万五 is 35,000
            return _chinese_value(high or "1") * size + _chinese_value(low) * shortened
    whole, *fraction = "".join(_DIGITS.get(each, each) for each in numeral).replace("点", ".").split(".")
    return Decimal(f"0{whole}.{''.join(fraction)}")


def _scaled(value: Value, power: int) -> Value:
    return _from_decimal(Decimal(f"0{'.'.join(value)}").scaleb(power)) if len(value) < 3 else value


def _from_decimal(number: Decimal) -> Value:
    whole, _, fraction = f"{number:f}".partition(".")
    return (whole.lstrip("0"), *filter(None, [fraction.rstrip("0")]))
