"""Generated pairs for English and Chinese: things to copy, amounts in 万 and 亿, and single words."""

import random
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from decimal import Decimal

from copying import Copying, Pair

_LATIN = re.compile(r"(?<![\w.-])[A-Za-z][A-Za-z0-9]+(?![\w-]|\.\w)", re.ASCII)
_NUMBER = re.compile(r"(?<![\w.,:/-])\d+(?![\w/-]|[.,:]\d|[万亿千百月]| [bm]illion| thousand)", re.ASCII)
_ENGLISH_AMOUNT = re.compile(r"\d+(?:\.\d+)? [bm]illion|\d{2,3},000(?![,\d])")
_CHINESE_AMOUNT = re.compile(r"\d+(?:\.\d+)?[万亿](?![万亿])")
_TIME = re.compile(r"(?<![\d:])\d\d?:[0-5]\d(?![\d:])")
_HAN = re.compile(r"[\u4e00-\u9fff]+")
_FIRST_NAMES = {"Tom": "汤姆", "Mary": "玛丽", "John": "约翰", "Boston": "波士顿", "Jack": "杰克"}
_CARRIERS = [  # model-written
    ("{}", "{}"),
    ("Open {}.", "打开{}。"),
    ("Please send it to {}.", "请把它发到{}。"),
    ("You can find more at {}.", "你可以在{}找到更多内容。"),
    ("The file {} is missing.", "文件{}不见了。"),
    ("I saved it as {}.", "我把它保存为{}。"),
    ("My address is {}.", "我的地址是{}。"),
    ("Have you seen {}?", "你看过{}吗？"),
    ("We use {} every day.", "我们每天都用{}。"),
    ("They visited {} yesterday.", "他们昨天访问了{}。"),
]
_AMOUNT_CARRIERS = [
    ("{}", "{}"),
    ("About {} people live there.", "大约{}人住在那里。"),
    ("The company lost {} yuan.", "这家公司损失了{}元。"),
    ("They sold {} copies.", "他们卖出了{}份。"),
    ("We need {} dollars.", "我们需要{}美元。"),
    ("The data set contains {} images.", "该数据集包含{}张图像。"),
    ("She earned {} euros last year.", "她去年挣了{}欧元。"),
]
_SCALES = {"en": ((10**9, " billion"), (10**6, " million")), "zh": ((10**8, "亿"), (10**4, "万"))}
_COMMON_NOUN, _FRAMES_A_NOUN = 60, 4
_DIGITS = {"两": 2, "三": 3, "四": 4, "五": 5, "六": 6, "七": 7, "八": 8, "九": 9}


class ChineseCopying(Copying):
    def __init__(self, pairs: Sequence[Pair]) -> None:
        super().__init__(pairs, "zh")
        short = [pair for pair in pairs if len(pair[0]) < 90]
        self.with_number = _holding(short, lambda text: _NUMBER.findall(text))
        self.with_time = _holding(short, _TIME.findall)
        self.with_latin = _holding(short, lambda text: [w for w in _LATIN.findall(text) if not w.islower()])
        self.latin = sorted({word for _, found in self.with_latin for word, _ in found})
        self.with_first_name = [
            (pair, found)
            for pair in short
            if (found := [name for name in _FIRST_NAMES.items() if name[0] in pair[0] and name[1] in pair[1]])
        ]
        self.with_amount = [
            (pair, [(english[0], chinese[0])])
            for pair in pairs
            if len(english := _ENGLISH_AMOUNT.findall(pair[0])) == 1 and len(pair[0]) < 130
            if len(chinese := _CHINESE_AMOUNT.findall(pair[1])) == 1
        ]

    def pairs(self, count: int) -> Iterator[Pair]:
        def twice(make: Callable[[], str]) -> Callable[[], Pair]:
            return lambda: (make(),) * 2

        word, address = twice(self._word), twice(lambda: self._address(self.words))
        kinds: dict[Callable[[], Pair], int] = {
            lambda: self._replaced(self.with_first_name, word): 26,
            lambda: self._replaced(self.with_latin, word): 14,
            lambda: self._replaced(self.with_latin, address): 4,
            lambda: self._replaced(self.with_number, twice(self._figure)): 20,
            lambda: self._replaced(self.with_time, twice(self._time)): 2,
            lambda: self._replaced(self.with_amount, self._large_amount): 8,
            lambda: self._put(_AMOUNT_CARRIERS, self._large_amount()): 13,
            lambda: self._put(_CARRIERS, address()): 9,
            lambda: self._put(_CARRIERS[1:], word()): 3,
            lambda: self._put(_CARRIERS[:1], twice(self._code)()): 3,
        }
        return self._drawn(kinds, count)

    def amounts(self, count: int) -> Iterator[Pair]:
        """Converting 万 and 亿 is arithmetic, and takes more examples than copying does."""
        short = [each for each in self.with_amount if len(each[0][0]) < 80]
        kinds: dict[Callable[[], Pair], int] = {
            lambda: self._replaced(short, self._large_amount): 1,
            lambda: self._put(_AMOUNT_CARRIERS, self._large_amount()): 2,
        }
        return self._drawn(kinds, count)

    def _replaced(self, pool: list[tuple[Pair, list[Pair]]], make: Callable[[], Pair]) -> Pair:
        (english, chinese), found = self.chance.choice(pool)
        for old in found:
            new = make()
            english, chinese = english.replace(old[0], new[0]), chinese.replace(old[1], new[1])
        return english, chinese

    def _put(self, carriers: list[Pair], thing: Pair) -> Pair:
        english, chinese = self.chance.choice(carriers)
        return english.format(thing[0]), chinese.format(thing[1])

    def _word(self) -> str:
        return self.chance.choice(self.latin) if self.chance.random() < 0.55 else self._name()

    def _figure(self) -> str:
        return str(self.chance.randint(2, 10 ** self.chance.choice([1, 2, 2, 3, 3, 3, 4, 4])))

    def _time(self) -> str:
        return f"{self.chance.randint(1, 12)}:{self.chance.randrange(60):02}"

    def _large_amount(self) -> Pair:
        """English counts in thousands and Chinese in ten thousands, so the figures differ."""
        digits = self.chance.choice([1, 1, 1, 2, 2, 3])
        first = self.chance.randint(10 ** (digits - 1), 10**digits - 1)
        value = first * 10 ** (self.chance.randint(5, 11) - digits)
        english, chinese = (
            next((f"{Decimal(value) / size:f}{name}" for size, name in scales if value >= size), f"{value:,}")
            for scales in _SCALES.values()
        )
        if digits == 1 and first > 1 and self.chance.random() < 0.3:
            chinese = self.chance.choice([_spelt(chinese), chinese])
        return english, chinese


