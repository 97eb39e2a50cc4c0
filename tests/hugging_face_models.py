"""Tiny random models of every family."""

import json
from string import ascii_lowercase

import torch
import transformers
from tokenizers.pre_tokenizers import ByteLevel

from transformer_viz.backends.export import export_marian

DECODERS = ("gpt2", "gpt_neox", "llama", "mistral", "qwen2", "qwen3", "gemma3_text")
ENCODERS = ("bert", "roberta", "xlm-roberta", "distilbert")
LABELS = ("negative", "neutral", "positive")
CHAT_TEMPLATE = (
    "{% for message in messages %}<|turn|>{{ message.role }}\n{{ message.content }}<|done|>\n{% endfor %}"
    "{% if add_generation_prompt %}<|turn|>assistant\n{% endif %}"
)
OWN_SETTINGS = {  # each unlike what the family shares with Llama
    "gpt_neox": {"num_attention_heads": 2, "rotary_pct": 0.5},
    "gemma3_text": {"layer_types": ["sliding_attention", "full_attention"], "query_pre_attn_scalar": 9},
}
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


def nllb_parts(**options):
    pieces = ["<s>", "<pad>", "</s>", "<unk>", *"▁abcdefghijklmnopqrstuvwxyz", "▁c", "at", "▁cat", "<mask>"]
    tokenizer = transformers.NllbTokenizer(
        vocab={piece: id_ for id_, piece in enumerate(pieces)},
        merges=[("▁", "c"), ("a", "t"), ("▁c", "at")],
        extra_special_tokens=["deu_Latn", "eng_Latn", "yor_Latn", "zho_Hans"],
        **options,
    )
    return tokenizer, transformers.M2M100Config(vocab_size=len(tokenizer), **BART_SHAPE)


def m2m100_parts(checkpoint, scratch):
    export_marian(checkpoint, scratch)
    learned = [piece for piece in json.loads((scratch / "vocab.json").read_text()) if piece[0] != "<"]
    pieces = ["<s>", "<pad>", "</s>", "<unk>", *learned]
    (scratch / "vocab.json").write_text(json.dumps({piece: id_ for id_, piece in enumerate(pieces)}))
    tokenizer = transformers.M2M100Tokenizer(str(scratch / "vocab.json"), str(scratch / "source.spm"))
    return tokenizer, transformers.M2M100Config(vocab_size=len(pieces) + 100, **BART_SHAPE)


def byte_vocabulary(*special):
    pieces = [*special, *sorted(ByteLevel.alphabet()), *(a + b for a, b in MERGES)]
    return {"vocab": {piece: id_ for id_, piece in enumerate(pieces)}, "merges": MERGES}


def decoder_parts(family, **changes):
    tokenizer = transformers.GPT2Tokenizer(**byte_vocabulary("<|endoftext|>"))
    ids = {"vocab_size": len(tokenizer), "bos_token_id": 0, "eos_token_id": 0}
    if family == "gpt2":
        return tokenizer, transformers.GPT2Config(
            n_embd=16, n_layer=2, n_head=2, n_positions=128, **ids | changes
        )
    shared_keys = {"num_attention_heads": 4, "num_key_value_heads": 2, "head_dim": 6}
    own = (shared_keys if family != "gpt_neox" else {}) | OWN_SETTINGS.get(family, {})
    return tokenizer, transformers.AutoConfig.for_model(family, **SIZES | own | ids | changes)


def chat_parts(template=CHAT_TEMPLATE):
    """A Llama whose turns end with a token that is not its tokenizer's end of text."""
    tokenizer, config = decoder_parts("llama")
    tokenizer.add_tokens(["<|turn|>", "<|done|>"], special_tokens=True)
    tokenizer.chat_template = template
    config.vocab_size, config.eos_token_id = len(tokenizer), [0, len(tokenizer) - 1]
    return tokenizer, config


def classifier_parts(family="bert", labels=LABELS, **changes):
    return encoder_parts(family, id2label=dict(enumerate(labels)), **changes)


def encoder_parts(family, **changes):
    if family == "xlm-roberta":
        special = ["<s>", "<pad>", "</s>", "<unk>"]
        pieces = [*special, "▁the", "▁cat", "▁dog", "▁saw", *"▁.", *ascii_lowercase, "<mask>"]
        tokenizer = transformers.XLMRobertaTokenizer(vocab=[(piece, -1.0) for piece in pieces])
        settings = {"vocab_size": len(tokenizer), "type_vocab_size": 1}
        return tokenizer, transformers.XLMRobertaConfig(**SIZES | settings | changes)
    if family == "roberta":
        special = ("<s>", "<pad>", "</s>", "<unk>", "<mask>")
        mask = transformers.AddedToken("<mask>", lstrip=True, special=True)
        tokenizer = transformers.RobertaTokenizer(**byte_vocabulary(*special), mask_token=mask)
        return tokenizer, transformers.RobertaConfig(
            vocab_size=len(tokenizer), **{"type_vocab_size": 1} | SIZES | changes
        )
    pieces = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "the", "cat", "dog", "saw", *".,?'"]
    pieces += [*ascii_lowercase, *(f"##{letter}" for letter in ascii_lowercase)]
    tokenizer = transformers.BertTokenizer(vocab={piece: id_ for id_, piece in enumerate(pieces)})
    if family == "bert":
        return tokenizer, transformers.BertConfig(vocab_size=len(pieces), **SIZES | changes)
    return tokenizer, transformers.DistilBertConfig(
        vocab_size=len(pieces), dim=16, n_layers=2, n_heads=2, hidden_dim=32, **changes
    )


def save_single_stack(folder, family, head=True):
    """Gives the name to load it by. Beside the families there are "chat" and "classifier"."""
    if family == "chat":
        return f"hf:{save(folder, *chat_parts(), transformers.AutoModelForCausalLM)}"
    if family == "classifier":
        return f"hf:{save(folder, *classifier_parts(), transformers.AutoModelForSequenceClassification)}"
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
    if config.model_type == "m2m_100":
        german = "deu_Latn" if isinstance(tokenizer, transformers.NllbTokenizer) else "__de__"
        model.generation_config.forced_bos_token_id = tokenizer.convert_tokens_to_ids(german)
    model.save_pretrained(folder, **options)
    tokenizer.save_pretrained(folder)
    return folder
