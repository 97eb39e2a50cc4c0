"""BERT, RoBERTa and DistilBERT: the paper's encoder with learned positions, and maybe a masked-word head."""

import math
from dataclasses import replace
from typing import Any, ClassVar

from torch import Tensor

from transformer_viz.backends.huggingface.backend import HuggingFaceBackend
from transformer_viz.backends.protocol import attention_paths
from transformer_viz.core.errors import InputError
from transformer_viz.core.language import marked, tr
from transformer_viz.core.spec import ModelSpec, Stack


def _paths(root: str) -> dict[str, str]:
    layer = root + ".encoder.layer.{layer}."
    return {
        "embedding": f"{root}.embeddings.word_embeddings",
        "embedding.segments": f"{root}.embeddings.token_type_embeddings",
        "positions": f"{root}.embeddings.position_embeddings",
        "input_norm": f"{root}.embeddings.LayerNorm",
        **attention_paths("self", layer + "attention", "self.query self.key self.value output.dense"),
        "self_norm": layer + "attention.output.LayerNorm",
        "feed_forward.expand": layer + "intermediate.dense",
        "feed_forward.activation": layer + "intermediate.intermediate_act_fn",
        "feed_forward.contract": layer + "output.dense",
        "feed_forward_norm": layer + "output.LayerNorm",
    }


class Bert(HuggingFaceBackend):
    MODEL_CLASS = "BertForMaskedLM"
    PATHS = _paths("bert") | {
        "linear.transform": "cls.predictions.transform.dense",
        "linear.norm": "cls.predictions.transform.LayerNorm",
        "linear": "cls.predictions.decoder",
    }
    OPTIONAL_HEAD = ("cls.",)

    @staticmethod
    def describe(config: dict[str, Any]) -> ModelSpec:
        if config.get("is_decoder") or config.get("position_embedding_type", "absolute") != "absolute":
            raise InputError(tr("only an encoder with absolute positions is supported in this family."))
        heads, d_model = config["num_attention_heads"], config["hidden_size"]
        return ModelSpec(
            family=config["model_type"],
            summary=marked(
                "A model of BERT's kind from Hugging Face: an encoder alone, which reads both ways."
            ),
            encoder_layers=config["num_hidden_layers"],
            heads=heads,
            key_heads=heads,
            d_model=d_model,
            d_ff=config["intermediate_size"],
            d_k=d_model // heads,
            d_v=d_model // heads,
            vocab_size=config["vocab_size"],
            max_positions=config["max_position_embeddings"],
            score_divisor=math.sqrt(d_model // heads),
            positions="learned",
            segments=config.get("type_vocab_size", 2) > 1,
            input_norm=True,
            activation=config.get("hidden_act", "gelu"),
            logits_equation=r"\mathrm{logits} = \mathrm{LayerNorm}(\mathrm{GELU}(x W + b)) \, E^\top + c",
        )

    def embed(self, stack: Stack, ids: Tensor) -> Tensor:
        """A token's vector, plus one for its sentence. The second begins after the first separator."""
        separators = (ids == self.vocabulary.separator_id).long()
        sentence = (separators.cumsum(1) - separators).clamp(max=int(self.spec.segments))
        segments = self.parts.get("encoder.embedding.segments")  # DistilBERT has none
        return super().embed(stack, ids) + (segments(sentence) if segments else 0)

    def logits(self, states: Tensor) -> Tensor:
        parts = self.parts
        hidden = parts["encoder.0.feed_forward.activation"](parts["encoder.linear.transform"](states))
        return parts["encoder.linear"](parts["encoder.linear.norm"](hidden))


class Roberta(Bert):
    MODEL_CLASS = "RobertaForMaskedLM"
    PATHS = _paths("roberta") | {
        "linear.transform": "lm_head.dense",
        "linear.norm": "lm_head.layer_norm",
        "linear": "lm_head.decoder",
    }
    OPTIONAL_HEAD = ("lm_head.",)

    @staticmethod
    def describe(config: dict[str, Any]) -> ModelSpec:
        unused = config.get("pad_token_id", 1) + 1  # its positions count from after <pad>'s id
        spec = Bert.describe(config)
        return replace(spec, max_positions=spec.max_positions - unused, segments=False)


class DistilBert(Bert):
    MODEL_CLASS = "DistilBertForMaskedLM"
    _LAYER = "distilbert.transformer.layer.{layer}."
    PATHS: ClassVar = {
        "embedding": "distilbert.embeddings.word_embeddings",
        "positions": "distilbert.embeddings.position_embeddings",
        "input_norm": "distilbert.embeddings.LayerNorm",
        **attention_paths("self", _LAYER + "attention", "q_lin k_lin v_lin out_lin"),
        "self_norm": _LAYER + "sa_layer_norm",
        "feed_forward.expand": _LAYER + "ffn.lin1",
        "feed_forward.activation": _LAYER + "ffn.activation",
        "feed_forward.contract": _LAYER + "ffn.lin2",
        "feed_forward_norm": _LAYER + "output_layer_norm",
        "linear.transform": "vocab_transform",
        "linear.norm": "vocab_layer_norm",
        "linear": "vocab_projector",
    }
    OPTIONAL_HEAD = ("vocab_",)

    @staticmethod
    def describe(config: dict[str, Any]) -> ModelSpec:
        ours = {"hidden_size": "dim", "intermediate_size": "hidden_dim", "hidden_act": "activation"}
        ours |= {"num_hidden_layers": "n_layers", "num_attention_heads": "n_heads"}
        return Bert.describe(
            config | {berts: config[own] for berts, own in ours.items()} | {"type_vocab_size": 0}
        )
