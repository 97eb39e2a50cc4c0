"""GPT-NeoX, as in Pythia: both sub-layers side by side, and only a part of each head turned."""

import math
from typing import Any, ClassVar

from torch import Tensor

from transformer_viz.backends.huggingface.backend import linear_of
from transformer_viz.backends.huggingface.llama import Rotary
from transformer_viz.backends.huggingface.vocabulary import HuggingFaceVocabulary
from transformer_viz.backends.protocol import attention_paths
from transformer_viz.core.language import marked
from transformer_viz.core.limits import MAX_POSITIONS
from transformer_viz.core.spec import ModelSpec

_LAYER = "gpt_neox.layers.{layer}."


class NeoX(Rotary):
    MODEL_CLASS = "GPTNeoXForCausalLM"
    PATHS: ClassVar = {
        "embedding": "gpt_neox.embed_in",
        **attention_paths("self", _LAYER + "attention", "query key value dense"),
        "self_norm": _LAYER + "input_layernorm",
        "feed_forward.expand": _LAYER + "mlp.dense_h_to_4h",
        "feed_forward.activation": _LAYER + "mlp.act",
        "feed_forward.contract": _LAYER + "mlp.dense_4h_to_h",
        "feed_forward_norm": _LAYER + "post_attention_layernorm",
        "final_norm": "gpt_neox.final_layer_norm",
        "linear": "lm_head",
    }

    @staticmethod
    def describe(config: dict[str, Any]) -> ModelSpec:
        heads, d_model = config["num_attention_heads"], config["hidden_size"]
        rotary = config.get("rope_scaling") or config.get("rope_parameters") or {}
        turned = int(d_model // heads * rotary.get("partial_rotary_factor", config.get("rotary_pct", 0.25)))
        return ModelSpec(
            family="gpt_neox",
            summary=marked("A GPT-NeoX from Hugging Face: a decoder alone, which continues a text."),
            decoder_layers=config["num_hidden_layers"],
            heads=heads,
            key_heads=heads,
            d_model=d_model,
            d_ff=config["intermediate_size"],
            d_k=d_model // heads,
            d_v=d_model // heads,
            vocab_size=config["vocab_size"],
            max_positions=min(config["max_position_embeddings"], MAX_POSITIONS),
            score_divisor=math.sqrt(d_model // heads),
            positions="rotary",
            rotary_pairs=math.ceil(turned / 2),
            norm="pre",
            parallel=config.get("use_parallel_residual", True),
            activation=config.get("hidden_act", "gelu"),
            biases=("qkv", "output", "feed_forward")
            if config.get("attention_bias", True)
            else ("feed_forward",),
            logits_equation=r"\mathrm{logits} = x W^\top",
        )

    def __init__(self, network: Any, spec: ModelSpec, vocabulary: HuggingFaceVocabulary) -> None:
        """One matrix holds q, k and v, head by head. Part them, as in every other family."""

        def third(joined: Tensor, which: int) -> Tensor:
            return joined.unflatten(0, (spec.heads, 3, spec.d_k))[:, which].flatten(0, 1)

        for layer in network.gpt_neox.layers:
            joined = layer.attention.query_key_value
            del layer.attention.query_key_value
            for which, role in enumerate(("query", "key", "value")):
                bias = None if joined.bias is None else third(joined.bias, which)
                setattr(layer.attention, role, linear_of(third(joined.weight, which), bias))
        super().__init__(network, spec, vocabulary)
