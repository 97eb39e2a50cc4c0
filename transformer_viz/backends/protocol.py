"""What a model must offer to be translated with, traced and edited."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, Protocol

import torch
from torch import Tensor

from transformer_viz.decoding import Decoder
from transformer_viz.probe import Kind, Probe


@dataclass(frozen=True)
class ModelInfo:
    """What a loaded model is, whatever implements it."""

    family: Literal["transformer-viz", "marian", "t5", "bart"]
    source_language: str  # a code such as "en", or "" when unknown
    target_language: str
    summary: str
    encoder_layers: int
    decoder_layers: int
    heads: int
    d_model: int
    d_ff: int
    d_k: int
    d_v: int
    vocab_size: int
    parameters: int
    score_divisor: float  # √d_k in the paper; 1 where scores are not scaled
    embedding_scale: float
    positions: Literal["sinusoidal", "learned", "relative", "none"]
    norm: Literal["post", "pre"]
    max_positions: int
    target_languages: tuple[str, ...] = ()  # the choices, where the model has several
    folder: Path | None = None  # of one of our checkpoints

    @property
    def classes(self) -> int:
        """The tokens that the last softmax runs over. Ours has no logit for <pad>."""
        return self.vocab_size - (self.family == "transformer-viz")

    def layers(self, kind: Kind) -> int:
        return self.encoder_layers if kind == "encoder" else self.decoder_layers


class Backend(Protocol):
    """Id tensors are `[sentence, position]`, padded on the right. Callers are in inference mode."""

    info: ModelInfo
    sites: tuple[str, ...]
    pad_id: int
    eos_id: int
    opening_ids: tuple[int, ...]  # what every translation must start with, such as BART's <s>
    device: torch.device

    def encode_source(self, text: str) -> list[int]:
        """What the encoder reads, special tokens included."""

    def encode_target(self, text: str) -> list[int]:
        """What the decoder would have to predict, ending in `eos_id`."""

    def decode(self, ids: Sequence[int]) -> str: ...

    def tokens(self, ids: Sequence[int]) -> list[str]:
        """One piece per id, with `▁` opening a word."""

    def special(self, ids: Sequence[int], side: Literal["source", "target"]) -> list[bool]:
        """True for each token that is no part of the user's text."""

    def unseen_characters(self, text: str) -> str: ...

    def start_decoding(self, source: Tensor, probe: Probe) -> Decoder: ...

    def logits(self, source: Tensor, target: Tensor, probe: Probe) -> Tensor:
        """One teacher-forced pass. Position i predicts `target[:, i]`."""

    def read_out(self, residual: Tensor) -> Tensor:
        """Logits from any decoder layer's output, as if that layer were the last."""

    def output_weight(self, kind: Kind, layer: int) -> Tensor:
        """W^O of one attention block, `[d_model, head × d_v]`."""

    def position_table(self) -> Tensor | None:
        """The encoder's `[position, d_model]` table or, for relative positions, its `[head, offset]` bias
        with offset 0 in the middle."""
