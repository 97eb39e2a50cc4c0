"""Pairs that only copying gets right: real ones, with a name or a number swapped for a made-up one."""

import random
import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from string import ascii_lowercase, ascii_uppercase

Pair = tuple[str, str]
_NUMBER = re.compile(r"(?<![\w.,:/-])(?<!\d )\d+(?![\w/-]|[.,: ]\d)")
_NAME = re.compile(r"\b[A-Z][a-z]{2,}\b")
_FIRST_NAME = re.compile(r"\b(?:Tom|Mary|John|Boston)\b")
_CARRIERS = [  # model-written: English, German, French
    ("{}", "{}", "{}"),
    ("Open {}.", "Öffne {}.", "Ouvrez {}."),
    ("Go to {} now.", "Geh jetzt zu {}.", "Allez sur {} maintenant."),
    ("Please send it to {}.", "Bitte schicken Sie es an {}.", "Veuillez l'envoyer à {}."),
    ("You can find more at {}.", "Mehr finden Sie unter {}.", "Vous en trouverez plus sur {}."),
    ("The file {} is missing.", "Die Datei {} fehlt.", "Le fichier {} est manquant."),
    ("I saved it as {}.", "Ich habe es als {} gespeichert.", "Je l'ai enregistré sous {}."),
    ("My address is {}.", "Meine Adresse ist {}.", "Mon adresse est {}."),
    ("{} does not work.", "{} funktioniert nicht.", "{} ne fonctionne pas."),
    ("Have you seen {}?", "Hast du {} gesehen?", "As-tu vu {} ?"),
    ("We use {} every day.", "Wir benutzen {} jeden Tag.", "Nous utilisons {} tous les jours."),
]
_NUMBER_CARRIERS = [
    ("{}", "{}", "{}"),
    ("The answer is {}.", "Die Antwort ist {}.", "La réponse est {}."),
    ("She wrote {} on the board.", "Sie schrieb {} an die Tafel.", "Elle a écrit {} au tableau."),
    ("The number is {}.", "Die Nummer ist {}.", "Le numéro est {}."),
    ("Is {} correct?", "Ist {} richtig?", "Est-ce que {} est correct ?"),
]


