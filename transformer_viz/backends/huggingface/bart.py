"""Marian, which is the paper's model; BART, which learns its positions; and M2M100, which is pre-norm."""

import math
from dataclasses import replace
from typing import Any, ClassVar

import torch.nn.functional as F
from torch import Tensor

from transformer_viz.backends.huggingface.backend import HuggingFaceBackend
from transformer_viz.backends.protocol import attention_paths
from transformer_viz.core.errors import InputError
from transformer_viz.core.language import marked, tr
from transformer_viz.core.spec import ModelSpec, Stack

_LAYER = "model.{stack}.layers.{layer}."


class Marian(HuggingFaceBackend):
    MODEL_CLASS = "MarianMTModel"
    PATHS: ClassVar = {
        "embedding": "model.{stack}.embed_tokens",
        "positions": "model.{stack}.embed_positions",
        "input_norm": "model.{stack}.layernorm_embedding",
        **attention_paths("self", _LAYER + "self_attn", "q_proj k_proj v_proj out_proj"),
        "self_norm": _LAYER + "self_attn_layer_norm",
        **attention_paths("cross", _LAYER + "encoder_attn", "q_proj k_proj v_proj out_proj"),
        "cross_norm": _LAYER + "encoder_attn_layer_norm",
        "feed_forward.expand": _LAYER + "fc1",
        "feed_forward.activation": _LAYER + "activation_fn",
        "feed_forward.contract": _LAYER + "fc2",
        "feed_forward_norm": _LAYER + "final_layer_norm",
        "linear": "lm_head",
    }

    @staticmethod
    def describe(config: dict[str, Any]) -> ModelSpec:
        heads, d_model = config["encoder_attention_heads"], config["d_model"]
        if heads != config["decoder_attention_heads"]:
            raise InputError(tr("its encoder and decoder differ in their number of heads."))
        if not config.get("share_encoder_decoder_embeddings", True) or (
            config.get("decoder_vocab_size") not in (None, config["vocab_size"])
        ):
            raise InputError(tr("separate source and target vocabularies are not supported."))
        return ModelSpec(
            family="marian",
            summary=marked("A Marian model from Hugging Face: the paper's architecture."),
            encoder_layers=config["encoder_layers"],
            decoder_layers=config["decoder_layers"],
            heads=heads,
            key_heads=heads,
            d_model=d_model,
            d_ff=max(config["encoder_ffn_dim"], config["decoder_ffn_dim"]),
            d_k=d_model // heads,
            d_v=d_model // heads,
            vocab_size=config["vocab_size"],
            max_positions=config["max_position_embeddings"],
            score_divisor=math.sqrt(d_model // heads),
            embedding_scale=math.sqrt(d_model) if config.get("scale_embedding") else 1.0,
            sines_first=True,
            activation=config.get("activation_function", "gelu"),
            logits_equation=r"\mathrm{logits} = x W^\top + b",
        )

    def logits(self, states: Tensor) -> Tensor:
        return F.linear(states, self.network.lm_head.weight, self.network.final_logits_bias[0])


class Bart(Marian):
    MODEL_CLASS = "BartForConditionalGeneration"

    @staticmethod
    def describe(config: dict[str, Any]) -> ModelSpec:
        return replace(
            Marian.describe(config),
            family="bart",
            summary=marked(
                "A BART model from Hugging Face: the paper's architecture with learned positions."
            ),
            positions="learned",
            sines_first=False,
            input_norm=True,
        )


class M2M100(HuggingFaceBackend):
    """NLLB too, which differs only in its tokenizer."""

    MODEL_CLASS = "M2M100ForConditionalGeneration"
    PATHS: ClassVar = Marian.PATHS | {"final_norm": "model.{stack}.layer_norm"}

    @staticmethod
    def describe(config: dict[str, Any]) -> ModelSpec:
        return replace(
            Marian.describe({"scale_embedding": True, "activation_function": "relu"} | config),
            family="m2m_100",
            summary=marked("An M2M100 or NLLB from Hugging Face: one model for many languages, both ways."),
            norm="pre",
            logits_equation=r"\mathrm{logits} = x W^\top",
        )

    def position_table(self, stack: Stack, layer: int = 0) -> Tensor:
        sinusoids = self.parts[f"{stack}.positions"]  # it counts from after <pad>'s id
        return sinusoids.weights[sinusoids.padding_idx + 1 :][: self.spec.max_positions]
