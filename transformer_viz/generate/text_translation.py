"""Translating text as it was typed: reading it, joining its sentences again, and noticing what went wrong."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import groupby
from typing import TYPE_CHECKING, Literal

from transformer_viz.core.edits import Edit
from transformer_viz.data.addresses import lost_addresses
from transformer_viz.data.numbers import lost_numbers
from transformer_viz.data.reading import Reader, Sentence
from transformer_viz.generate.doubt import doubtful_words
from transformer_viz.generate.model import check_bytes

if TYPE_CHECKING:
    from transformer_viz.generate.translator import Translation, Translator

_UNKNOWN_TOKEN = "<unk>"
_WRITTEN_WITHOUT_SPACES = ("zh", "ja")


@dataclass(frozen=True)
class TextWarning:
    """`values` are the characters never seen, the numbers or addresses that changed, or words in doubt."""

    kind: Literal["unseen", "number", "address", "unknown-token", "cut", "doubt"]
    values: tuple[str, ...] = ()
    sentence: int = 0  # an index into `TextTranslation.sentences`


@dataclass(frozen=True)
class TextTranslation:
    text: str
    sentences: list[Sentence] = field(repr=False)
    translations: list["Translation"] = field(repr=False)  # one for each sentence
    warnings: list[TextWarning]


def read_text(model: "Translator", text: str) -> list[Sentence]:
    check_bytes(text)
    vocabulary = model.vocabulary

    def pieces(text: str) -> int:
        return vocabulary.special(vocabulary.encode(text)).count(False)

    info = model.info
    return Reader(info.source_language, pieces, vocabulary.unseen_characters, info.target_language).read(text)


def translate_texts(
    model: "Translator", texts: Sequence[str], beam: int, edits: Sequence[Edit], length_penalty: float
) -> list[TextTranslation]:
    return translate_readings(model, [read_text(model, text) for text in texts], beam, edits, length_penalty)


def translate_readings(
    model: "Translator",
    readings: Sequence[list[Sentence]],
    beam: int,
    edits: Sequence[Edit],
    length_penalty: float,
) -> list[TextTranslation]:
    """The sentences of all the readings share their batches."""
    sources = [sentence.read for sentences in readings for sentence in sentences]
    translations = iter(model.predict_many(sources, beam, edits, length_penalty=length_penalty))
    return [assemble(model, sentences, [next(translations) for _ in sentences]) for sentences in readings]


def assemble(
    model: "Translator", sentences: Sequence[Sentence], translations: Sequence["Translation"]
) -> TextTranslation:
    pairs = list(zip(sentences, translations, strict=True))
    space = "" if model.info.target_language in _WRITTEN_WITHOUT_SPACES else " "
    lines = [
        space.join(filter(None, (_written(*pair) for pair in line)))
        for _, line in groupby(pairs, key=lambda pair: pair[0].line)
    ]
    warnings = [warning for at, pair in enumerate(pairs) for warning in sentence_warnings(model, *pair, at)]
    return TextTranslation("\n".join(lines), list(sentences), list(translations), warnings)


def _written(sentence: Sentence, translation: "Translation") -> str:
    return sentence.framed(translation.text if sentence.read else sentence.typed)


def sentence_warnings(
    model: "Translator", sentence: Sentence, translation: "Translation", at: int
) -> list[TextWarning]:
    warnings, language = [], model.info.target_language
    if unseen := model.vocabulary.unseen_characters(sentence.read):
        warnings.append(TextWarning("unseen", tuple(unseen), at))
    if language and (lost := lost_numbers(sentence.read, translation.text, language)):
        warnings.append(TextWarning("number", tuple(lost), at))
    if lost := lost_addresses(sentence.read, translation.text):
        warnings.append(TextWarning("address", tuple(lost), at))
    if _UNKNOWN_TOKEN in translation.tokens:
        warnings.append(TextWarning("unknown-token", (), at))
    if not translation.complete:
        warnings.append(TextWarning("cut", (), at))
    if not unseen and (words := doubtful_words(model, sentence.read, translation)):
        warnings.append(TextWarning("doubt", words, at))
    return warnings
