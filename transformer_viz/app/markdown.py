"""Users' text in the places where Streamlit reads Markdown: labels, captions, messages, tooltips."""

import re

_PUNCTUATION = re.compile(r"[!-/:-@\[-`{-~]")
# Emoji codes, addresses and arrows are recognised after backslashes are gone, so they need breaking up.
_SHORTHAND = re.compile(r":(?=[\w+/-]+:|//)|@(?=\w)|www(?=\.)|(?<!\S)[<>~-](?=[-=>]+(?!\S))", re.IGNORECASE)
_WORD_JOINER = "\u2060"


def document(markdown: str) -> str:
    """A Markdown file for `st.markdown`. Its pictures become links, since showing one would fetch it."""
    return re.sub(r"!+\[", "[", markdown)


def literal(text: object) -> str:
    """Markdown that shows exactly `text`, on one line."""
    line = _SHORTHAND.sub(rf"\g<0>{_WORD_JOINER}", " ".join(str(text).split()))
    return _PUNCTUATION.sub(r"\\\g<0>", line)
