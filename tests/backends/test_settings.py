"""Settings that change a model's numbers: each is followed as transformers follows it, or refused by name."""

import json
from types import SimpleNamespace

import psutil
import pytest
import safetensors.torch
import torch
import transformers
from transformers import AutoModelForCausalLM, AutoModelForMaskedLM, AutoModelForSequenceClassification

import transformer_viz as tv
from tests.backends.test_huggingface import assert_same_logits, change
from tests.backends.test_single_stacks import TEXT, assert_equals_transformers
from tests.hugging_face_models import decoder_parts, encoder_parts, nllb_parts, save, t5_parts
from transformer_viz.backends.huggingface.families import read_config
from transformer_viz.generate.engine import EngineTranslator
from transformer_viz.generate.search import Search


def opened(folder, parts, auto):
    return tv.load(f"hf:{save(folder, *parts, auto)}")


def test_every_end_token_of_the_generation_settings_ends_an_output(tmp_path):
    endless = opened(tmp_path, decoder_parts("llama"), AutoModelForCausalLM)
    searches = (Search(beam=1), Search(temperature=1.0))
    written = [endless.predict(TEXT, search).ids for search in searches]
    ends = [ids[2] for ids in written]
    change(tmp_path / "generation_config.json", eos_token_id=[0, *ends])
    model = tv.load(f"hf:{tmp_path}")
    assert_equals_transformers(model, TEXT)
    for search, ids in zip(searches, written, strict=True):
        output, last = model.predict(TEXT, search), next(at for at, id_ in enumerate(ids) if id_ in ends)
        assert (output.ids, output.complete) == (ids[: last + 1], True)


def test_the_tokenizers_end_token_ends_nothing_where_the_settings_name_another(tmp_path):
    model = opened(tmp_path, decoder_parts("gpt2", eos_token_id=7), AutoModelForCausalLM)
    assert len(model.predict(TEXT, Search(beam=1, prefix=(0, 5, 7), new_tokens=6)).ids) == 3


@pytest.mark.parametrize(
    ("family", "settings", "cause"),
    [
        ("llama", {"is_causal": False}, "is_causal"),
        ("gemma3_text", {"use_bidirectional_attention": True}, "use_bidirectional_attention"),
        ("gemma3_text", {"final_logit_softcapping": 30.0}, "final_logit_softcapping"),
        ("qwen3", {"model_type": "llama"}, r"does not use, such as model\.layers\.0\.self_attn\.k_norm"),
    ],
)
def test_a_decoder_that_would_compute_otherwise_is_refused(tmp_path, family, settings, cause):
    save(tmp_path, *decoder_parts(family), AutoModelForCausalLM)
    change(tmp_path / "config.json", **settings)
    with pytest.raises(tv.InputError, match=cause):
        tv.load(f"hf:{tmp_path}")


def test_a_decoder_trained_to_classify_does_not_pass_for_a_writer(tmp_path):
    with pytest.raises(tv.InputError, match=r"such as score\.weight"):
        opened(tmp_path, decoder_parts("gpt2"), AutoModelForSequenceClassification)


def test_an_encoder_opens_under_any_head_but_not_with_more_inside(tmp_path):
    model = opened(tmp_path, encoder_parts("bert"), transformers.AutoModelForTokenClassification)
    assert model.trace(TEXT).logits is None
    weights = safetensors.torch.load_file(tmp_path / "model.safetensors")
    adapted = {name: weight.clone() for name, weight in weights.items()}
    adapted["bert.encoder.layer.0.adapter.weight"] = torch.ones(1)
    del weights
    safetensors.torch.save_file(adapted, tmp_path / "model.safetensors")
    with pytest.raises(tv.InputError, match="adapter"):
        tv.load(f"hf:{tmp_path}")


