"""BERT and its kin: the paper's encoder with learned positions, under a head for masked words or labels."""

import math
from collections import Counter
from dataclasses import replace
from typing import Any, ClassVar

import torch
from torch import Tensor, nn

from transformer_viz.backends.huggingface.backend import HuggingFaceBackend
from transformer_viz.backends.huggingface.vocabulary import HuggingFaceVocabulary
from transformer_viz.backends.protocol import attention_paths
from transformer_viz.core.errors import InputError
from transformer_viz.core.language import marked, tr
from transformer_viz.core.limits import MAX_LABELS
from transformer_viz.core.spec import ModelSpec, Stack

_CLASSIFYING = "SequenceClassification"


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
    """Either head is a hidden layer and then a linear map. That for words has a norm between them."""

    MODEL_CLASS = "BertForMaskedLM"
    PATHS = _paths("bert")
    WORD_HEAD: ClassVar = {
        "linear.transform": "cls.predictions.transform.dense",
        "linear.activation": "cls.predictions.transform.transform_act_fn",
        "linear.norm": "cls.predictions.transform.LayerNorm",
        "linear": "cls.predictions.decoder",
    }
    LABEL_HEAD: ClassVar = {"linear.transform": "bert.pooler.dense", "linear": "classifier"}
    OPTIONAL_HEAD = ("cls.",)

    @classmethod
    def model_class(cls, spec: ModelSpec) -> str:
        return cls.MODEL_CLASS.replace("MaskedLM", _CLASSIFYING) if spec.labels else cls.MODEL_CLASS

    @staticmethod
    def describe(config: dict[str, Any]) -> ModelSpec:
        if config.get("is_decoder") or config.get("position_embedding_type", "absolute") != "absolute":
            raise InputError(tr("only an encoder with absolute positions is supported in this family."))
        heads, d_model = config["num_attention_heads"], config["hidden_size"]
        spec = ModelSpec(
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
        classifies = any(name.endswith(_CLASSIFYING) for name in config.get("architectures") or ())
        return _as_classifier(spec, config) if classifies else spec

    def __init__(self, network: Any, spec: ModelSpec, vocabulary: HuggingFaceVocabulary) -> None:
        super().__init__(network, spec, vocabulary)
        if spec.labels:  # the activations that config.json has no say in
            self.parts["encoder.linear.activation"] = nn.ReLU() if spec.family == "distilbert" else nn.Tanh()
        self.parts.setdefault("encoder.linear.activation", nn.GELU())

    def paths(self) -> dict[str, str]:
        return self.PATHS | (self.LABEL_HEAD if self.spec.labels else self.WORD_HEAD)

    def embed(self, stack: Stack, ids: Tensor) -> Tensor:
        """A token's vector, plus one for its sentence."""
        if (segments := self.parts.get("encoder.embedding.segments")) is None:  # DistilBERT has none
            return super().embed(stack, ids)
        sentence = self.vocabulary.segments(ids) if self.spec.segments else torch.zeros_like(ids)
        return super().embed(stack, ids) + segments(sentence)

    def logits(self, states: Tensor) -> Tensor:
        parts = self.parts
        hidden = parts["encoder.linear.activation"](parts["encoder.linear.transform"](states))
        return parts["encoder.linear"](hidden if self.spec.labels else parts["encoder.linear.norm"](hidden))


class Roberta(Bert):
    MODEL_CLASS = "RobertaForMaskedLM"
    PATHS = _paths("roberta")
    WORD_HEAD: ClassVar = {
        "linear.transform": "lm_head.dense",
        "linear.norm": "lm_head.layer_norm",
        "linear": "lm_head.decoder",
    }
    LABEL_HEAD: ClassVar = {"linear.transform": "classifier.dense", "linear": "classifier.out_proj"}
    OPTIONAL_HEAD = ("lm_head.",)

    @staticmethod
    def describe(config: dict[str, Any]) -> ModelSpec:
        unused = config.get("pad_token_id", 1) + 1  # its positions count from after <pad>'s id
        spec = Bert.describe(config)
        return replace(spec, max_positions=spec.max_positions - unused)

    def positions(self, stack: Stack, ids: Tensor, start: int) -> Tensor:
        """A <pad> has a row of its own and is not counted, even where it was typed."""
        table = self.parts["encoder.positions"]
        counted = ids != table.padding_idx
        return table(counted.cumsum(1) * counted + table.padding_idx)


class XlmRoberta(Roberta):
    MODEL_CLASS = "XLMRobertaForMaskedLM"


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
    }
    WORD_HEAD: ClassVar = {
        "linear.transform": "vocab_transform",
        "linear.activation": "activation",
        "linear.norm": "vocab_layer_norm",
        "linear": "vocab_projector",
    }
    LABEL_HEAD: ClassVar = {"linear.transform": "pre_classifier", "linear": "classifier"}
    OPTIONAL_HEAD = ("vocab_",)

    @staticmethod
    def describe(config: dict[str, Any]) -> ModelSpec:
        ours = {"hidden_size": "dim", "intermediate_size": "hidden_dim", "hidden_act": "activation"}
        ours |= {"num_hidden_layers": "n_layers", "num_attention_heads": "n_heads"}
        return Bert.describe(
            config | {berts: config[own] for berts, own in ours.items()} | {"type_vocab_size": 0}
        )


def _as_classifier(spec: ModelSpec, config: dict[str, Any]) -> ModelSpec:
    names = config.get("id2label") or {}
    if (count := len(names) or config.get("num_labels", 2)) > MAX_LABELS:
        raise InputError(tr("it has more than {limit:,} labels.", limit=MAX_LABELS))
    if count < 2 or config.get("problem_type") in ("regression", "multi_label_classification"):
        summary = marked(
            "A model of BERT's kind whose head gives separate scores, not a choice of one label. "
            "Only its encoder is opened."
        )
        return replace(spec, summary=summary)
    labels = [str(names.get(str(index), "")).strip() or f"LABEL_{index}" for index in range(count)]
    uses = Counter(labels)
    activation = r"\max(0,\ " if spec.family == "distilbert" else r"\tanh("
    return replace(
        spec,
        summary=marked(
            "A classifier of BERT's kind from Hugging Face: an encoder that gives a text a label."
        ),
        labels=tuple(f"{label} ({at})" if uses[label] > 1 else label for at, label in enumerate(labels)),
        logits_equation=rf"\mathrm{{logits}} = {activation}x_0 W + b) \, C + c",
    )
