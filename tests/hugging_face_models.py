"""Tiny random T5, Marian and BART models."""

import json

import torch
import transformers
from tokenizers.pre_tokenizers import ByteLevel

from transformer_viz.backends.export import export_marian

BART_SHAPE = {
    "d_model": 16,
    "encoder_layers": 3,
    "decoder_layers": 2,
    "encoder_attention_heads": 2,
    "decoder_attention_heads": 2,
    "encoder_ffn_dim": 32,
    "decoder_ffn_dim": 32,
    "max_position_embeddings": 32,
    "forced_eos_token_id": None,
}


def t5_parts(**changes):
    words = ["▁the", "▁cat", "▁dog", "▁saw", "▁German", "▁French", *"▁:abcdefghijklmnopqrstuvwxyz"]
    vocab = [("<pad>", 0.0), ("</s>", 0.0), ("<unk>", 0.0), *((word, -1.0) for word in words)]
    tasks = {"translation_en_to_de": {"prefix": "German: "}, "translation_en_to_fr": {"prefix": "French: "}}
    shape = {"d_model": 16, "d_kv": 4, "d_ff": 32, "num_layers": 3, "num_decoder_layers": 2, "num_heads": 2}
    config = transformers.T5Config(
        vocab_size=len(vocab),
        n_positions=32,
        decoder_start_token_id=0,
        task_specific_params=tasks,
        **shape,
        **changes,
    )
    return transformers.T5Tokenizer(vocab=vocab, extra_ids=0), config


def bart_parts():
    pieces = ["<s>", "<pad>", "</s>", "<unk>", *sorted(ByteLevel.alphabet()), "Ġc", "at", "Ġcat", "<mask>"]
    tokenizer = transformers.BartTokenizer(
        vocab={piece: id_ for id_, piece in enumerate(pieces)}, merges=[("Ġ", "c"), ("a", "t"), ("Ġc", "at")]
    )
    return tokenizer, transformers.BartConfig(vocab_size=len(pieces), scale_embedding=True, **BART_SHAPE)


def marian_parts(checkpoint, scratch, codes=()):
    export_marian(checkpoint, scratch)
    pieces = [*list(json.loads((scratch / "vocab.json").read_text()))[:-1], *codes, "<pad>"]
    (scratch / "vocab.json").write_text(json.dumps({piece: id_ for id_, piece in enumerate(pieces)}))
    pad = len(pieces) - 1
    config = transformers.MarianConfig(
        vocab_size=len(pieces),
        pad_token_id=pad,
        decoder_start_token_id=pad,
        activation_function="swish",
        scale_embedding=True,
        **BART_SHAPE,
    )
    return transformers.AutoTokenizer.from_pretrained(scratch), config


def save(folder, tokenizer, config, **options):
    torch.manual_seed(0)
    model = transformers.AutoModelForSeq2SeqLM.from_config(config)
    with torch.no_grad():  # large weights, so that outputs depend on everything
        for weight in [*(p for p in model.parameters() if p.requires_grad), *model.buffers()]:
            weight += torch.randn_like(weight) * 0.4
    if config.model_type == "bart":
        model.generation_config.forced_bos_token_id = tokenizer.bos_token_id
    model.save_pretrained(folder, **options)
    tokenizer.save_pretrained(folder)
    return folder
