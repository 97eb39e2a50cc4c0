"""A Hugging Face tokenizer, with the prefix that selects the target language."""

import copy
import re
import threading
from collections.abc import Sequence
from typing import Any, Literal

from transformer_viz.errors import InputError


class Vocabulary:
    def __init__(self, tokenizer: Any, settings: dict[str, Any], name: str, language: str | None) -> None:
        self._tokenizer = tokenizer
        self._lock = threading.Lock()  # a tokenizer switches its own mode between source and target
        self._family = settings["model_type"]
        self.size = len(tokenizer)
        self.pad_id, self.eos_id = tokenizer.pad_token_id, tokenizer.eos_token_id
        self.start_id: int = settings.get("decoder_start_token_id", -1)
        if None in (self.pad_id, self.eos_id) or self.pad_id == self.eos_id:
            raise InputError(f"{name} needs a padding token and an end-of-sentence token that differ.")
        if self.start_id not in range(self.size):
            raise InputError(f"{name} lacks a valid decoder_start_token_id.")
        forced = settings.get("forced_bos_token_id", -1)
        self.opening_ids: tuple[int, ...] = (forced,) if forced in range(self.size) else ()
        self._special_ids = {self.pad_id, self.eos_id, tokenizer.bos_token_id} - {tokenizer.unk_token_id}

        self.source_language, prefixes = self._languages(settings)
        self.target_languages = tuple(prefixes) if len(prefixes) > 1 else ()
        self.target_language = language or next(iter(prefixes))
        if self.target_language not in prefixes:
            choices = f" Choose from {', '.join(prefixes)}." if self.target_languages else ""
            raise InputError(f"{name} does not translate into {language!r}.{choices}")
        self._prefixes = prefixes

    def into(self, language: str) -> "Vocabulary":
        """The same tokenizer and lock, asking for another of `target_languages`."""
        other = copy.copy(self)
        other.target_language = language
        return other

    @property
    def _prefix(self) -> list[int]:
        return self._prefixes[self.target_language]

    def _languages(self, settings: dict[str, Any]) -> tuple[str, dict[str, list[int]]]:
        """The source language, and the ids that ask for each target language. "" is an unknown one."""
        tokenizer = self._tokenizer
        tasks = [
            (found[1], found[2], task["prefix"].strip())
            for name, task in (settings.get("task_specific_params") or {}).items()
            if (found := re.fullmatch(r"translation_(\w+)_to_(\w+)", name)) and task.get("prefix")
        ]
        if tasks:  # T5: "translate English to German:"
            source = tasks[0][0]
            prefixes = {to: text for from_, to, text in tasks if from_ == source}
            return source, {
                to: tokenizer.encode(text, add_special_tokens=False) for to, text in prefixes.items()
            }
        source = getattr(tokenizer, "source_lang", None) or ""
        if codes := sorted(getattr(tokenizer, "supported_language_codes", ())):  # Marian: ">>fra<<"
            return source, {code[2:-2]: [tokenizer.convert_tokens_to_ids(code)] for code in codes}
        return source, {getattr(tokenizer, "target_lang", None) or "": []}

    def encode(self, text: str, side: Literal["source", "target"]) -> list[int]:
        with self._lock:
            given = {"text" if side == "source" else "text_target": text.strip()}
            *ids, end = self._tokenizer(**given, split_special_tokens=True, verbose=False).input_ids
        # A typed "<pad>" is text. Where the vocabulary cannot spell it otherwise, it is unknown.
        ids = [self._tokenizer.unk_token_id if id_ in (self.pad_id, self.eos_id) else id_ for id_ in ids]
        return [*(self._prefix if side == "source" else ()), *ids, end]

    def decode(self, ids: Sequence[int]) -> str:
        with self._lock:
            text_ids = [id_ for id_ in ids if id_ not in self._special_ids]
            return self._tokenizer.decode(text_ids, clean_up_tokenization_spaces=False)

    def tokens(self, ids: Sequence[int]) -> list[str]:
        if self._family != "bart":
            return self._tokenizer.convert_ids_to_tokens(list(ids))
        # BART's pieces spell bytes, and a sentence's first word has no mark.
        pieces = [self.decode([id_]) or self._tokenizer.convert_ids_to_tokens(id_) for id_ in ids]
        if len(ids) > 1 and ids[0] in self._special_ids and ids[1] not in self._special_ids:
            pieces[1] = " " + pieces[1].lstrip()
        return [piece.replace(" ", "▁") for piece in pieces]

    def special(self, ids: Sequence[int], side: Literal["source", "target"]) -> list[bool]:
        prefix = len(self._prefix) if side == "source" else 0
        return [position < prefix or id_ in self._special_ids for position, id_ in enumerate(ids)]

    def unseen_characters(self, text: str) -> str:
        """Those that become <unk>, or that an exported model of ours spells out as bytes."""

        def unseen(character: str) -> bool:
            pieces = self.tokens(self.encode(character, "source"))
            return any(piece == self._tokenizer.unk_token or piece.startswith("<0x") for piece in pieces)

        return "".join(filter(unseen, dict.fromkeys(text)))
