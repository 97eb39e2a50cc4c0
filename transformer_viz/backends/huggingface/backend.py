"""A transformers encoder-decoder as a backend."""

import copy
import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Literal

import torch
import torch.nn.functional as F
from torch import Tensor
from transformers import DynamicCache, EncoderDecoderCache

from transformer_viz.backends.hub_config import Shape
from transformer_viz.backends.huggingface.sites import find_blocks, install_sites, probing
from transformer_viz.backends.huggingface.vocabulary import Vocabulary
from transformer_viz.backends.protocol import ModelInfo
from transformer_viz.probe import Kind, Probe, attention_site, site_names

_NEVER = -1e9  # a logit with no chance; finite, so that an entropy stays a number
_SUMMARIES = {
    "t5": "A T5 from Hugging Face. The original ones handle general text, news included.",
    "marian": "A Marian model from Hugging Face: the paper's architecture.",
    "bart": "A BART model from Hugging Face: the paper's architecture with learned positions.",
}


class HuggingFaceBackend:
    def __init__(self, model: Any, shape: Shape, vocabulary: Vocabulary) -> None:
        self.model, self.vocabulary = model, vocabulary
        self.encoder, self.decoder = model.get_encoder(), model.get_decoder()
        self.pad_id, self.eos_id = vocabulary.pad_id, vocabulary.eos_id
        self.opening_ids = vocabulary.opening_ids
        self.device = model.device
        self.blocks = find_blocks(model)
        install_sites(model, self.blocks, shape.heads)

        t5 = shape.family == "t5"
        names = site_names(shape.encoder_layers, shape.decoder_layers)
        self.sites = tuple(site for site in names if not (t5 and site.endswith(".positions")))
        sinusoids = 2 * shape.max_positions * shape.d_model if shape.family == "marian" else 0  # not learned
        self.info = ModelInfo(
            family=shape.family,
            source_language=vocabulary.source_language,
            target_language=vocabulary.target_language,
            target_languages=vocabulary.target_languages,
            summary=_SUMMARIES[shape.family],
            encoder_layers=shape.encoder_layers,
            decoder_layers=shape.decoder_layers,
            heads=shape.heads,
            d_model=shape.d_model,
            d_ff=shape.d_ff,
            d_k=shape.d_k,
            d_v=shape.d_k,
            vocab_size=min(shape.vocab_size, vocabulary.size),
            parameters=model.num_parameters() - sinusoids,
            score_divisor=1.0 if t5 else math.sqrt(shape.d_k),
            embedding_scale=1.0 if t5 or not model.config.scale_embedding else math.sqrt(shape.d_model),
            positions="relative" if t5 else "learned" if shape.family == "bart" else "sinusoidal",
            norm="pre" if t5 else "post",
            max_positions=shape.max_positions,
        )

    def into(self, language: str) -> "HuggingFaceBackend":
        """The same weights, translating into another of `info.target_languages`."""
        other = copy.copy(self)
        other.vocabulary = self.vocabulary.into(language)
        other.info = replace(self.info, target_language=language)
        return other

    def encode_source(self, text: str) -> list[int]:
        return self.vocabulary.encode(text, "source")

    def encode_target(self, text: str) -> list[int]:
        return self.vocabulary.encode(text, "target")

    def decode(self, ids: Sequence[int]) -> str:
        return self.vocabulary.decode(ids)

    def tokens(self, ids: Sequence[int]) -> list[str]:
        return self.vocabulary.tokens(ids)

    def special(self, ids: Sequence[int], side: Literal["source", "target"]) -> list[bool]:
        return self.vocabulary.special(ids, side)

    def unseen_characters(self, text: str) -> str:
        return self.vocabulary.unseen_characters(text)

    def start_decoding(self, source: Tensor, probe: Probe) -> "HuggingFaceDecoder":
        return HuggingFaceDecoder(self, source, probe)

    def logits(self, source: Tensor, target: Tensor, probe: Probe) -> Tensor:
        shifted_right = F.pad(target[:, :-1], (1, 0), value=self.vocabulary.start_id)
        return HuggingFaceDecoder(self, source, probe).read(shifted_right)

    def read_out(self, residual: Tensor) -> Tensor:
        return self.project(self.decoder.final_layer_norm(residual) if self.info.norm == "pre" else residual)

    def project(self, states: Tensor) -> Tensor:
        """Logits of the tokens that exist. As in our own model, <pad> is never predicted."""
        if self.info.family == "t5":
            scale = self.info.d_model**-0.5 if self.model.config.scale_decoder_outputs else 1.0
            logits = self.model.lm_head(states * scale)
        else:
            logits = F.linear(states, self.model.lm_head.weight, self.model.final_logits_bias[0])
        logits[..., self.pad_id] = _NEVER
        return logits[..., : self.vocabulary.size]  # T5 rounds its matrix up

    def output_weight(self, kind: Kind, layer: int) -> Tensor:
        return self.blocks[attention_site(kind, layer, "").rstrip(".")].last.weight.detach()

    @torch.no_grad()
    def position_table(self) -> Tensor:
        if self.info.family == "t5":
            first: Any = self.blocks["encoder.0.self"].attention  # whose bias every layer shares
            reach = first.relative_attention_max_distance
            return first.compute_bias(1, 2 * reach + 1, past_seen_tokens=reach)[0, :, 0]
        return self.encoder.embed_positions.weight[-self.info.max_positions :].detach()  # BART skips two rows


class HuggingFaceDecoder:
    """Encodes once, then reads the target through transformers' cache of keys and values."""

    def __init__(self, backend: HuggingFaceBackend, source: Tensor, probe: Probe) -> None:
        self.backend, self.probe = backend, probe
        self.source_visible = source != backend.pad_id
        with probing(probe, len(source)):
            self.memory = backend.encoder(source, self.source_visible).last_hidden_state
        self.cache: Any = EncoderDecoderCache(DynamicCache(), DynamicCache())

    def read(self, tokens: Tensor) -> Tensor:
        with probing(self.probe, len(tokens)):
            output = self.backend.decoder(
                tokens.to(self.memory.device),
                encoder_hidden_states=self.memory,
                encoder_attention_mask=self.source_visible,
                cache=self.cache,
                use_cache=True,
            )
        return self.backend.project(output.last_hidden_state)

    def step(self, tokens: Tensor | None) -> Tensor:
        if tokens is None:
            tokens = torch.full((len(self.memory),), self.backend.vocabulary.start_id)
        return self.read(tokens[:, None])[:, 0]

    def select(self, rows: Tensor, same_sentences: bool) -> None:
        rows = rows.to(self.memory.device)
        self.cache.self_attention_cache.reorder_cache(rows)
        if not same_sentences:
            self.cache.cross_attention_cache.reorder_cache(rows)
            self.memory, self.source_visible = self.memory[rows], self.source_visible[rows]
