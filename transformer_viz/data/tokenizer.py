"""§5.1 One byte-pair vocabulary for both languages."""

import io
import re
from collections.abc import Iterable, Sequence

import sentencepiece

from transformer_viz.errors import InputError

_PLAIN_QUOTES = {"‘": "'", "’": "'", "‚": "'", "“": '"', "”": '"', "„": '"'}


class Tokenizer:
    """Text to ids and back. Normalisation lives in the SentencePiece model, so exports share it."""

    def __init__(self, proto: bytes) -> None:
        self.proto = proto
        self._pieces = sentencepiece.SentencePieceProcessor(model_proto=proto)
        self.eos_id: int = self._pieces.eos_id()
        self.pad_id: int = self._pieces.get_piece_size()  # after the last piece, where CTranslate2 expects it
        self.vocab_size = self.pad_id + 1

    @classmethod
    def train(cls, sentences: Iterable[str], vocab_size: int, lowercase: bool = False) -> "Tokenizer":
        """Learn at most `vocab_size` ids, <pad> included; a small corpus yields fewer."""
        sentencepiece.set_min_log_level(2)
        rules = sentencepiece.SentencePieceNormalizer(rule_name="nmt_nfkc_cf" if lowercase else "nmt_nfkc")
        normalizer = sentencepiece.SentencePieceNormalizer(
            norm_map=list((dict(rules.Decompile()) | _PLAIN_QUOTES).items()),
            add_dummy_prefix=True,
            escape_whitespaces=True,
            remove_extra_whitespaces=True,
        )
        proto = io.BytesIO()
        try:
            sentencepiece.SentencePieceTrainer.train(
                sentence_iterator=iter(sentences),
                model_writer=proto,
                normalizer=normalizer,
                model_type="bpe",
                vocab_size=vocab_size - 1,
                hard_vocab_limit=False,
                character_coverage=1.0,
                byte_fallback=True,
                eos_id=0,
                unk_id=1,
                bos_id=-1,
            )
        except (RuntimeError, ValueError) as error:
            if needed := re.search(r"required_chars\. \d+ vs (\d+)", str(error)):
                raise InputError(
                    f"vocab_size {vocab_size} cannot hold this corpus's characters; "
                    f"set it above {int(needed[1]) + 1}."
                ) from error
            raise
        return cls(proto.getvalue())

    def encode(self, text: str) -> list[int]:
        """Ids of `text`, ending in </s>."""
        return self._pieces.encode(text, add_eos=True)

    def encode_many(self, texts: list[str]) -> list[list[int]]:
        return self._pieces.encode(texts, add_eos=True)

    def decode(self, ids: Sequence[int]) -> str:
        return self._pieces.decode(list(ids))

    def tokens(self, ids: Sequence[int]) -> list[str]:
        return self._pieces.id_to_piece(list(ids))

    def unseen_characters(self, text: str) -> str:
        """Characters that the vocabulary's corpus lacked. They reach the model as raw bytes."""
        spelled_out = self.decode([id_ for id_ in self.encode(text) if self._pieces.is_byte(id_)])
        return "".join(dict.fromkeys(spelled_out))
