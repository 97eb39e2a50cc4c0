"""SHOUTED and Title Case sentences in sentence case, since a capital changes all of a word's pieces."""

import re
from collections.abc import Callable, Container
from functools import cache
from itertools import pairwise

Pieces = Callable[[str], int]  # how many tokens the model needs for a text; fewer means more familiar

# Not a part of an address, a file name or a code such as MP3.
_WORD = re.compile(r"(?<![\w@/\\'’])(?<!\w\.)[^\W\d_]+(?:['’][^\W\d_]+)*(?![\w@/\\]|['’.]\w)")
_MINOR = frozenset("a an and as at but by for from in into of on or the to with".split())  # noqa: SIM905
_GRAMMAR = _MINOR | frozenset(
    "all am are be can did do does go has have he her here him his how if is it let me more my no not now "  # noqa: SIM905
    "off our out she so that there they this up us was we were what when where who why yes you your".split()
)
_NAMES_OF_PLAIN_WORDS = re.compile(
    r"\b(?:new york(?: times| city)?|new (?:zealand|delhi|jersey|mexico|orleans)|los angeles|hong kong"
    r"|united (?:states|kingdom|nations)|european (?:union|parliament|commission)|great britain|white house"
    r"|wall street(?: journal)?|washington post|financial times|middle east|red cross"
    r"|(?:north|south) (?:africa|america|korea))\b",
    re.IGNORECASE,
)
_LONGEST_ACRONYM = 4


def sentence_case(sentence: str, language: str, pieces: Pieces) -> str:
    """`sentence` itself where the model would need more pieces, having learned from capitals."""
    words = list(_WORD.finditer(sentence))
    if not words:
        return sentence
    if language == "en":
        spellings = _english(sentence, words, pieces)
    elif sentence.isupper() and len(words) > 1:
        spellings = [min(word[0].lower(), word[0].capitalize(), word[0], key=pieces) for word in words]
    else:
        return sentence
    if words[0][0][0].isupper() and not any(map(str.isalnum, sentence[: words[0].start()])):
        spellings[0] = spellings[0][0].upper() + spellings[0][1:]
    remaining = iter(spellings)
    folded = _WORD.sub(lambda _: next(remaining), sentence)
    return folded if folded != sentence and pieces(folded) <= pieces(sentence) else sentence


def _english(sentence: str, words: list[re.Match[str]], pieces: Pieces) -> list[str]:
    typed = [word[0] for word in words]
    shouted = all(map(str.isupper, typed)) and any(len(word) > 1 for word in typed)
    titled = not shouted and _is_title(sentence, typed)
    names = [range(*name.span()) for name in _NAMES_OF_PLAIN_WORDS.finditer(sentence)]
    spellings = []
    for at, word in enumerate(typed):
        before, after = typed[at - 1] if at else "", typed[at + 1] if at + 1 < len(typed) else ""
        loud = len(word) > 1 and word.isupper()
        among_loud = shouted or any(map(_is_loud_word, (before, after)))
        if any(words[at].start() in name for name in names):
            spellings.append(word.capitalize() if loud else word)
        elif loud and _is_acronym(word, before, among_loud, pieces):
            spellings.append(word)
        elif loud or ((shouted or titled) and (len(word) > 1 or (word == "A" and after))):
            spellings.append(_usual_spelling(word, pieces))
        else:
            spellings.append(word)
    return spellings


def _is_loud_word(word: str) -> bool:
    return len(word) > 1 and word.isupper() and _stem(word).lower() in _dictionary()


def _is_title(sentence: str, words: list[str]) -> bool:
    """Every word has a capital, and they are not just a name, as in "Prime Minister Jane Doe"."""
    capitalised = [word for word in words if word[0].isupper()]
    if len(capitalised) < 2 or not all(word[0].isupper() or word in _MINOR for word in words):
        return False
    later = [word for word in words[1:] if word.istitle() or _stem(word).istitle()]
    if any(_stem(word).lower() in _GRAMMAR for word in later):
        return True
    names = {word for word in later if word in _dictionary()}
    surnames = {second for first, second in pairwise(later) if first in names}
    plain = [word for word in later if word.lower() in _dictionary() and word not in names | surnames]
    is_sentence = sentence.endswith((".", "!", "?")) or _stem(words[0]).lower() in _GRAMMAR
    return bool(plain) and (is_sentence or len(plain) * 2 > len(later))


def _is_acronym(word: str, before: str, among_loud: bool, pieces: Pieces) -> bool:
    """Whether capitals are the word's own, as in EU, and not a raised voice, as in NOT."""
    lower, listed = _stem(word).lower(), _stem(word) in _dictionary()
    if word in ("US", "IT", "WHO"):
        return before.lower() == "the" or not among_loud
    if lower in _GRAMMAR or word.lower().endswith(("n't", "n’t")) or lower == "i":
        return False
    if lower not in _dictionary() and lower.capitalize() not in _dictionary():
        return listed or not among_loud or len(lower) <= _LONGEST_ACRONYM
    if listed:
        return not among_loud or pieces(word) <= pieces(lower) or before.lower() == "the"
    familiar = len(lower) > 2 and min(pieces(lower), pieces(lower.capitalize())) == 1
    return not (among_loud or familiar or len(lower) > _LONGEST_ACRONYM)


def _usual_spelling(word: str, pieces: Pieces) -> str:
    stem = _stem(word)
    if not (stem.isupper() or stem.istitle()):  # McDonald, iPhone
        return word
    lower, name = stem.lower(), stem.capitalize()
    if lower in _GRAMMAR or word.lower().endswith(("n't", "n’t")):
        return word.lower()
    is_plain = lower in _dictionary() and (name not in _dictionary() or pieces(lower) < pieces(name))
    return word.lower() if is_plain and lower != "i" else word.capitalize()


def _stem(word: str) -> str:
    return re.split("['’]", word)[0]


@cache
def _dictionary() -> Container[str]:
    """English words and names, each in the cases that it is written in. It takes a second to load."""
    from simplemma.strategies import DefaultDictionaryFactory

    return DefaultDictionaryFactory().get_dictionary("en")
