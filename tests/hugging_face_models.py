"""Tiny random models of every family."""

import json
from string import ascii_lowercase

import torch
import transformers
from tokenizers.pre_tokenizers import ByteLevel

from transformer_viz.backends.export import export_marian

DECODERS = ("gpt2", "llama", "mistral", "qwen2")
ENCODERS = ("bert", "roberta", "distilbert")
MERGES = [pair for word in ("Ġcat", "Ġdog", "Ġthe") for pair in ((word[:n], word[n]) for n in (1, 2, 3))]
SIZES = {
    "hidden_size": 16,
    "intermediate_size": 32,
    "num_hidden_layers": 2,
    "num_attention_heads": 2,
    "max_position_embeddings": 128,
}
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


def byte_vocabulary(*special):
    pieces = [*special, *sorted(ByteLevel.alphabet()), *(a + b for a, b in MERGES)]
    return {"vocab": {piece: id_ for id_, piece in enumerate(pieces)}, "merges": MERGES}


def decoder_parts(family):
    tokenizer = transformers.GPT2Tokenizer(**byte_vocabulary("<|endoftext|>"))
    ids = {"vocab_size": len(tokenizer), "bos_token_id": 0, "eos_token_id": 0}
    if family == "gpt2":
        return tokenizer, transformers.GPT2Config(n_embd=16, n_layer=2, n_head=2, n_positions=128, **ids)
    shared_keys = {"num_attention_heads": 4, "num_key_value_heads": 2, "head_dim": 6}
    return tokenizer, transformers.AutoConfig.for_model(family, **SIZES | shared_keys | ids)


def encoder_parts(family):
    if family == "roberta":
        special = ("<s>", "<pad>", "</s>", "<unk>", "<mask>")
        mask = transformers.AddedToken("<mask>", lstrip=True, special=True)
        tokenizer = transformers.RobertaTokenizer(**byte_vocabulary(*special), mask_token=mask)
        return tokenizer, transformers.RobertaConfig(vocab_size=len(tokenizer), type_vocab_size=1, **SIZES)
    pieces = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "the", "cat", "dog", "saw", *".,?'"]
    pieces += [*ascii_lowercase, *(f"##{letter}" for letter in ascii_lowercase)]
    tokenizer = transformers.BertTokenizer(vocab={piece: id_ for id_, piece in enumerate(pieces)})
    if family == "bert":
        return tokenizer, transformers.BertConfig(vocab_size=len(pieces), **SIZES)
    return tokenizer, transformers.DistilBertConfig(
        vocab_size=len(pieces), dim=16, n_layers=2, n_heads=2, hidden_dim=32
    )


def save_single_stack(folder, family, head=True):
    """Gives the name to load it by."""
    if family in DECODERS:
        return f"hf:{save(folder, *decoder_parts(family), transformers.AutoModelForCausalLM)}"
    auto = transformers.AutoModelForMaskedLM if head else transformers.AutoModel
    return f"hf:{save(folder, *encoder_parts(family), auto)}"


def save(folder, tokenizer, config, auto=transformers.AutoModelForSeq2SeqLM, **options):
    torch.manual_seed(0)
    model = auto.from_config(config)
    with torch.no_grad():  # large weights, so that outputs depend on everything
        biases = [buffer for name, buffer in model.named_buffers() if "bias" in name]
        for weight in [*(p for p in model.parameters() if p.requires_grad), *biases]:
            weight += torch.randn_like(weight) * 0.4
    if config.model_type == "bart":
        model.generation_config.forced_bos_token_id = tokenizer.bos_token_id
    model.save_pretrained(folder, **options)
    tokenizer.save_pretrained(folder)
    return folder
