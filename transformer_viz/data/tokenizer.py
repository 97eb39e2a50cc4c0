"""§5.1 One byte-pair vocabulary for both languages.

A source is evened out, so that ’ reads as ' and ？ as ?. A target keeps its spelling, since the model learns
to write it.
"""

import io
import re
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from itertools import chain

import sentencepiece
from sentencepiece import SentencePieceNormalizer, SentencePieceProcessor

from transformer_viz.core.errors import InputError
from transformer_viz.core.language import tr

_PLAIN_QUOTES = {"‘": "'", "’": "'", "‚": "'", "“": '"', "”": '"', "„": '"'}
_SPACE = "▁"
_NON_JOINER = "\N{ZERO WIDTH NON-JOINER}"  # invisible, but part of Persian's spelling


class Tokenizer:
    """Text to ids and back. Normalisation lives in the SentencePiece model, so exports share it."""

    def __init__(self, proto: bytes) -> None:
        self.proto = proto
        self._pieces = SentencePieceProcessor(model_proto=proto)
        self.eos_id: int = self._pieces.eos_id()
        self.pad_id: int = self._pieces.get_piece_size()  # after the last piece, where CTranslate2 expects it
        self.vocab_size = self.pad_id + 1

    @classmethod
    def train(
        cls, sources: Iterable[str], vocab_size: int, lowercase: bool = False, targets: Sequence[str] = ()
    ) -> "Tokenizer":
        """Learn at most `vocab_size` ids, <pad> included; a small corpus yields fewer."""
        sentencepiece.set_min_log_level(2)
        built_in = SentencePieceNormalizer(rule_name="nmt_nfkc_cf" if lowercase else "nmt_nfkc")
        rules = dict(built_in.Decompile()) | _PLAIN_QUOTES
        spelt = {
            character
            for character in rules.keys() & chain.from_iterable(targets)
            if rules[character].strip() or character == _NON_JOINER
            if not lowercase or character == character.lower()
        }
        evening = normalizer = _normalizer(rules)
        if spelt:
            normalizer = _normalizer(_sparing(rules, spelt))
            sources = [evening.Normalize(source).replace(_SPACE, " ") for source in sources]
        proto = io.BytesIO()
        try:
            sentencepiece.SentencePieceTrainer.train(
                sentence_iterator=chain(sources, targets),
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
                    tr(
                        "vocab_size {vocab_size} cannot hold this corpus's characters; set it above "
                        "{needed}.",
                        vocab_size=vocab_size,
                        needed=int(needed[1]) + 1,
                    )
                ) from error
            raise
        return cls(_with_normalizer(proto.getvalue(), evening))

    @cached_property
    def target_proto(self) -> bytes:
        """The same pieces, with a normalisation that leaves alone the characters which they hold."""
        pieces, evening = self._pieces, SentencePieceNormalizer(model_proto=self.proto)
        learnt = [id_ for id_ in range(self.pad_id) if not pieces.is_byte(id_)]
        characters = set("".join(self.tokens(learnt))) - {_SPACE}
        spelt = {character for character in characters if evening.Normalize(character) != _SPACE + character}
        if not spelt:
            return self.proto
        sentencepiece.set_min_log_level(2)
        return _with_normalizer(self.proto, _normalizer(_sparing(dict(evening.Decompile()), spelt)))

    @cached_property
    def _target_pieces(self) -> SentencePieceProcessor:
        return SentencePieceProcessor(model_proto=self.target_proto)

    def encode(self, text: str) -> list[int]:
        """Ids of a source, ending in </s>."""
        return self._pieces.encode(text, add_eos=True)

    def encode_target(self, text: str) -> list[int]:
        return self._target_pieces.encode(text, add_eos=True)

    def encode_many(self, texts: list[str]) -> list[list[int]]:
        return self._pieces.encode(texts, add_eos=True)

    def encode_pairs(self, pairs: Sequence[tuple[str, str]]) -> tuple[list[list[int]], list[list[int]]]:
        """Ids of the sources, and of the targets."""
        sources, targets = [source for source, _ in pairs], [target for _, target in pairs]
        return self.encode_many(sources), self._target_pieces.encode(targets, add_eos=True)

    def decode(self, ids: Sequence[int]) -> str:
        return self._pieces.decode(list(ids))

    def tokens(self, ids: Sequence[int]) -> list[str]:
        return self._pieces.id_to_piece(list(ids))

    def unseen_characters(self, text: str) -> str:
        """Characters that the vocabulary's corpus lacked. They reach the model as raw bytes."""
        spelled_out = self.decode([id_ for id_ in self.encode(text) if self._pieces.is_byte(id_)])
        return "".join(dict.fromkeys(spelled_out))


def _sparing(rules: Mapping[str, str], characters: set[str]) -> dict[str, str]:
    return {old: new for old, new in rules.items() if characters.isdisjoint(old)}


def _normalizer(rules: Mapping[str, str]) -> SentencePieceNormalizer:
    return SentencePieceNormalizer(
        norm_map=list(rules.items()),
        add_dummy_prefix=True,
        escape_whitespaces=True,
        remove_extra_whitespaces=True,
    )


def _with_normalizer(proto: bytes, normalizer: SentencePieceNormalizer) -> bytes:
    """Joined protocol buffers merge, and the later one's fields win."""
    joined = proto + normalizer.serialized_model_proto()
    return SentencePieceProcessor(model_proto=joined).serialized_model_proto()
