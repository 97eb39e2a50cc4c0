"""Sub-word pieces grouped back into the words that a reader sees."""

import re
import unicodedata
from collections.abc import Sequence

WORD_START = "▁"
_BYTE_PIECE = re.compile(rb"<0x([0-9A-F]{2})>")


def word_spans(tokens: Sequence[str], special: Sequence[bool]) -> list[range]:
    """The positions of each word's pieces, in order.

    Special tokens and the punctuation around a word stand alone, and so does each piece of a script
    that is written without spaces.
    """
    starts = [at for at in range(len(tokens)) if at == 0 or _opens_word(tokens, special, at)]
    return [range(start, end) for start, end in zip(starts, [*starts[1:], len(tokens)], strict=False)]


def spell(pieces: Sequence[str]) -> str:
    """`["▁Gr", "<0xC3>", "<0xB6>", "ße"]` is `"Größe"`."""
    raw = _BYTE_PIECE.sub(lambda byte: bytes.fromhex(byte[1].decode()), "".join(pieces).encode())
    return raw.decode(errors="replace").replace(WORD_START, "") or WORD_START


def token_label(token: str, after_break: bool = False) -> str:
    """A piece for reading: `▁dog` opens a word and is "dog"; `ing` continues one and is "·ing"."""
    if token.startswith("▁"):
        return token[1:] or "␣"
    if after_break:
        return token
    return f"·{token}" if token[:1].isalnum() and token[0] < "\u2e80" else token  # CJK has no word breaks


def follows_break(tokens: Sequence[str], special: Sequence[bool], at: int) -> bool:
    """No word is continued at the start, or after a line break or a mark such as <|im_start|>."""
    return (
        not at or tokens[at - 1].endswith("<0x0A>") or (special[at - 1] and not tokens[at - 1][-1].isalnum())
    )


def _opens_word(tokens: Sequence[str], special: Sequence[bool], at: int) -> bool:
    before, piece = tokens[at - 1], tokens[at]
    if piece.startswith(WORD_START) or special[at] != special[at - 1]:
        return True
    if before == WORD_START:
        return False
    if special[at]:  # a task prefix has words too
        return not piece.isalpha()
    if _unspaced(before) or _unspaced(piece):
        return True
    if _punctuation(piece):  # the ' of "it's" joins; the full stop after it does not
        after = tokens[at + 1] if at + 1 < len(tokens) and not special[at + 1] else WORD_START
        return after.startswith(WORD_START) or _punctuation(after) or _punctuation(before)
    return _punctuation(before) and (at == 1 or _opens_word(tokens, special, at - 1))


def _punctuation(piece: str) -> bool:
    text = piece.removeprefix(WORD_START)
    return bool(text) and all(unicodedata.category(character).startswith("P") for character in text)


def _unspaced(piece: str) -> bool:
    return any(
        unicodedata.name(character, "").startswith(("CJK", "HIRAGANA", "KATAKANA")) for character in piece
    )
