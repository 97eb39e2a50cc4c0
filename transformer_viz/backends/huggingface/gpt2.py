"""GPT-2: the paper's decoder without cross-attention, pre-norm, with learned positions."""

import math
from typing import Any, ClassVar

from transformer_viz.backends.huggingface.backend import HuggingFaceBackend, linear_of
from transformer_viz.backends.huggingface.vocabulary import HuggingFaceVocabulary
from transformer_viz.backends.protocol import attention_paths
from transformer_viz.core.errors import InputError
from transformer_viz.core.language import marked, tr
from transformer_viz.core.spec import ModelSpec

_LAYER = "transformer.h.{layer}."


class Gpt2(HuggingFaceBackend):
    MODEL_CLASS = "GPT2LMHeadModel"
    PATHS: ClassVar = {
        "embedding": "transformer.wte",
        "positions": "transformer.wpe",
        **attention_paths("self", _LAYER + "attn", "query key value c_proj"),
        "self_norm": _LAYER + "ln_1",
        "feed_forward.expand": _LAYER + "mlp.c_fc",
        "feed_forward.activation": _LAYER + "mlp.act",
        "feed_forward.contract": _LAYER + "mlp.c_proj",
        "feed_forward_norm": _LAYER + "ln_2",
        "final_norm": "transformer.ln_f",
        "linear": "lm_head",
    }

    @staticmethod
    def describe(config: dict[str, Any]) -> ModelSpec:
        if config.get("scale_attn_by_inverse_layer_idx"):
            raise InputError(tr("scores that are scaled by the layer's number are not supported."))
        heads, d_model = config["n_head"], config["n_embd"]
        return ModelSpec(
            family="gpt2",
            summary=marked("A GPT-2 from Hugging Face: a decoder alone, which continues a text."),
            decoder_layers=config["n_layer"],
            heads=heads,
            key_heads=heads,
            d_model=d_model,
            d_ff=config.get("n_inner") or 4 * d_model,
            d_k=d_model // heads,
            d_v=d_model // heads,
            vocab_size=config["vocab_size"],
            max_positions=config["n_positions"],
            score_divisor=math.sqrt(d_model // heads) if config.get("scale_attn_weights", True) else 1.0,
            positions="learned",
            norm="pre",
            activation=config.get("activation_function", "gelu_new"),
        )

    def __init__(self, network: Any, spec: ModelSpec, vocabulary: HuggingFaceVocabulary) -> None:
        """GPT-2 keeps its matrices transposed, and q, k and v in one. Make them as every other family's."""
        for layer in network.transformer.h:
            attention, joined = layer.attn, layer.attn.c_attn
            thirds = map(linear_of, joined.weight.T.chunk(3), joined.bias.chunk(3))
            attention.query, attention.key, attention.value = thirds
            del attention.c_attn
            for owner, name in ((attention, "c_proj"), (layer.mlp, "c_fc"), (layer.mlp, "c_proj")):
                setattr(owner, name, linear_of(getattr(owner, name).weight.T, getattr(owner, name).bias))
        super().__init__(network, spec, vocabulary)
