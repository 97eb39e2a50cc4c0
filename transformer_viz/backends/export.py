"""One of our checkpoints as a Marian folder, for transformers and CTranslate2."""

import json
from pathlib import Path
from typing import Any

import safetensors.torch
import torch
from torch import Tensor

from transformer_viz.core.errors import InputError
from transformer_viz.core.files import write_together
from transformer_viz.core.limits import MAX_TOKENS
from transformer_viz.core.settings import ModelConfig
from transformer_viz.store.checkpoint import CARD_FILE, Checkpoint

_MARIAN_NAMES = {
    "self_attention.query": "self_attn.q_proj",
    "self_attention.key": "self_attn.k_proj",
    "self_attention.value": "self_attn.v_proj",
    "self_attention.output": "self_attn.out_proj",
    "self_residual.norm": "self_attn_layer_norm",
    "cross_attention.query": "encoder_attn.q_proj",
    "cross_attention.key": "encoder_attn.k_proj",
    "cross_attention.value": "encoder_attn.v_proj",
    "cross_attention.output": "encoder_attn.out_proj",
    "cross_residual.norm": "encoder_attn_layer_norm",
    "feed_forward.expand": "fc1",
    "feed_forward.contract": "fc2",
    "feed_forward_residual.norm": "final_layer_norm",
}


def export_marian(folder: Path, out: Path) -> None:
    """Write the checkpoint in `folder` to `out`, with its model card, which carries the weights' terms."""
    checkpoint = Checkpoint.open(folder)
    config, tokenizer = checkpoint.model.config, checkpoint.tokenizer
    _check_expressible(config)
    token_ids = {
        "pad_token_id": tokenizer.pad_id,
        "decoder_start_token_id": tokenizer.pad_id,
        "eos_token_id": tokenizer.eos_id,
    }
    max_length = min(MAX_TOKENS, config.max_positions)
    pieces = [*tokenizer.tokens(range(tokenizer.pad_id)), "<pad>"]
    settings = {
        "config.json": _marian_config(config) | token_ids,
        "generation_config.json": token_ids | {"max_length": max_length, "suppress_tokens": [config.pad_id]},
        "vocab.json": {piece: id_ for id_, piece in enumerate(pieces)},
        "tokenizer_config.json": {
            "tokenizer_class": "MarianTokenizer",
            "source_lang": checkpoint.about.source_language or None,
            "target_lang": checkpoint.about.target_language or None,
            "model_max_length": max_length,
            "clean_up_tokenization_spaces": False,
            "split_special_tokens": True,  # a typed "</s>" is text, as it is for us
        },
    }
    files = {name: (json.dumps(content, indent=2) + "\n").encode() for name, content in settings.items()}
    files["source.spm"], files["target.spm"] = tokenizer.proto, tokenizer.target_proto
    files["model.safetensors"] = safetensors.torch.save(_marian_weights(checkpoint), {"format": "pt"})
    if (folder / CARD_FILE).is_file():
        files[CARD_FILE] = (folder / CARD_FILE).read_bytes()
    out.mkdir(parents=True, exist_ok=True)
    write_together({out / name: content for name, content in files.items()})


def _check_expressible(config: ModelConfig) -> None:
    width = config.d_model / config.heads
    needed = {
        "score_scale": "sqrt_d_k",
        "positions": "sinusoidal",
        "norm": "post",
        "d_k": width,
        "d_v": width,
        "batch_norm": False,
        "recurrent": False,
    }
    if others := [
        f"{name}={getattr(config, name)}" for name in needed if getattr(config, name) != needed[name]
    ]:
        raise InputError(
            f"Marian cannot express {', '.join(others)}. It always has √d_k scaling, sinusoidal positions, "
            "self-attention, post-norm LayerNorm and d_k = d_v = d_model / heads."
        )


def _marian_config(config: ModelConfig) -> dict[str, Any]:
    return {
        "model_type": "marian",
        "architectures": ["MarianMTModel"],
        "vocab_size": config.vocab_size,
        "d_model": config.d_model,
        "encoder_layers": config.encoder_layers,
        "decoder_layers": config.decoder_layers,
        "encoder_attention_heads": config.heads,
        "decoder_attention_heads": config.heads,
        "encoder_ffn_dim": config.d_ff,
        "decoder_ffn_dim": config.d_ff,
        "activation_function": "relu",
        "dropout": config.dropout,
        "scale_embedding": config.scale_embeddings,
        "max_position_embeddings": config.max_positions,
        "forced_eos_token_id": None,
    }


def _marian_weights(checkpoint: Checkpoint) -> dict[str, Tensor]:
    """Marian puts all sines before all cosines. Reordering the d_model axis to match changes no output."""
    config, weights = checkpoint.model.config, checkpoint.model.state_dict()
    order = torch.cat([torch.arange(0, config.d_model, 2), torch.arange(1, config.d_model, 2)])
    marian = {
        "model.shared.weight": weights.pop("embeddings.tokens.weight")[:, order],
        "final_logits_bias": torch.zeros(1, config.vocab_size),
    }
    for name, tensor in weights.items():
        stack, layer, block, module, part = name.split(".")
        if module in ("output", "contract", "norm"):  # these write to the residual stream
            tensor = tensor[order]
        elif part == "weight":  # and the others read it
            tensor = tensor[:, order]
        marian[f"model.{stack}.layers.{layer}.{_MARIAN_NAMES[f'{block}.{module}']}.{part}"] = tensor
    return {name: tensor.contiguous() for name, tensor in marian.items()}