def _spelt(amount: str) -> str:
    """300万 is 三百万."""
    digit = next(name for name, value in _DIGITS.items() if value == int(amount[0]))
    tens = ["", "十", "百", "千"][len(amount) - 2]
    return (digit + tens).replace("两十", "二十") + amount[-1]


def _holding(pairs: Sequence[Pair], find: Callable[[str], list[str]]) -> list[tuple[Pair, list[Pair]]]:
    """The pairs in which something stands once on each side, with those things."""

    def shared(pair: Pair) -> list[Pair]:
        found = [each for each in find(pair[1]) if pair[0].count(each) == pair[1].count(each) == 1]
        return [(each, each) for each in found if each in find(pair[0])]

    return [(pair, found) for pair in pairs if (found := shared(pair))]


def attested(dictionary: Sequence[Pair], pairs: Sequence[Pair]) -> Counter[Pair]:
    """In how many of the pairs each entry of the dictionary is used."""
    entries = defaultdict(list)
    for entry in dictionary:
        entries[entry[0].lower()].append(entry)
    counts: Counter[Pair] = Counter()
    for english, chinese in pairs:
        words = re.findall(r"[a-z'-]+", english.lower())
        phrases = {" ".join(words[at : at + n]) for n in (1, 2, 3) for at in range(len(words))}
        counts.update(
            entry for phrase in phrases & entries.keys() for entry in entries[phrase] if entry[1] in chinese
        )
    return counts


def commonest(counts: Counter[Pair], side: int) -> list[Pair]:
    """For each word of that side, its commonest translation. A part of a word does not beat the whole."""
    ranked = sorted(counts, key=lambda entry: (counts[entry] * len(entry[1]) ** 0.5, entry))
    return list({entry[side]: entry for entry in ranked}.values())


def with_characters(entries: Sequence[Pair], pairs: Sequence[Pair]) -> list[Pair]:
    """The dictionary has 书本 for "book" and lacks 书. A far commoner character stands in."""
    parts = [
        (english, character) for english, chinese in entries if len(chinese) == 2 for character in chinese
    ]
    counts, everywhere = attested([*entries, *parts], pairs), Counter("".join(zh for _, zh in pairs))

    def best(entry: Pair) -> Pair:
        part = max(((entry[0], character) for character in entry[1]), key=counts.__getitem__)
        telling = counts[part] > max(10, 4 * counts[entry], 0.1 * everywhere[part[1]])
        return part if telling else entry

    return [best(entry) for entry in entries]


def opening_nouns(pairs: Sequence[Pair], words: Sequence[Pair]) -> Iterator[Pair]:
    """A noun that opens a sentence has other pieces, and is easily taken for a name or a verb."""
    rng = random.Random(0)
    after_the = Counter(word for english, _ in pairs for word in re.findall(r"\bthe ([a-z]+)", english))
    frames = [
        (english.removeprefix("Tom"), chinese.removeprefix("汤姆"))
        for english, chinese in pairs
        if re.match(r"Tom is (?!.*\b(he|his|him)\b)", english) and chinese.startswith("汤姆")
    ]
    for english, chinese in words:
        if after_the[english] >= _COMMON_NOUN and not english.endswith("s"):
            for source, target in rng.sample(frames, _FRAMES_A_NOUN):
                yield english.capitalize() + source, chinese + target


def names(pairs: Sequence[Pair]) -> Iterator[Pair]:
    """Places and people, which the dictionary lacks: each with the characters that keep it company."""

    def runs(chinese: str) -> set[str]:
        return {
            run[at : at + n]
            for run in _HAN.findall(chinese)
            for n in range(2, 6)
            for at in range(len(run) - n + 1)
        }

    lower = {word for english, _ in pairs for word in re.findall(r"\b[a-z]+", english)}
    beside = defaultdict(list)
    for english, chinese in pairs:
        for name in set(re.findall(r"[A-Z][a-z]+(?: [A-Z][a-z]+)*", english)):
            if name.split()[0].lower() not in lower or " " in name:
                beside[name].append(chinese)
    everywhere = Counter(run for _, chinese in pairs for run in runs(chinese))
    for name, sentences in sorted(beside.items()):
        together = Counter(run for chinese in sentences for run in runs(chinese))
        dice = {run: 2 * count / (len(sentences) + everywhere[run]) for run, count in together.items()}
        best = max(dice, key=lambda run: (dice[run] + 0.02 * len(run), run), default="")
        if len(sentences) >= 8 and dice.get(best, 0) > 0.6:
            yield name, best
