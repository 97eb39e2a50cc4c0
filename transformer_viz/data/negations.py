"""Whether a translation kept a sentence's "not"."""

import re

# What surely negates a source. Question tags, 是不是 and words such as 不同 do not.
_NEGATES = {
    "en": r"\b(?:\w+n't|cannot|not(?! only)|never|nobody|nothing)\b(?! (?:it|you|he|she|we|they)\?)",
    "zh": r"(?<![要了对])(?:没有|从未|无法|不(?:是|会|能|想|要|喜欢|知道|应该|可以|需要))(?![^，。]*[？?吗])",
}
# Whatever may carry a negation in a translation.
_MAY_NEGATE = {
    "en": r"n't|\b(?:no(?:t|body|thing|ne|r|where)?\b|cannot|never|neither|without|hardly|lack|fail"
    r"|un|im|dis)",
    "de": r"\b(?:nicht|kein|nie|ohne|weder|kaum|nirgend|nein|un[^ds])|los\b",
    "fr": r"\b(?:ne|pas|non|jamais|rien|personne|aucune?|sans|ni)\b|\b(?:n['’]|i[mng])",
    "zh": r"[不没未无别非勿否莫难缺]",
}


def lost_negation(source: str, translation: str, source_language: str, target_language: str) -> str:
    """The source's negating word if nothing in the translation could stand for it, and otherwise ""."""
    if source_language not in _NEGATES or target_language not in _MAY_NEGATE:
        return ""
    negation = re.search(_NEGATES[source_language], source.replace("’", "'"), re.IGNORECASE)
    kept = re.search(_MAY_NEGATE[target_language], translation.replace("’", "'"), re.IGNORECASE)
    return negation[0] if negation and not kept else ""
