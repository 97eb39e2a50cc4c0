"""T5: pre-norm with RMSNorm, no √d_k, and positions as a learned bias on the scores."""

from typing import Any, ClassVar

import torch
from torch import Tensor

from transformer_viz.backends.huggingface.backend import HuggingFaceBackend, Sight
from transformer_viz.backends.protocol import attention_paths
from transformer_viz.core.errors import InputError
from transformer_viz.core.language import marked, tr
from transformer_viz.core.limits import MAX_POSITIONS
from transformer_viz.core.spec import ModelSpec, Stack

_LAYER = "{stack}.block.{layer}.layer."
_DENSE = _LAYER + "{last}.DenseReluDense."
_FIRST_ATTENTION = "{stack}.block.0.layer.0.SelfAttention"  # whose bias every layer shares


class T5(HuggingFaceBackend):
    MODEL_CLASS = "T5ForConditionalGeneration"
    PATHS: ClassVar = {
        "embedding": "{stack}.embed_tokens",
        "positions": _FIRST_ATTENTION + ".relative_attention_bias",
        **attention_paths("self", _LAYER + "0.SelfAttention", "q k v o"),
        "self_norm": _LAYER + "0.layer_norm",
        **attention_paths("cross", _LAYER + "1.EncDecAttention", "q k v o"),
        "feed_forward.expand": _DENSE + "wi",
        "feed_forward.activation": _DENSE + "act",
        "feed_forward.contract": _DENSE + "wo",
        "cross_norm": _LAYER + "1.layer_norm",
        "feed_forward_norm": _LAYER + "{last}.layer_norm",
        "final_norm": "{stack}.final_layer_norm",
        "linear": "lm_head",
    }

    @staticmethod
    def describe(config: dict[str, Any]) -> ModelSpec:
        for setting in ("relative_attention_num_buckets", "relative_attention_max_distance"):
            if not 4 <= config.get(setting, 32) <= MAX_POSITIONS:
                raise InputError(
                    tr(
                        "{setting} must be between 4 and {max_positions}.",
                        setting=setting,
                        max_positions=MAX_POSITIONS,
                    )
                )
        feed_forward = config.get("feed_forward_proj", "relu")
        activation = "gelu_new" if feed_forward == "gated-gelu" else feed_forward.removeprefix("gated-")
        return ModelSpec(
            family="t5",
            summary=marked("A T5 from Hugging Face. The original ones handle general text, news included."),
            encoder_layers=config["num_layers"],
            decoder_layers=config.get("num_decoder_layers") or config["num_layers"],
            heads=config["num_heads"],
            key_heads=config["num_heads"],
            d_model=config["d_model"],
            d_ff=config["d_ff"],
            d_k=config["d_kv"],
            d_v=config["d_kv"],
            vocab_size=config["vocab_size"],
            max_positions=config.get(
                "n_positions", 512
            ),  # what T5 was trained on; it has no table to outgrow
            score_divisor=1.0,
            positions="relative",
            norm="pre",
            normaliser="RMSNorm",
            activation=config.get("dense_act_fn", activation),  # these two overrule feed_forward_proj
            gated=config.get("is_gated_act", feed_forward.startswith("gated-")),
            biases=(),
            logits_equation=r"\mathrm{logits} \propto x W^\top",
        )

    def paths(self) -> dict[str, str]:
        gated = {"feed_forward.gate": _DENSE + "wi_0", "feed_forward.expand": _DENSE + "wi_1"}
        return self.PATHS | gated if self.spec.gated else self.PATHS

    def own_sight(self, stack: Stack, x: Tensor, start: int, visible: Tensor | None) -> Sight:
        first = self.network.get_submodule(_FIRST_ATTENTION.format(stack=stack))
        return Sight(visible, bias=first.compute_bias(x.size(1), start + x.size(1), past_seen_tokens=start))

    def logits(self, states: Tensor) -> Tensor:
        scale = self.spec.d_model**-0.5 if self.network.config.scale_decoder_outputs else 1.0
        return self.network.lm_head(states * scale)

    @torch.no_grad()
    def position_table(self, stack: Stack, layer: int = 0) -> Tensor:
        first = self.network.get_submodule(_FIRST_ATTENTION.format(stack=stack))
        reach = first.relative_attention_max_distance
        return first.compute_bias(1, 2 * reach + 1, past_seen_tokens=reach)[0, :, 0]
