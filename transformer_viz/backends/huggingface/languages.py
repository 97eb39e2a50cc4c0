"""A translator's vocabulary, with the prefix that selects the target language."""

import copy
import re
from collections.abc import Sequence
from typing import Any, Self

from transformer_viz.backends.huggingface.vocabulary import HuggingFaceVocabulary
from transformer_viz.backends.protocol import Side
from transformer_viz.core.errors import InputError
from transformer_viz.core.language import tr
from transformer_viz.data.languages import LANGUAGES

# OPUS-MT names some languages in three letters, and Chinese by its family or its variety and script.
_SHORT_CODES = {names[0]: code for code, names in LANGUAGES.items()} | {"zho": "zh", "cmn_Hans": "zh"}


class TranslatorVocabulary(HuggingFaceVocabulary):
    def __init__(self, tokenizer: Any, settings: dict[str, Any], name: str) -> None:
        super().__init__(tokenizer, settings, name)
        if tokenizer.pad_token_id != self.pad_id or self.eos_id in (-1, self.pad_id):
            raise InputError(
                tr("{name} needs a padding token and an end-of-sentence token that differ.", name=name)
            )
        self.start_id = settings.get("decoder_start_token_id", -1)
        if self.start_id not in range(self.size):
            raise InputError(tr("{name} lacks a valid decoder_start_token_id.", name=name))
        forced = settings.get("forced_bos_token_id", -1)
        self.opening_ids = (forced,) if forced in range(self.size) else ()
        self._special_ids -= {tokenizer.unk_token_id}

        self.source_language, self._prefixes = _task_prefixes(tokenizer, settings) or _marian_codes(tokenizer)
        self.target_languages = tuple(self._prefixes) if len(self._prefixes) > 1 else ()
        self.target_language = next(iter(self._prefixes))

    def into(self, language: str) -> Self:
        other = copy.copy(self)  # with the same tokenizer and lock
        other.target_language = language
        return other

    def encode(self, text: str, side: Side = "source") -> list[int]:
        prefix = self._prefixes[self.target_language] if side == "source" else []
        if prefix and (typed := re.match(r"\s*>>(\w+)<<", text)) and typed[1] in self._prefixes:
            prefix, text = self._prefixes[typed[1]], text[typed.end() :]
        given = {"text" if side == "source" else "text_target": text.strip()}
        *ids, end = self._ids(**given, split_special_tokens=True)
        # A typed "<pad>" is text. Where the vocabulary cannot spell it otherwise, it is unknown.
        ids = [self._tokenizer.unk_token_id if id_ in (self.pad_id, end) else id_ for id_ in ids]
        return [*prefix, *ids, end]

    def tokens(self, ids: Sequence[int]) -> list[str]:
        pieces = super().tokens(ids)
        if self._spelling == "ByteLevel" and super().special(ids[:2]) == [True, False]:
            pieces[1] = "▁" + pieces[1].lstrip("▁")  # BART leaves a sentence's first word unmarked
        return pieces

    def special(self, ids: Sequence[int], side: Side = "source") -> list[bool]:
        prefix = len(self._prefixes[self.target_language]) if side == "source" else 0
        return [position < prefix or special for position, special in enumerate(super().special(ids))]


def _task_prefixes(tokenizer: Any, settings: dict[str, Any]) -> tuple[str, dict[str, list[int]]] | None:
    """T5's source language, and for each target the ids of "translate English to German:" or the like."""
    tasks = [
        (found[1], found[2], task["prefix"].strip())
        for name, task in (settings.get("task_specific_params") or {}).items()
        if (found := re.fullmatch(r"translation_(\w+)_to_(\w+)", name)) and task.get("prefix")
    ]
    if not tasks:
        return None
    source = tasks[0][0]
    texts = {to: text for from_, to, text in tasks if from_ == source}
    prefixes = {to: tokenizer.encode(text, add_special_tokens=False) for to, text in texts.items()}
    # Only the first T5s learned by these prefixes. Gated ones, such as flan-t5, just copy the list.
    return source, {"": []} | prefixes if "gated" in str(settings.get("feed_forward_proj")) else prefixes


def _marian_codes(tokenizer: Any) -> tuple[str, dict[str, list[int]]]:
    """The source language, and each target's code such as >>fra<<, the model's own first. "" is unknown."""
    source, target = (getattr(tokenizer, side, None) or "" for side in ("source_lang", "target_lang"))
    source, target = _SHORT_CODES.get(source, source), _SHORT_CODES.get(target, target)
    codes = sorted(getattr(tokenizer, "supported_language_codes", ()))
    prefixes = {code[2:-2]: [tokenizer.convert_tokens_to_ids(code)] for code in codes}
    for code, ids in prefixes.items():
        if _SHORT_CODES.get(code, code) == target:
            return source, {target: ids} | prefixes
    return source, prefixes or {target: []}
