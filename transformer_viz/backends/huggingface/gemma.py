"""Gemma 3's text model: a Llama with a norm after each sub-layer too, and two speeds of rotation."""

import math
from dataclasses import replace
from typing import Any, ClassVar

from torch import Tensor, nn

from transformer_viz.backends.huggingface.llama import Llama
from transformer_viz.backends.huggingface.vocabulary import HuggingFaceVocabulary
from transformer_viz.core.errors import InputError
from transformer_viz.core.language import tr
from transformer_viz.core.spec import ModelSpec

_LAYER = "model.layers.{layer}."
_DEFAULTS: dict[str, Any] = {
    "head_dim": 256,
    "query_pre_attn_scalar": 256,
    "sliding_window": 4096,
    "hidden_activation": "gelu_pytorch_tanh",
}


class Gemma3(Llama):
    MODEL_CLASS = "Gemma3ForCausalLM"
    PATHS: ClassVar = Llama.PATHS | {
        "self.output_norm": _LAYER + "post_attention_layernorm",
        "feed_forward_norm": _LAYER + "pre_feedforward_layernorm",
        "feed_forward.output_norm": _LAYER + "post_feedforward_layernorm",
    }

    @staticmethod
    def describe(config: dict[str, Any]) -> ModelSpec:
        if config.get("final_logit_softcapping") is not None:
            raise InputError(tr("logits that are capped (final_logit_softcapping) are not supported."))
        config = _DEFAULTS | config
        return replace(
            Llama.describe(config),
            score_divisor=math.sqrt(config["query_pre_attn_scalar"]),
            embedding_scale=math.sqrt(config["hidden_size"]),
            query_key_norm=True,
            output_norm=True,
            activation=config["hidden_activation"],
        )

    def __init__(self, network: Any, spec: ModelSpec, vocabulary: HuggingFaceVocabulary) -> None:
        """Gemma stores a norm's gain less one. Make its norms as every other family's."""
        from transformers.models.llama.modeling_llama import LlamaRMSNorm  # transformers is slow to import

        for name, stored in list(network.named_modules()):
            if name.endswith("norm"):
                norm = LlamaRMSNorm(len(stored.weight), stored.eps)
                norm.weight = nn.Parameter(1 + stored.weight, requires_grad=False)
                network.set_submodule(name, norm)
        super().__init__(network, spec, vocabulary)

    def waves(self, x: Tensor, positions: Tensor) -> list[tuple[Tensor, Tensor]]:
        """The layers that look within a window turn faster than those that see everything."""
        kinds = self.network.config.layer_types
        by_kind = {kind: self.network.model.rotary_emb(x, positions, kind) for kind in set(kinds)}
        return [by_kind[kind] for kind in kinds]

    def speeds(self, layer: int) -> Tensor:
        return getattr(self.network.model.rotary_emb, f"{self.network.config.layer_types[layer]}_inv_freq")