class Copying:
    def __init__(self, pairs: Sequence[Pair], language: str) -> None:
        self.chance, self.language = random.Random(0), language
        counts = Counter(word for source, _ in pairs for word in re.findall(r"[A-Za-z]{3,}", source))
        self.words = [word for word, count in counts.items() if word.islower() and count > 3]
        self.translatable = [word for word in self.words if counts[word] > 100]
        self.names = {word for word in counts if word.istitle() and word.lower() not in counts}
        self.name_list = sorted(self.names)
        short = [pair for pair in pairs if len(pair[0]) < 110]
        self.with_number = [(pair, found) for pair in short if (found := _shared(_NUMBER, pair))]
        self.with_first_name = [(pair, found) for pair in short if (found := _shared(_FIRST_NAME, pair))]
        self.with_second_word = [each for each in self.with_first_name if _is_second(each[1][0], each[0][0])]
        named = ((pair, [name for name in _shared(_NAME, pair) if name in self.names]) for pair in short)
        self.with_name = [(pair, found) for pair, found in named if found and not _FIRST_NAME.search(pair[0])]

    def pairs(self, count: int) -> Iterator[Pair]:
        kinds: dict[Callable[[], Pair], int] = {
            lambda: self._swapped(self.with_number, self._amount): 28,
            lambda: self._swapped(self.with_first_name, lambda: (self._name(),) * 2): 36,
            lambda: self._swapped(self.with_name, lambda: (self._name(),) * 2): 10,
            lambda: self._swapped(self.with_first_name, lambda: (self._address(self.words),) * 2): 6,
            lambda: self._carried(_CARRIERS, self._address(self.words)): 10,
            lambda: self._carried(_CARRIERS[:1], self._name()): 3,
            lambda: self._carried(_NUMBER_CARRIERS, self._code()): 7,
        }
        return self._drawn(kinds, count)

    def addresses(self, count: int) -> Iterator[Pair]:
        """Made of common words, which a model would translate anywhere else."""
        kinds: dict[Callable[[], Pair], int] = {
            lambda: self._swapped(self.with_first_name, lambda: (self._address(self.translatable),) * 2): 5,
            lambda: self._swapped(self.with_name, lambda: (self._address(self.translatable),) * 2): 3,
            lambda: self._carried(_CARRIERS, self._address(self.translatable)): 2,
            # Or a capitalised word before an address passes for a name, and is left alone.
            lambda: self._swapped(self.with_second_word, lambda: (self._address(self.translatable),) * 2): 3,
        }
        return self._drawn(kinds, count)

    def _drawn(self, kinds: dict[Callable[[], Pair], int], count: int) -> Iterator[Pair]:
        return (make() for make in self.chance.choices(list(kinds), list(kinds.values()), k=count))

    def _swapped(self, pool: list[tuple[Pair, list[str]]], make: Callable[[], tuple[str, ...]]) -> Pair:
        (source, target), found = self.chance.choice(pool)
        for old in found:
            in_source, in_target = make()
            source = re.sub(rf"\b{old}\b", in_source, source)
            target = re.sub(rf"\b{old}\b", in_target, target)
        return source, target

    def _carried(self, carriers: list[tuple[str, str, str]], thing: str) -> Pair:
        english, german, french = self.chance.choice(carriers)
        return english.format(thing), (german if self.language == "de" else french).format(thing)

    def _digits(self, count: int) -> str:
        return "".join(self.chance.choices("0123456789", k=count))

    def _amount(self) -> tuple[str, str]:
        """In English, and with the other language's separators."""
        whole = self.chance.randint(2, 10 ** self.chance.choice([1, 2, 2, 3, 3, 3, 4, 4, 5, 6, 7]))
        english = self.chance.choices(
            [str(whole), f"{whole:,}", f"{whole % 1000}.{self._digits(self.chance.randint(1, 2))}"], [6, 2, 2]
        )[0]
        return english, english.translate({ord(","): "." if self.language == "de" else " ", ord("."): ","})

    def _code(self) -> str:
        shape = self.chance.choice(
            "##:## 1#:##:## ##/##/20## 20##-##-## ###-#### +##_###_###### #.#.# v#.##.# #/# A## AA-### "
            "#A#A## ##### ######## 0###_###### -## ###.###.#.## AAA #x# ##-##".split()
        )
        fills = {"#": "0123456789", "A": ascii_uppercase, "_": " "}
        return "".join(self.chance.choice(fills.get(mark, mark)) for mark in shape)

    def _name(self) -> str:
        choose, draw = self.chance.choice, self.chance.random()
        if draw < 0.12:
            return f"{self._name()} {self._name()}"
        if draw < 0.4:
            return choose(self.name_list)
        if draw < 0.6:
            return choose(self.name_list)[: self.chance.randint(2, 4)] + choose(self.name_list)[-3:].lower()
        onsets = [*"bcdfghjklmnpqrstvwxyz", *"ch sh zh kw ng mb br tr kr st ny dj th gw sv".split(), ""]
        vowels = [*"aaaeeiioouuy", *"ai ao ei ia ou ua ee oo é ü".split()]
        syllables = (choose(onsets) + choose(vowels) for _ in range(choose([1, 2, 2, 2, 3, 3, 4])))
        return ("".join(syllables) + choose(["", "", "", *"nrlskmt", "ng", "v"])).capitalize()

    def _address(self, words: list[str]) -> str:
        choose = self.chance.choice

        def part() -> str:
            letters = "".join(self.chance.choices(ascii_lowercase, k=3))
            word = choose([choose(words)] * 3 + [self._name().lower().replace(" ", ""), letters])
            return word + choose(["", "", "", "", self._digits(2), choose("-_") + choose(words)])

        site = f"{part()}.{choose('com com com org net de fr edu io co.uk cn'.split())}"
        file = f"{part()}.{choose('txt pdf py csv jpg png docx html json zip md'.split())}"
        sites = [site, site, f"www.{site}", f"https://{site}/{part()}", f"{part()}@{site}"]
        return choose([*sites, file, file, f"{part()}/{file}", f"@{part()}", f"#{part()}"])


def _is_second(word: str, sentence: str) -> bool:
    return sentence.partition(" ")[2].startswith(word)


def _shared(pattern: re.Pattern[str], pair: Pair) -> list[str]:
    """What stands once on each side."""
    source, target = (pattern.findall(side) for side in pair)
    return [each for each in source if source.count(each) == target.count(each) == 1]
