"""Our own Transformer as a backend."""

from collections.abc import Sequence
from pathlib import Path
from typing import Literal

import torch
from torch import Tensor

from transformer_viz.backends.protocol import ModelInfo
from transformer_viz.checkpoint import Checkpoint
from transformer_viz.decoding import Decoder
from transformer_viz.model import Transformer
from transformer_viz.model.attention import padding_mask
from transformer_viz.model.cache import DecoderCache
from transformer_viz.probe import Kind, Probe, site_names


class NativeBackend:
    opening_ids: tuple[int, ...] = ()

    def __init__(self, checkpoint: Checkpoint, folder: Path | None = None) -> None:
        self.model, self.tokenizer = checkpoint.model, checkpoint.tokenizer
        config, about = self.model.config, checkpoint.about
        self.sites = site_names(config.encoder_layers, config.decoder_layers)
        self.pad_id, self.eos_id = self.tokenizer.pad_id, self.tokenizer.eos_id
        self.device = self.model.embeddings.tokens.weight.device
        self.info = ModelInfo(
            family="transformer-viz",
            source_language=about.source_language,
            target_language=about.target_language,
            summary=about.summary,
            encoder_layers=config.encoder_layers,
            decoder_layers=config.decoder_layers,
            heads=config.heads,
            d_model=config.d_model,
            d_ff=config.d_ff,
            d_k=config.d_k,
            d_v=config.d_v,
            vocab_size=config.vocab_size,
            parameters=config.parameters,
            score_divisor=config.score_divisor,
            embedding_scale=config.embedding_scale,
            positions=config.positions,
            norm=config.norm,
            max_positions=config.max_positions,
            folder=folder,
        )

    def encode_source(self, text: str) -> list[int]:
        return self.tokenizer.encode(text)

    def encode_target(self, text: str) -> list[int]:
        return self.tokenizer.encode_target(text)

    def decode(self, ids: Sequence[int]) -> str:
        return self.tokenizer.decode(ids)

    def tokens(self, ids: Sequence[int]) -> list[str]:
        return self.tokenizer.tokens(ids)

    def special(self, ids: Sequence[int], side: Literal["source", "target"]) -> list[bool]:
        return [id_ == self.eos_id for id_ in ids]

    def unseen_characters(self, text: str) -> str:
        return self.tokenizer.unseen_characters(text)

    def start_decoding(self, source: Tensor, probe: Probe) -> Decoder:
        return CachedDecoder(self.model, source, probe)

    def logits(self, source: Tensor, target: Tensor, probe: Probe) -> Tensor:
        return self.model(source, target, probe)

    def read_out(self, residual: Tensor) -> Tensor:
        return self.model.embeddings.logits(self.model.decoder_norm(residual))

    def output_weight(self, kind: Kind, layer: int) -> Tensor:
        stack = "encoder" if kind == "encoder" else "decoder"
        block = "cross" if kind == "cross" else "self"
        return self.model.get_parameter(f"{stack}.{layer}.{block}_attention.output.weight").detach()

    def position_table(self) -> Tensor | None:
        return None if self.info.positions == "none" else self.model.embeddings.positions.detach()


class CachedDecoder:
    """Encodes once, then decodes one position a step from cached keys and values."""

    def __init__(self, model: Transformer, source: Tensor, probe: Probe) -> None:
        self.model, self.probe = model, probe
        self.source_visible = padding_mask(source, model.config.pad_id)
        self.memory = model.encode(source, self.source_visible, probe)
        self.cache = DecoderCache(model.config.decoder_layers)

    def step(self, tokens: Tensor | None) -> Tensor:
        if tokens is None:
            tokens = torch.full((len(self.memory),), self.model.config.pad_id)
        newest = tokens.to(self.memory.device)[:, None]
        states = self.model.decode(newest, self.memory, self.source_visible, self.probe, self.cache)
        return self.model.embeddings.logits(states[:, 0])

    def select(self, rows: Tensor, same_sentences: bool) -> None:
        rows = rows.to(self.memory.device)
        for layer in self.cache.own:
            layer.select(rows)
        if not same_sentences:  # `memory` stays: only the first step reads it
            self.source_visible = self.source_visible[rows]
            for layer in self.cache.cross:
                layer.select(rows)
