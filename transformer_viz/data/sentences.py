"""Cutting a text into sentences, since the models learned to translate one at a time."""

import re
from collections.abc import Iterator

import sentencex

# Text copied from a page of print breaks its lines in mid-sentence: they are long, and go on in lower case.
_WRAP = re.compile(r"(?<=[^\n]{49}[^\s.!?:])[ \r]*\n *(?=[a-z]+\b(?![.)] ))")
_BULLET = re.compile(r"(?:[-–*•·▪●]|[a-z]\))\s+(?=\S)")
_NUMBER = re.compile(r"(?<!\S)(\d{1,2})[.)]\s+(?=\S)")
_WRITE_ORDINALS_WITH_A_STOP = ("cs", "da", "de", "fi", "hu", "pl", "tr")
# Ends that sentencex misses: "No." as an answer, a time of day, and a stop before a quotation.
_MISSED_END = re.compile(
    r"""(?<=\b[Nn][Oo]\.)\s+(?=[^\W\d])"""
    r"""|(?<=\b[ap]\.m\.)\s+(?=(?:I|You|He|She|It|We|They|Let|The|Please)\b)"""
    r"""|(?<=\bI\.)\s+(?=[“"])"""
)
_MISSED_WIDE_END = re.compile(r"(?<=[。！？])\s*(?=[a-z0-9])")  # as before iPhone or 3个人
_PAIRED_MARKS = [tuple(pair) for pair in ("“”", "「」", "《》", "（）")]  # no sentence ends between them
# sentencex ends a sentence at any stop before a closing mark. Chinese goes on after a title, after an
# exclamation that is quoted in passing, and where the speaker is named last.
_ENDS_IN_PASSING = re.compile(r"(?:[》〉]|(?![说說问問道])[\u4e00-\u9fff][“「][^“”「」。]*[！？!?][”」])$")
_QUOTATION = re.compile(r'[“「"].*[”」"]')
_SPEAKER = re.compile(r"[\w ·]{0,20}[说說问問答喊叫嚷道想](?:着|著|[我你他她]们?)?[。，：,:.]")
_OPEN_TITLE = re.compile(r"《[^《》]{1,60}$")


def split_lines(text: str) -> list[str]:
    return _WRAP.sub(" ", text.strip()).split("\n")


def list_items(line: str, language: str) -> Iterator[tuple[str, str]]:
    """Each item's marker, such as "2." or "•", and its text. Plain text is one item with no marker."""
    line = line.strip()
    if bullet := _BULLET.match(line):
        yield bullet[0].strip(), line[bullet.end() :]
        return
    marker, start = "", 0
    for number in _numbering(line, language):
        if text := line[start : number.start()].strip():
            yield marker, text
            marker = ""
        marker, start = f"{marker} {number[0]}".strip(), number.end()
    yield marker, line[start:]


def split_sentences(text: str, language: str) -> list[str]:
    pieces = sentencex.segment(language or "en", text)
    sentences: list[str] = []
    for piece in pieces:
        if sentences and _goes_on(sentences[-1], piece):
            sentences[-1] += piece
        else:
            sentences.append(piece)
    for ends in [_MISSED_WIDE_END, _MISSED_END] if language == "en" else [_MISSED_WIDE_END]:
        sentences = [part for sentence in sentences for part in _split_further(sentence, ends)]
    return [sentence.strip() for sentence in sentences if sentence.strip()]


def has_words(text: str) -> bool:
    return any(map(str.isalnum, text))


def _goes_on(before: str, piece: str) -> bool:
    inside_an_address = before.endswith(".") and piece[:2].isupper() and piece[:2].isalpha()  # EXAMPLE.COM
    return (
        inside_an_address or _chinese_goes_on(before, piece) or not (has_words(before) and has_words(piece))
    )


def _chinese_goes_on(before: str, piece: str) -> bool:
    if _QUOTATION.fullmatch(before.strip()) and _SPEAKER.match(f"{piece.strip()}。"):
        return True
    end = before[-200:]
    return bool(_OPEN_TITLE.search(end) or (_ENDS_IN_PASSING.search(end) and piece[:1] not in "“「《"))


def _split_further(sentence: str, ends: re.Pattern[str]) -> Iterator[str]:
    start = 0
    for gap in ends.finditer(sentence):
        before = sentence[start : gap.start()]
        if before.count('"') % 2 == 0 and all(before.count(a) == before.count(b) for a, b in _PAIRED_MARKS):
            yield before
            start = gap.end()
    yield sentence[start:]


def _numbering(line: str, language: str) -> list[re.Match[str]]:
    """Numbers that count up from the start of the line, or from a 1 after a colon or a stop."""
    run: list[re.Match[str]] = []
    for number in _NUMBER.finditer(line):
        if run:
            counts = int(number[1]) == int(run[-1][1]) + 1
        else:
            after_a_stop = line.endswith((": ", ". ", "! ", "? "), 0, number.start())
            counts = number.start() == 0 or (number[1] == "1" and after_a_stop)
        if counts:
            run.append(number)
    return [] if len(run) == 1 and language in _WRITE_ORDINALS_WITH_A_STOP else run
