"""Llama, Mistral and Qwen2: rotary positions, shared keys, RMSNorm and a gated feed-forward block."""

import math
from typing import Any, ClassVar

import torch
from torch import Tensor

from transformer_viz.backends.huggingface.backend import HuggingFaceBackend, Sight
from transformer_viz.backends.protocol import attention_paths
from transformer_viz.core.language import marked
from transformer_viz.core.limits import MAX_POSITIONS
from transformer_viz.core.spec import ModelSpec, Stack

_LAYER = "model.layers.{layer}."


class Llama(HuggingFaceBackend):
    MODEL_CLASS = "LlamaForCausalLM"
    PATHS: ClassVar = {
        "embedding": "model.embed_tokens",
        **attention_paths("self", _LAYER + "self_attn", "q_proj k_proj v_proj o_proj"),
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
            norm="pre",
            normaliser="RMSNorm",
            activation=config.get("hidden_act", "silu"),
            gated=True,
            biases=tuple(name for name, has_one in biases.items() if has_one),
            logits_equation=r"\mathrm{logits} = x W^\top",
        )

    def own_sight(self, stack: Stack, x: Tensor, start: int, visible: Tensor | None) -> Sight:
        """Dimensions i and i + d_k/2 of a query or key turn together, further at each position."""
        positions = torch.arange(start, start + x.size(1), device=x.device)
        cos, sin = self.network.model.rotary_emb(x, positions[None])

        def rotate(vectors: Tensor) -> Tensor:
            first, second = vectors.chunk(2, dim=-1)
            return vectors * cos + torch.cat([-second, first], dim=-1) * sin

        return Sight(visible, rotate=rotate)

    def position_table(self, stack: Stack) -> Tensor:
        speeds = self.network.model.rotary_emb.inv_freq
        return torch.arange(self.spec.max_positions, device=speeds.device)[:, None] * speeds


class Mistral(Llama):
    MODEL_CLASS = "MistralForCausalLM"


class Qwen2(Llama):
    MODEL_CLASS = "Qwen2ForCausalLM"
