"""A text and what follows it, joined as a person would write them."""

import re
from collections.abc import Sequence

_UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u2e80-\u9fff\uf900-\ufaff\uff00-\uffef"  # Thai, CJK, …
_OPENS_A_WORD = re.compile(rf"(?![{_UNSPACED}])[^\W_]|[$£€]\d")
_CONTINUES_A_WORD = re.compile(r"·(?=[^\W_]|[$£€]\d)")  # as the charts spell such a piece
_INSIDE_A_NUMBER = re.compile(r"\d[.:]\d")  # 3.14 and 10:30; a comma may part a list
_TAKES_NO_SPACE = re.compile(
    rf"""(?:[\s{_UNSPACED}(\[{{“‘„¿¡$£#@_/\\]"""
    r"""|\S[-‐–—]"""  # a hyphen, where a dash would have a space before it
    r"""|(?:^|[\s(\[=])["']"""  # an opening quotation mark
    r"""|[^\Ws]['’])\Z"""  # didn', but not the dogs'
)


def joined(text: str, more: str) -> str:
    """A space goes between two words that have none. `·ing` is the rest of a word."""
    if _CONTINUES_A_WORD.match(more):
        return text + more[1:]
    if _INSIDE_A_NUMBER.fullmatch(text[-2:] + more[:1]):
        return text + more
    spaced = text and _OPENS_A_WORD.match(more) and not _TAKES_NO_SPACE.search(text[-3:])
    return f"{text} {more}" if spaced else text + more


def shared_length(rows: Sequence[Sequence[int]]) -> int:
    """How many ids all rows begin with."""
    shortest = min(map(len, rows))
    return next((at for at in range(shortest) if len({row[at] for row in rows}) > 1), shortest)
