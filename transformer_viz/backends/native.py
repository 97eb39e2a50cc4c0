"""Our own Transformer as a backend."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, ClassVar

from torch import Tensor

from transformer_viz.backends.protocol import Side, attention_paths, find_parts
from transformer_viz.core.spec import ModelSpec, Stack
from transformer_viz.data.tokenizer import Tokenizer
from transformer_viz.model import Transformer
from transformer_viz.model.attention import MultiHeadAttention, attention, causal_mask
from transformer_viz.model.embeddings import Embeddings, sinusoids
from transformer_viz.model.layers import EncoderLayer, FeedForward
from transformer_viz.model.twins.pre_norm import PreNormEncoderLayer
from transformer_viz.store.checkpoint import Checkpoint

_LAYER = "{stack}.{layer}."
_PATHS = {
    "embedding": "embeddings.tokens",
    "positions": "embeddings",
    **attention_paths("self", _LAYER + "self_attention", "query key value output"),
    "self_norm": _LAYER + "self_residual.norm",
    **attention_paths("cross", _LAYER + "cross_attention", "query key value output"),
    "cross_norm": _LAYER + "cross_residual.norm",
    "feed_forward.expand": _LAYER + "feed_forward.expand",
    "feed_forward.contract": _LAYER + "feed_forward.contract",
    "feed_forward_norm": _LAYER + "feed_forward_residual.norm",
    "final_norm": "{stack}_norm",
    "linear": "embeddings.tokens",
}


class NativeBackend:
    code: ClassVar[dict[str, list[Callable[..., Any]]]] = {
        "embedding": [Embeddings.forward],
        "sinusoidal": [sinusoids, Embeddings.forward],
        "learned": [Embeddings.forward],
        "encoder": [attention, MultiHeadAttention],
        "decoder": [causal_mask, attention, MultiHeadAttention],
        "cross": [attention, MultiHeadAttention],
        "feed_forward": [FeedForward],
        "add_norm": [EncoderLayer.forward],
        "pre_norm": [PreNormEncoderLayer.forward],
        "final_norm": [Transformer.encode, Transformer.decode],
        "linear": [Embeddings.logits],
    }

    def __init__(self, checkpoint: Checkpoint, folder: Path | None = None) -> None:
        self.network = model = checkpoint.model
        config, about = model.config, checkpoint.about
        self.encode, self.decode, self.project = model.encode, model.decode, model.embeddings.logits
        self.device = model.embeddings.tokens.weight.device
        self.spec = ModelSpec(
            family="transformer-viz",
            source_language=about.source_language,
            target_language=about.target_language,
            summary=about.summary,
            encoder_layers=config.encoder_layers,
            decoder_layers=config.decoder_layers,
            heads=config.heads,
            key_heads=config.heads,
            d_model=config.d_model,
            d_ff=config.d_ff,
            d_k=config.d_k,
            d_v=config.d_v,
            vocab_size=config.vocab_size,
            classes=config.vocab_size - 1,  # <pad> has no logit
            parameters=config.parameters,
            score_divisor=config.score_divisor,
            embedding_scale=config.embedding_scale,
            positions=config.positions,
            norm=config.norm,
            normaliser="BatchNorm" if config.batch_norm else "LayerNorm",
            max_positions=config.max_positions,
            folder=folder,
        )
        self.parts = find_parts(model, self.spec, _PATHS)

    def position_table(self, stack: Stack, layer: int = 0) -> Tensor | None:
        return None if self.spec.positions == "none" else self.network.embeddings.positions.detach()


class NativeVocabulary:
    mask_id: int | None = None
    opening_ids: tuple[int, ...] = ()
    in_chat = None

    def __init__(self, tokenizer: Tokenizer) -> None:
        self._tokenizer = tokenizer
        self.pad_id = self.start_id = tokenizer.pad_id
        self.eos_id = tokenizer.eos_id
        self.end_ids: tuple[int, ...] = (self.eos_id,)
        self.decode, self.tokens = tokenizer.decode, tokenizer.tokens
        self.unseen_characters = tokenizer.unseen_characters

    def encode(self, text: str, side: Side = "source") -> list[int]:
        return self._tokenizer.encode(text) if side == "source" else self._tokenizer.encode_target(text)

    def special(self, ids: Sequence[int], side: Side = "source") -> list[bool]:
        return [id_ == self.eos_id for id_ in ids]

    def into(self, language: str) -> "NativeVocabulary":
        return self  # ours have one pair of languages

    out_of = into
