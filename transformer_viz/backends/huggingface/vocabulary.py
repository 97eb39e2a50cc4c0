"""A Hugging Face tokenizer, with its pieces spelt as ours are."""

import re
from collections.abc import Sequence
from typing import Any, Self

import torch
from torch import Tensor

from transformer_viz.backends.protocol import Side
from transformer_viz.core.errors import InputError
from transformer_viz.core.language import tr
from transformer_viz.core.pauses import Lock

# Byte-level vocabularies spell each byte as one printable character.
_PRINTABLE = [*range(33, 127), *range(161, 173), *range(174, 256)]
_BYTES = {chr(byte): byte for byte in _PRINTABLE} | {
    chr(256 + index): byte for index, byte in enumerate(sorted(set(range(256)) - set(_PRINTABLE)))
}
_MASK = re.compile(r"\[MASK\]|<mask>", re.IGNORECASE)
_HAN = re.compile("[\u4e00-\u9fff]")
_WIDE = "[\u3001-\u303f\u4e00-\u9fff\uff01-\uff65]"
_SPACE_IN_CHINESE = re.compile(f"(?<={_WIDE}) (?={_WIDE})")  # BERT's tokenizer makes each character a word


class HuggingFaceVocabulary:
    """As a decoder reads text: the tokens that its own tokenizer gives, no more."""

    source_language = target_language = ""
    target_languages: tuple[str, ...] = ()
    source_languages: tuple[str, ...] = ()
    segment_count = 1  # how many kinds of sentence its tokenizer tells apart
    opening_ids: tuple[int, ...] = ()
    start_id = -1
    in_chat: "HuggingFaceVocabulary | None" = None

    def __init__(self, tokenizer: Any, settings: dict[str, Any], name: str) -> None:
        self._tokenizer = tokenizer
        self._lock = Lock()  # a tokenizer switches its own mode between calls
        self._rows = range(settings["vocab_size"])  # a token that was added later may have none
        added = tokenizer.added_tokens_decoder
        if not all(id_ in added for id_ in range(len(self._rows), len(tokenizer))):
            raise InputError(tr("The tokenizer of {source} has more tokens than its model.", source=name))
        self.size = min(len(tokenizer), len(self._rows))
        # Any will do: padding is masked by its place.
        self.pad_id: int = tokenizer.pad_token_id if self._has_row(tokenizer.pad_token_id) else 0
        self.mask_id: int | None = tokenizer.mask_token_id if self._has_row(tokenizer.mask_token_id) else None
        named, own = settings.get("eos_token_id"), tokenizer.eos_token_id
        ends = [own] if named is None else named if isinstance(named, list) else [named]
        self.end_ids: tuple[int, ...] = tuple(filter(self._has_row, ends))
        self.eos_id: int = own if own in self.end_ids else next(iter(self.end_ids), -1)
        marks = ("pad", "bos", "eos", "cls", "sep")
        self._special_ids = {getattr(tokenizer, f"{mark}_token_id") for mark in marks}
        self._special_ids |= {id_ for id_ in self.end_ids if id_ in added and added[id_].special}
        self._spelling = type(
            getattr(getattr(tokenizer, "backend_tokenizer", None), "decoder", None)
        ).__name__

    def into(self, language: str) -> Self:
        return self

    def out_of(self, language: str) -> Self:
        return self

    def encode(self, text: str, side: Side = "source") -> list[int]:
        if side == "source":
            return self._ids(text)
        # A target stands after other text, so a word gets the space that the tokenizer needs.
        spaced = f" {text}" if text[:1].isalnum() else text
        before = len(self._ids("1", add_special_tokens=False))
        return self._ids(f"1{spaced}", add_special_tokens=False)[before:]

    def segments(self, ids: Tensor) -> Tensor:
        """Which sentence of a pair each token is in."""
        return torch.zeros_like(ids)

    def decode(self, ids: Sequence[int]) -> str:
        text_ids = [id_ for id_ in ids if id_ not in self._special_ids]
        with self._lock:
            text = self._tokenizer.decode(
                text_ids, clean_up_tokenization_spaces=self._spelling == "WordPiece"
            )
        return _SPACE_IN_CHINESE.sub("", text) if self._spelling == "WordPiece" else text

    def tokens(self, ids: Sequence[int]) -> list[str]:
        pieces = self._tokenizer.convert_ids_to_tokens(list(ids))
        spell = {"ByteLevel": _from_bytes, "WordPiece": _from_word_piece}.get(self._spelling, _visible)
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
            ids: list[int] = self._tokenizer(*texts, verbose=False, **options).input_ids
        if max(ids, default=0) not in self._rows:
            token = self._tokenizer.convert_ids_to_tokens(max(ids))
            raise InputError(
                tr("The tokenizer knows {token}, but the model has no vector for it.", token=token)
            )
        return ids

    def _has_row(self, id_: Any) -> bool:
        return isinstance(id_, int) and id_ in self._rows


