"""A Hugging Face tokenizer, with its pieces spelt as ours are."""

import re
from collections.abc import Sequence
from typing import Any, Self

from transformer_viz.backends.protocol import Side
from transformer_viz.core.pauses import Lock

# Byte-level vocabularies spell each byte as one printable character.
_PRINTABLE = [*range(33, 127), *range(161, 173), *range(174, 256)]
_BYTES = {chr(byte): byte for byte in _PRINTABLE} | {
    chr(256 + index): byte for index, byte in enumerate(sorted(set(range(256)) - set(_PRINTABLE)))
}


class HuggingFaceVocabulary:
    """As a decoder reads text: the tokens that its own tokenizer gives, no more."""

    source_language = target_language = ""
    target_languages: tuple[str, ...] = ()
    opening_ids: tuple[int, ...] = ()
    start_id = -1

    def __init__(self, tokenizer: Any, settings: dict[str, Any], name: str) -> None:
        self._tokenizer = tokenizer
        self._lock = Lock()  # a tokenizer switches its own mode between calls
        self.size = len(tokenizer)
        self.pad_id: int = tokenizer.pad_token_id or 0  # any will do: padding is masked by its place
        self.eos_id: int = -1 if tokenizer.eos_token_id is None else tokenizer.eos_token_id
        self.mask_id: int | None = tokenizer.mask_token_id
        self.separator_id: int = -1 if tokenizer.sep_token_id is None else tokenizer.sep_token_id
        marks = ("pad", "bos", "eos", "cls", "sep")
        self._special_ids = {getattr(tokenizer, f"{mark}_token_id") for mark in marks}
        self._spelling = type(
            getattr(getattr(tokenizer, "backend_tokenizer", None), "decoder", None)
        ).__name__

    def into(self, language: str) -> Self:
        return self

    def encode(self, text: str, side: Side = "source") -> list[int]:
        if side == "source":
            return self._ids(text)
        # A target stands after other text, so a word gets the space that the tokenizer needs.
        spaced = f" {text}" if text[:1].isalnum() else text
        before = len(self._ids("1", add_special_tokens=False))
        return self._ids(f"1{spaced}", add_special_tokens=False)[before:]

    def decode(self, ids: Sequence[int]) -> str:
        text_ids = [id_ for id_ in ids if id_ not in self._special_ids]
        with self._lock:
            return self._tokenizer.decode(
                text_ids, clean_up_tokenization_spaces=self._spelling == "WordPiece"
            )

    def tokens(self, ids: Sequence[int]) -> list[str]:
        pieces = self._tokenizer.convert_ids_to_tokens(list(ids))
        spell = {"ByteLevel": _from_bytes, "WordPiece": _from_word_piece}.get(self._spelling, str)
        return [
            piece if id_ in self._special_ids else spell(piece)
            for id_, piece in zip(ids, pieces, strict=True)
        ]

    def special(self, ids: Sequence[int], side: Side = "source") -> list[bool]:
        return [id_ in self._special_ids for id_ in ids]

    def unseen_characters(self, text: str) -> str:
        """Those that become <unk>, or that a vocabulary of whole characters spells out as bytes."""

        def unseen(character: str) -> bool:
            pieces = self._tokenizer.convert_ids_to_tokens(self.encode(character))
            return any(piece == self._tokenizer.unk_token or piece.startswith("<0x") for piece in pieces)

        return "".join(filter(unseen, dict.fromkeys(text)))

    def _ids(self, *texts: str, **options: Any) -> list[int]:
        with self._lock:
            return self._tokenizer(*texts, verbose=False, **options).input_ids


class MaskVocabulary(HuggingFaceVocabulary):
    """As an encoder reads text. In every family, [MASK] or <mask> hides a word and [SEP] parts a pair."""

    def encode(self, text: str, side: Side = "source") -> list[int]:
        if side == "target":
            return super().encode(text, side)
        masked = re.sub(r"\[MASK\]|<mask>", self._tokenizer.mask_token or r"\g<0>", text, flags=re.IGNORECASE)
        return self._ids(*re.split(r"\s*\[SEP\]\s*", masked.strip(), maxsplit=1, flags=re.IGNORECASE))


def _from_bytes(piece: str) -> str:
    """`"Ġcat"` is `"▁cat"`. Bytes that make no printable character read as `<0x0A>`."""
    raw = b"".join(bytes([_BYTES[each]]) if each in _BYTES else each.encode() for each in piece)
    text = raw.decode(errors="surrogateescape").replace(" ", "▁")
    return re.sub("[\x00-\x1f\udc80-\udcff]", lambda found: f"<0x{ord(found[0]) & 0xFF:02X}>", text)


def _from_word_piece(piece: str) -> str:
    return piece.removeprefix("##") if piece.startswith("##") else f"▁{piece}"