@pytest.mark.parametrize(
    ("network", "tokenizer", "segments"),
    [("bert", "bert", True), ("bert", "roberta", False), ("roberta", "bert", True)],
)
def test_segment_ids_are_the_tokenizers(tmp_path, network, tokenizer, segments):
    tokenizer, _ = encoder_parts(tokenizer)
    _, config = encoder_parts(network, type_vocab_size=2)
    config.vocab_size, config.pad_token_id = len(tokenizer), tokenizer.pad_token_id
    model = opened(tmp_path, (tokenizer, config), AutoModelForMaskedLM)
    assert model.info.segments == segments
    assert_equals_transformers(model, "the [MASK] saw", f"the dog {tokenizer.sep_token} a cat")
    assert_equals_transformers(model, f"the {tokenizer.pad_token} [MASK] saw")


@pytest.mark.parametrize("family", ["bert", "roberta"])
def test_only_berts_word_head_follows_hidden_act(tmp_path, family):
    model = opened(tmp_path, encoder_parts(family, hidden_act="relu"), AutoModelForMaskedLM)
    assert_equals_transformers(model, "the [MASK] saw")


def test_gpt_neox_in_series_and_without_biases(tmp_path):
    parts = decoder_parts("gpt_neox", use_parallel_residual=False, attention_bias=False)
    assert_equals_transformers(opened(tmp_path, parts, AutoModelForCausalLM), TEXT)


@pytest.mark.parametrize(
    "settings",
    [
        {"is_gated_act": True, "dense_act_fn": "silu"},
        {"feed_forward_proj": "gated-gelu", "is_gated_act": False, "dense_act_fn": "relu"},
        None,
    ],
)
def test_t5s_feed_forward_settings_and_nllb_hold_in_both_engines(tmp_path, settings):
    model = tv.load(f"hf:{save(tmp_path, *(t5_parts(**settings) if settings else nllb_parts()))}")
    trace = model.trace(TEXT, beam=1)
    network = transformers.AutoModelForSeq2SeqLM.from_pretrained(tmp_path).requires_grad_(False)
    expected = network(torch.tensor([trace.source_ids]), labels=torch.tensor([trace.target_ids])).logits[0]
    assert_same_logits(trace.logits, expected, model.vocabulary.pad_id)
    pytest.importorskip("ctranslate2")
    assert EngineTranslator(model, "float32").translate(TEXT, beam=1).ids == trace.target_ids


def test_an_added_pad_token_needs_no_row(tmp_path):
    tokenizer, config = decoder_parts("gpt2")
    tokenizer.add_special_tokens({"pad_token": "[PAD]", "sep_token": "[SEP]"})
    model = opened(tmp_path, (tokenizer, config), AutoModelForCausalLM)
    alone = [model.score([text], ["a"])[0] for text in (TEXT, "a")]
    assert model.score([TEXT, "a"], ["a", "a"]) == pytest.approx(alone, abs=1e-4)
    assert_equals_transformers(model, TEXT)
    with pytest.raises(tv.InputError, match=r"knows \[PAD\], but the model has no vector"):
        model.generate("the [PAD]")


@pytest.mark.parametrize(
    "sizes",  # of Qwen2.5-1.5B and Qwen3-1.7B
    [("qwen2", 1536, 8960, 12, 2), ("qwen3", 2048, 6144, 16, 8)],
)
def test_qwens_of_under_two_billion_parameters_pass_where_memory_allows(tmp_path, monkeypatch, sizes):
    names = ("model_type", "hidden_size", "intermediate_size", "num_attention_heads", "num_key_value_heads")
    shared = {"num_hidden_layers": 28, "vocab_size": 151_936, "max_position_embeddings": 32_768}
    (tmp_path / "config.json").write_text(json.dumps(dict(zip(names, sizes, strict=True)) | shared))
    memory = SimpleNamespace(total=16e9, available=4e9)
    monkeypatch.setattr(psutil, "virtual_memory", lambda: memory)
    assert read_config(tmp_path, "Qwen")[1].d_k == 128
    with pytest.raises(tv.InputError, match=r"GB of memory, and 4\.0 GB"):
        tv.load(f"hf:{tmp_path}")
    memory.total = 6e9
    with pytest.raises(tv.InputError, match=r"GB of memory, and 6\.0 GB"):  # before any download
        read_config(tmp_path, "Qwen")
