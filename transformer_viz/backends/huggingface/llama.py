"""Llama, Mistral and Qwen: rotary positions, shared keys, RMSNorm and a gated feed-forward block."""

import math
from dataclasses import replace
from typing import Any, ClassVar

import torch
from torch import Tensor

from transformer_viz.backends.huggingface.backend import HuggingFaceBackend, Sight
from transformer_viz.backends.protocol import attention_paths
from transformer_viz.backends.rotary import rotate
from transformer_viz.core.language import marked
from transformer_viz.core.limits import MAX_POSITIONS
from transformer_viz.core.spec import ModelSpec, Stack

_LAYER = "model.layers.{layer}."


class Rotary(HuggingFaceBackend):
    """A decoder that turns its queries and keys, further at each position."""

    def own_sight(self, stack: Stack, x: Tensor, start: int, visible: Tensor | None) -> Sight:
        waves = self.waves(x, torch.arange(start, start + x.size(1), device=x.device)[None])

        def turned(vectors: Tensor, layer: int) -> Tensor:
            cos, sin = (wave[..., : self.spec.rotary_pairs] for wave in waves[layer])
            return rotate(vectors, cos, sin)

        return Sight(visible, rotate=turned)

    def waves(self, x: Tensor, positions: Tensor) -> list[tuple[Tensor, Tensor]]:
        """Each layer's cosines and sines."""
        return [self.network.base_model.rotary_emb(x, positions)] * self.spec.decoder_layers

    def speeds(self, layer: int) -> Tensor:
        """Each pair's radians a position."""
        return self.network.base_model.rotary_emb.inv_freq

    def position_table(self, stack: Stack, layer: int = 0) -> Tensor:
        return torch.arange(self.spec.max_positions, device=self.device)[:, None] * self.speeds(layer)


class Llama(Rotary):
    MODEL_CLASS = "LlamaForCausalLM"
    PATHS: ClassVar = {
        "embedding": "model.embed_tokens",
        **attention_paths("self", _LAYER + "self_attn", "q_proj k_proj v_proj o_proj"),
        "self.query_norm": _LAYER + "self_attn.q_norm",
        "self.key_norm": _LAYER + "self_attn.k_norm",
        "self_norm": _LAYER + "input_layernorm",
        "feed_forward.gate": _LAYER + "mlp.gate_proj",
        "feed_forward.expand": _LAYER + "mlp.up_proj",
        "feed_forward.activation": _LAYER + "mlp.act_fn",
        "feed_forward.contract": _LAYER + "mlp.down_proj",
        "feed_forward_norm": _LAYER + "post_attention_layernorm",
        "final_norm": "model.norm",
        "linear": "lm_head",
    }

    @staticmethod
    def describe(config: dict[str, Any]) -> ModelSpec:
        heads = config["num_attention_heads"]
        d_k = config.get("head_dim") or config["hidden_size"] // heads
        window = config.get("sliding_window") or MAX_POSITIONS  # within it, the mask is the plain causal one
        if config["model_type"].startswith("qwen") and not config.get("use_sliding_window"):
            window = MAX_POSITIONS
        in_attention = config.get("attention_bias")
        biases = {"output": in_attention, "feed_forward": config.get("mlp_bias")}
        biases["qkv"] = in_attention or config["model_type"] == "qwen2"
        return ModelSpec(
            family=config["model_type"],
            summary=marked(
                "A model of Llama's kind from Hugging Face: a decoder alone, which continues a text."
            ),
            decoder_layers=config["num_hidden_layers"],
            heads=heads,
            key_heads=config.get("num_key_value_heads") or heads,
            d_model=config["hidden_size"],
            d_ff=config["intermediate_size"],
            d_k=d_k,
            d_v=d_k,
            vocab_size=config["vocab_size"],
            max_positions=min(config["max_position_embeddings"], window, MAX_POSITIONS),
            score_divisor=math.sqrt(d_k),
            positions="rotary",
            rotary_pairs=d_k // 2,
            norm="pre",
            normaliser="RMSNorm",
            activation=config.get("hidden_act", "silu"),
            gated=True,
            biases=tuple(name for name, has_one in biases.items() if has_one),
            logits_equation=r"\mathrm{logits} = x W^\top",
        )


class Mistral(Llama):
    MODEL_CLASS = "MistralForCausalLM"


class Qwen2(Llama):
    MODEL_CLASS = "Qwen2ForCausalLM"


class Qwen3(Llama):
    MODEL_CLASS = "Qwen3ForCausalLM"

    @staticmethod
    def describe(config: dict[str, Any]) -> ModelSpec:
        return replace(Llama.describe({"head_dim": 128} | config), query_key_norm=True)
