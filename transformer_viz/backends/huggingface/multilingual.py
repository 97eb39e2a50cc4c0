"""The vocabulary of M2M100 and NLLB, in which a source and a target each open with their language's token."""

import copy
import re
from collections.abc import Sequence
from typing import Any, Self

from transformer_viz.backends.huggingface.languages import TranslatorVocabulary
from transformer_viz.backends.protocol import Side
from transformer_viz.data.languages import LANGUAGES

_NLLB_CODE = re.compile(r"[a-z]{3}_[A-Z][a-z]{3}")
_SHORT_CODES = {names[0]: code for code, names in LANGUAGES.items()} | {"zho_Hans": "zh", "arb_Arab": "ar"}


class MultilingualVocabulary(TranslatorVocabulary):
    def __init__(self, tokenizer: Any, settings: dict[str, Any], name: str) -> None:
        super().__init__(tokenizer, settings, name)
        self._codes = language_tokens(tokenizer)
        self.source_languages = self.target_languages = tuple(self._codes)
        self._special_ids |= set(self._codes.values())
        self.size = min(max(self.size, max(self._codes.values()) + 1), len(self._rows))

        named = {id_: code for code, id_ in reversed(self._codes.items())}
        self.source_language = named[self._codes.get(tokenizer.src_lang, next(iter(named)))]
        forced = self.opening_ids[0] if self.opening_ids else self._codes.get(tokenizer.tgt_lang, -1)
        others = (code for code in ("en", "de", *self._codes) if code in self._codes)
        self.target_language = named.get(forced) or next(
            (code for code in others if code != self.source_language), self.source_language
        )
        self.opening_ids = (self._codes[self.target_language],)

    def into(self, language: str) -> Self:
        other = super().into(language)
        other.opening_ids = (self._codes[language],)
        return other

    def out_of(self, language: str) -> Self:
        other = copy.copy(self)
        other.source_language = language
        return other

    def encode(self, text: str, side: Side = "source") -> list[int]:
        typed = self._ids(text.strip(), add_special_tokens=False, split_special_tokens=True)
        ids = [self._tokenizer.unk_token_id if id_ in self._special_ids else id_ for id_ in typed]
        if side == "target":
            return [*self.opening_ids, *ids, self.eos_id]
        code = self._codes[self.source_language]
        last = getattr(self._tokenizer, "legacy_behaviour", False)  # as NLLB was first released
        return [*ids, self.eos_id, code] if last else [code, *ids, self.eos_id]

    def special(self, ids: Sequence[int], side: Side = "source") -> list[bool]:
        return [id_ in self._special_ids for id_ in ids]


def language_tokens(tokenizer: Any) -> dict[str, int]:
    """Each language's id by its code. NLLB's "fra_Latn" is "fr" too; such short codes come first."""
    codes = getattr(tokenizer, "lang_code_to_id", None) or {
        token: id_
        for token, id_ in sorted(tokenizer.get_added_vocab().items())
        if _NLLB_CODE.fullmatch(token)
    }
    short = {_SHORT_CODES.get(code) or _SHORT_CODES.get(code[:3], code): id_ for code, id_ in codes.items()}
    return {code: short[code] for code in LANGUAGES if code in short} | codes
