"""Text as people type it, turned into the sentences that a model should read."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache

from opencc import OpenCC

from transformer_viz.data.casing import Pieces, sentence_case
from transformer_viz.data.languages import script_language
from transformer_viz.data.sentences import has_words, list_items, split_lines, split_sentences

_INVISIBLE = re.compile(
    r"[\u00ad\u034f\u061c\u200e\u200f\u202a-\u202e\u2060-\u2064\u2066-\u2069\ufeff]"
    r"|(?<![\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff])\u200b"  # Thai and its neighbours part words with it
    r"|(?<=[\x00-\u052f\u4e00-\u9fff])[\u200c\u200d]+"  # Persian, Hindi and emoji spell with the joiners
)
_APOSTROPHE = re.compile(r"(?<=[^\W_])[`´ʼ′‘‛ʹʻ＇](?=[^\W\d_])|(?<=s)[´ʼ′](?=\s)")
_ALL_QUOTED = re.compile(r'["“「]([^"“”「」]+)["”」]')
_HAN = re.compile(r"[\u4e00-\u9fff]")


@dataclass(frozen=True)
class Sentence:
    typed: str
    read: str  # blank where there is nothing to translate, as in "..."
    marker: str = ""  # of a list item, such as "2."; it is kept as it is
    line: int = 0
    quotes: tuple[str, str] = ("", "")  # they go around the translation of a sentence that is all a quotation

    def framed(self, translation: str, spell: Callable[[str], str] = str) -> str:
        """With what the model did not read put back."""
        opening, closing = self.quotes if self.read else ("", "")
        return f"{spell(self.marker)} {spell(opening)}{translation}{spell(closing)}".strip()


@dataclass(frozen=True)
class Reader:
    """Reads for one model. What is respelled depends on its vocabulary, so that any model is read rightly."""

    language: str  # "" where the model names none
    pieces: Pieces
    unseen: Callable[[str], str]  # the characters of a text that the model never saw
    target_language: str = ""

    def read(self, text: str) -> list[Sentence]:
        text = _INVISIBLE.sub("", text)
        lines = enumerate(split_lines(text))
        traditional = bool(_HAN.search(text)) and _converter("t2s").convert(text) != text
        sentences = [sentence for number, line in lines for sentence in self._line(line, number, traditional)]
        # A text that is all in the other language is a mistake, which the app points out.
        passed = pass_translated(sentences, self.language, self.target_language)
        return passed if any(sentence.read for sentence in passed) else sentences

    def _line(self, line: str, number: int, traditional: bool) -> list[Sentence]:
        if not self.language and self.unseen(".。") == ".。":  # a task on symbols, not prose
            return [Sentence(line.strip(), line.strip(), line=number)] if line.strip() else []
        return [
            replace(self._sentence(typed, traditional), marker="" if at else marker, line=number)
            for marker, item in (list_items(line, self.language) if self.language else [("", line)])
            for at, typed in enumerate(split_sentences(item, self.language))
        ]

    def _sentence(self, typed: str, traditional: bool) -> Sentence:
        """A word after a quotation mark falls into pieces that a small model has hardly seen."""
        if not (self.target_language and (quotation := _ALL_QUOTED.fullmatch(typed))):
            return Sentence(typed, self._respell(typed, traditional))
        quotes = ("“", "”") if self.target_language == "zh" else ('"', '"')
        return Sentence(typed, self._respell(quotation[1], traditional), quotes=quotes)

    def _respell(self, sentence: str, traditional: bool) -> str:
        if self.language and not has_words(sentence):
            return ""
        sentence = _APOSTROPHE.sub(self._apostrophe, " ".join(filter(None, sentence.split(" "))))
        if self.language in ("zh", "") and _HAN.search(sentence):
            # Taiwan's table also knows 著 for 着. A model that learned traditional characters keeps them.
            forms = [sentence, _converter("t2s").convert(sentence), _converter("tw2s").convert(sentence)]
            if traditional:  # then a tie goes to the converted form
                forms.reverse()
            sentence = min(dict.fromkeys(forms), key=lambda form: (len(self.unseen(form)), self.pieces(form)))
        return sentence_case(sentence, self.language, self.pieces)

    def _apostrophe(self, found: re.Match[str]) -> str:
        """In Ukrainian or Uzbek one of these is the right spelling, and the model has seen it."""
        return "'" if self.language in ("en", "fr") or self.unseen(found[0]) else found[0]


def pass_translated(sentences: list[Sentence], source: str, target: str) -> list[Sentence]:
    """Between Chinese and English the script shows a sentence that needs no translating."""
    if {source, target} != {"zh", "en"}:
        return sentences
    return [replace(each, read="") if script_language(each.typed) == target else each for each in sentences]


@cache
def _converter(table: str) -> OpenCC:
    return OpenCC(table)
