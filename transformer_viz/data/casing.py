"""SHOUTED and Title Case sentences in sentence case, since a capital changes all of a word's pieces."""

import re
from collections.abc import Callable, Container
from functools import cache
from itertools import groupby, pairwise

Pieces = Callable[[str], int]  # how many tokens the model needs for a text; fewer means more familiar

# Not a part of an address, a file name or a code such as MP3.
_WORD = re.compile(r"(?<![\w@/\\'’])(?<!\w\.)[^\W\d_]+(?:['’][^\W\d_]+)*(?![\w@/\\]|['’.]\w)")
_MINOR = frozenset("a an and as at but by for from in into of on or the to with".split())  # noqa: SIM905
_GRAMMAR = _MINOR | frozenset(
    "all am are be can did do does go has have he her here him his how if is it let me more my no not now "  # noqa: SIM905
    "off our out she so that there they this up us was we were what when where who why yes you your".split()
)
_STRESSED = frozenset(
    "always any ever every much must never nothing only please really should too very".split()  # noqa: SIM905
)
_NAMES_OF_PLAIN_WORDS = re.compile(
    r"\b(?:new york(?: times| city)?|new (?:zealand|delhi|jersey|mexico|orleans)|los angeles|hong kong"
    r"|united (?:states|kingdom|nations)|european (?:union|parliament|commission)|great britain|white house"
    r"|wall street(?: journal)?|washington post|financial times|middle east|red cross"
    r"|(?:north|south) (?:africa|america|korea))\b",
    re.IGNORECASE,
)
_NAME_FOLLOWS = re.compile(r"(?:\b(?:[Tt]he|[Aa]n?)|\d) $")  # a NOT gate, the OR, 9 AM
_LONGEST_ACRONYM = 4


def sentence_case(sentence: str, language: str, pieces: Pieces) -> str:
    """`sentence` itself where the model would need more pieces, having learned from capitals."""
    words = list(_WORD.finditer(sentence))
    if not words:
        return sentence
    if language == "en" and sentence.isalpha() and sentence.istitle():
        # A word looked up alone. In several pieces, a model would copy it as a name.
        return _usual_spelling(sentence, pieces) if pieces(sentence.lower()) < pieces(sentence) else sentence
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
    raised = [True] * len(typed) if shouted else _raised_voice(sentence, words)
    spellings = []
    for at, word in enumerate(typed):
        before, after = typed[at - 1] if at else "", typed[at + 1] if at + 1 < len(typed) else ""
        loud = _is_loud(word)
        if any(words[at].start() in name for name in names):
            spellings.append(word.capitalize() if loud else word)
        elif loud and (not raised[at] or _is_acronym(word, before, pieces)):
            spellings.append(word)
        elif loud or ((shouted or titled) and (len(word) > 1 or (word == "A" and after))):
            spellings.append(_usual_spelling(word, pieces))
        else:
            spellings.append(word)
    return spellings


def _is_loud(word: str) -> bool:
    return len(word) > 1 and word.isupper()


def _raised_voice(sentence: str, words: list[re.Match[str]]) -> list[bool]:
    """Which words of an ordinary sentence stand in a run of capitals that holds a word such as NOT."""

    def is_stressed(word: re.Match[str]) -> bool:
        lower = word[0].lower()
        is_a_name = lower in ("us", "it", "who") or _NAME_FOLLOWS.search(sentence[: word.start()][-5:])
        return lower in _STRESSED or (_is_grammar(lower) and not is_a_name) or lower in ("i'm", "i’m")

    runs = [list(run) for _, run in groupby(words, key=lambda word: word[0].isupper())]
    stressed = [any(is_stressed(word) for word in run if _is_loud(word[0])) for run in runs]
    return [flag for run, flag in zip(runs, stressed, strict=True) for _ in run]


def _is_grammar(word: str) -> bool:
    return _stem(word).lower() in _GRAMMAR or word.lower().endswith(("n't", "n’t"))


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


def _is_acronym(word: str, before: str, pieces: Pieces) -> bool:
    """Whether a shouted word's capitals are its own, as in EU."""
    lower, listed = _stem(word).lower(), _stem(word) in _dictionary()
    if word in ("US", "IT", "WHO"):
        return before.lower() == "the"
    if _is_grammar(word) or lower in _STRESSED or lower == "i":
        return False
    if lower not in _dictionary() and lower.capitalize() not in _dictionary():
        return listed or len(lower) <= _LONGEST_ACRONYM
    return listed and (pieces(word) <= pieces(lower) or before.lower() == "the")


def _usual_spelling(word: str, pieces: Pieces) -> str:
    stem = _stem(word)
    if not (stem.isupper() or stem.istitle()):  # McDonald, iPhone
        return word
    lower, name = stem.lower(), stem.capitalize()
    if _is_grammar(word):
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
