"""Cutting a text into sentences, since the models learned to translate one at a time."""

import re

_END = re.compile(r"""(?<![.!?…])[.!?…]++["'”’)]*(?=\s+["'“‘(¿¡]?(\w))|[。！？]+[”’」）]*|\n""")
_ABBREVIATION = re.compile(r"(?<![\w'’])(?:[A-HJ-Z]|\w\.\w|Mrs?|Ms|Dr|Prof|St|Mt|Jr|Sr|vs)\.$")


def split_sentences(text: str) -> list[str]:
    """A stop ends a sentence when a capital follows it, unless it closes a title or an initial."""
    sentences, start = [], 0
    for end in _END.finditer(text):
        following, last_word = end[1], text[max(0, end.end() - 8) : end.end()]
        if following and (not following.isupper() or _ABBREVIATION.search(last_word)):
            continue
        sentences.append(text[start : end.end()].strip())
        start = end.end()
    return [sentence for sentence in (*sentences, text[start:].strip()) if sentence]