class MaskVocabulary(HuggingFaceVocabulary):
    """As an encoder reads text. In every family, [MASK] or <mask> hides a word and [SEP] parts a pair."""

    def __init__(self, tokenizer: Any, settings: dict[str, Any], name: str) -> None:
        super().__init__(tokenizer, settings, name)
        self._separator_id: int = -1 if tokenizer.sep_token_id is None else tokenizer.sep_token_id
        separators = "|".join(map(re.escape, {"[SEP]", tokenizer.sep_token or "[SEP]"}))
        self._between = re.compile(rf"(?:\s*(?:{separators}))+\s*", flags=re.IGNORECASE)
        # A backend gets ids alone, so learn from one pair which segment goes with which place.
        pair = tokenizer("a", "a")
        ids = torch.tensor([pair.input_ids])
        given = pair.get("token_type_ids", [0] * ids.size(1))
        by_place = dict(zip(self._places(ids)[0].tolist(), given, strict=True))
        self._segments = torch.tensor([by_place.get(place, 0) for place in range(max(by_place) + 1)])
        self.segment_count = max(given) + 1
        if self.segments(ids)[0].tolist() != given:
            raise InputError(
                tr("The tokenizer of {name} numbers a pair's sentences with no separator.", name=name)
            )
        chinese = (
            sum(bool(_HAN.search(piece)) for piece in tokenizer.get_vocab()) if self.size < 100_000 else 0
        )
        self.source_language = "zh" if chinese > self.size / 2 else ""

    def segments(self, ids: Tensor) -> Tensor:
        return self._segments.to(ids.device)[self._places(ids).clamp(max=len(self._segments) - 1)]

    def unseen_characters(self, text: str) -> str:
        """[MASK] and [SEP] are not spelt out, so a vocabulary without capitals reads them too."""
        return super().unseen_characters(self._between.sub("", _MASK.sub("", text)))

    def _places(self, ids: Tensor) -> Tensor:
        """0 for the first token; for any other, one more than the separators before it."""
        separators = (ids == self._separator_id).long()
        return (separators.cumsum(1) - separators + 1) * (torch.arange(ids.size(1), device=ids.device) > 0)

    def encode(self, text: str, side: Side = "source") -> list[int]:
        if side == "target":
            return super().encode(text, side)
        masked = _MASK.sub(self._tokenizer.mask_token or r"\g<0>", text)
        return self._ids(*self._between.split(masked.strip(), maxsplit=1))


def _from_bytes(piece: str) -> str:
    """`"Ġcat"` is `"▁cat"`. Bytes that make no printable character read as `<0x0A>`."""
    raw = b"".join(bytes([_BYTES[each]]) if each in _BYTES else each.encode() for each in piece)
    return _visible(raw.decode(errors="surrogateescape").replace(" ", "▁"))


def _visible(piece: str) -> str:
    return re.sub("[\x00-\x1f\udc80-\udcff]", lambda found: f"<0x{ord(found[0]) & 0xFF:02X}>", piece)


def _from_word_piece(piece: str) -> str:
    return piece.removeprefix("##") if piece.startswith("##") else f"▁{piece}"
