"""A translator's weights in CTranslate2's format, read from the parts that every backend names alike.

CTranslate2's own converter assumes that a Marian model starts from a zero vector and that <pad> is its last
token, and silently translates wrongly otherwise. Here a token is just its id, and nothing is assumed.
"""

import hashlib
from dataclasses import replace
from pathlib import Path
from typing import Any

import ctranslate2
import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from transformer_viz.backends.protocol import Backend, Vocabulary
from transformer_viz.core.files import cache_folder
from transformer_viz.core.spec import Stack
from transformer_viz.data.cache import built_once

_FORMAT = 1  # raise it when the same weights would now convert differently
_NEVER = -1e9  # a logit with no chance
_ACTIVATIONS = {"relu": "RELU", "swish": "SWISH", "silu": "SWISH", "gelu": "GELU"}
_ACTIVATIONS |= dict.fromkeys(("gelu_new", "gelu_pytorch_tanh"), "GELUTanh")


def obstacle(backend: Backend) -> str:
    """What this model has and CTranslate2 lacks, or ""."""
    spec = backend.spec
    if "encoder.0.self.query" not in backend.parts:
        return "no self-attention"
    if hasattr(backend.parts["encoder.0.self_norm"], "running_mean"):
        return "BatchNorm"
    if spec.activation not in _ACTIVATIONS:
        return f"the activation {spec.activation}"
    return "heads whose d_k and d_v differ" if spec.d_k != spec.d_v else ""


def converted(backend: Backend, vocabulary: Vocabulary, quantization: str) -> Path:
    """Its folder in the cache, named by all that went into it."""
    marks = vocabulary.start_id, vocabulary.eos_id, vocabulary.pad_id
    settings = _FORMAT, ctranslate2.__version__, quantization, marks, replace(backend.spec, folder=None)
    digest = hashlib.sha256(repr((*settings, backend.network.config)).encode())
    for tensor in backend.network.state_dict().values():
        digest.update(tensor.contiguous().numpy().data)

    def build(folder: Path) -> None:
        model = _model(backend, vocabulary)
        model.validate()
        model.optimize(quantization)
        model.save(str(folder))

    return built_once(cache_folder() / "ctranslate2" / digest.hexdigest()[:24], build)


@torch.no_grad()
def _model(backend: Backend, vocabulary: Vocabulary) -> Any:
    spec, specs = backend.spec, ctranslate2.specs
    model = specs.TransformerSpec.from_config(
        (spec.encoder_layers, spec.decoder_layers),
        spec.heads,
        pre_norm=spec.norm == "pre",
        activation=specs.Activation[_ACTIVATIONS[spec.activation]],
        layernorm_embedding=spec.input_norm,
        relative_attention_bias=spec.positions == "relative",
        ffn_glu=spec.gated,
        rms_norm=spec.normaliser == "RMSNorm",
    )
    _set_stack(model.encoder, backend, "encoder")
    _set_stack(model.decoder, backend, "decoder")

    # Whatever a family scales or adds on the way to its logits, the whole is x Wᵀ + b.
    bias = backend.project(torch.zeros(1, spec.d_model))
    weight, unpredicted = (backend.project(torch.eye(spec.d_model)) - bias).T, spec.vocab_size - spec.classes
    model.decoder.projection.weight = _copy(F.pad(weight, (0, 0, 0, unpredicted)))
    model.decoder.projection.bias = _copy(F.pad(bias[0], (0, unpredicted), value=_NEVER))

    tokens, config = list(map(str, range(spec.vocab_size))), model.config
    model.register_source_vocabulary(tokens)
    model.register_target_vocabulary(tokens)
    config.bos_token = config.decoder_start_token = str(vocabulary.start_id)
    config.eos_token, config.unk_token = str(vocabulary.eos_id), str(vocabulary.pad_id)
    norm = backend.parts["encoder.0.self_norm"]
    config.layer_norm_epsilon = norm.variance_epsilon if spec.normaliser == "RMSNorm" else norm.eps
    return model


def _set_stack(theirs: Any, backend: Backend, stack: Stack) -> None:
    spec, parts, positions = backend.spec, backend.parts, backend.position_table(stack)
    embeddings = theirs.embeddings[0] if stack == "encoder" else theirs.embeddings
    embeddings.weight = _copy(parts[f"{stack}.embedding"].weight[: spec.vocab_size] * spec.embedding_scale)
    theirs.scale_embeddings = False
    if positions is None:
        positions = torch.zeros(spec.max_positions, spec.d_model)
    if spec.positions != "relative":
        theirs.position_encodings.encodings = _copy(positions)
    if spec.input_norm:
        _set_norm(theirs.layernorm_embedding, parts[f"{stack}.input_norm"])
    if spec.norm == "pre":
        _set_norm(theirs.layer_norm, parts[f"{stack}.final_norm"])

    for index, layer in enumerate(theirs.layer):
        name = f"{stack}.{index}"
        _set_attention(layer.self_attention, backend, f"{name}.self", ["query key value", "output"])
        if spec.positions == "relative":
            layer.self_attention.relative_attention_bias = _copy(parts[f"{stack}.positions"].weight)
            layer.self_attention.relative_attention_max_distance = np.int32(positions.size(1) // 2)
        if stack == "decoder":
            _set_attention(layer.attention, backend, f"{name}.cross", ["query", "key value", "output"])
        _set_norm(layer.ffn.layer_norm, parts[f"{name}.feed_forward_norm"])
        _set_linear(layer.ffn.linear_0, parts[f"{name}.feed_forward.{'gate' if spec.gated else 'expand'}"])
        if spec.gated:
            _set_linear(layer.ffn.linear_0_noact, parts[f"{name}.feed_forward.expand"])
        _set_linear(layer.ffn.linear_1, parts[f"{name}.feed_forward.contract"])


def _set_attention(theirs: Any, backend: Backend, name: str, groups: list[str]) -> None:
    """The projections of each of `groups` become one matrix."""
    theirs.queries_scale = 1 / backend.spec.score_divisor
    _set_norm(theirs.layer_norm, backend.parts[f"{name}_norm"])
    for linear, group in zip(theirs.linear, groups, strict=True):
        _set_linear(linear, *(backend.parts[f"{name}.{role}"] for role in group.split()))


def _set_linear(theirs: Any, *ours: Any) -> None:
    theirs.weight = _copy(torch.cat([linear.weight for linear in ours]))
    if ours[0].bias is not None:
        theirs.bias = _copy(torch.cat([linear.bias for linear in ours]))


def _set_norm(theirs: Any, ours: Any) -> None:
    theirs.gamma = _copy(ours.weight)
    if hasattr(theirs, "beta"):
        theirs.beta = _copy(ours.bias)


def _copy(tensor: Tensor) -> np.ndarray:
    """CTranslate2 quantises in place."""
    return tensor.detach().numpy().copy()
