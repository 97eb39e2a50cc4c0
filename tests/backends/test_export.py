import errno
import os

import ctranslate2
import pytest
import torch
from transformers import AutoModelForSeq2SeqLM, AutoTokenizer

import transformer_viz as tv
from transformer_viz.cli import main

SENTENCES = ["the cat saw a dog.", "it’s “big”, Größe?", "注意 🙂", "a </s> <pad>"]


def export(model, out, *options):
    return main(["export", "--model", str(model), "--out", str(out), *options])


@pytest.fixture(scope="module", params=["tiny", "unscaled embeddings", "en-de"])
def exported(request, copier, make_copier, tmp_path_factory):
    """Our model, and its Marian folder."""
    folders = {"tiny": copier.info.folder, "en-de": "en-de"}
    name = folders.get(request.param) or make_copier(scale_embeddings=False)
    out = tmp_path_factory.mktemp("marian")
    assert export(name, out) == 0
    return tv.load(name), out


def test_transformers_gives_our_ids_and_greedy_translations(exported):
    ours, folder = exported
    tokenizer, model = AutoTokenizer.from_pretrained(folder), AutoModelForSeq2SeqLM.from_pretrained(folder)
    for text, expected in zip(SENTENCES, ours.translate_many(SENTENCES, beam=1), strict=True):
        inputs = tokenizer(text, return_tensors="pt")
        assert inputs.input_ids[0].tolist() == ours.source_ids(text)
        ids = model.generate(**inputs, max_length=len(expected.ids) + 1)[0]
        assert ids[1:].tolist() == expected.ids
        assert tokenizer.decode(ids, skip_special_tokens=True).split() == expected.text.split()
    assert tokenizer.decode(ours.source_ids("注意 🙂 ."), skip_special_tokens=True) == "注意 🙂 ."


def test_ctranslate2_gives_our_greedy_translations(exported, tmp_path):
    ours, folder = exported
    converted = ctranslate2.converters.TransformersConverter(str(folder)).convert(str(tmp_path / "ct2"))
    translator = ctranslate2.Translator(converted, intra_threads=1)
    translations = ours.translate_many(SENTENCES, beam=1)
    assert len({tuple(translation.ids) for translation in translations}) > 1
    for text, expected in zip(SENTENCES, translations, strict=True):
        (result,) = translator.translate_batch(
            [ours.vocabulary.tokens(ours.source_ids(text))],
            beam_size=1,
            min_decoding_length=0,
            max_decoding_length=len(expected.ids),
            return_end_token=True,
        )
        assert result.hypotheses[0] == expected.tokens


def test_the_export_opens_again_as_the_same_model(exported):
    ours, folder = exported
    again, edits = tv.load(f"hf:{folder}"), [tv.AblateHead("cross", 1, 0), tv.ScaleScores(1.5)]
    expected, trace = (model.trace(SENTENCES[0], "der Hund 注", edits=edits) for model in (ours, again))
    assert (trace.source_tokens, trace.target_tokens) == (expected.source_tokens, expected.target_tokens)
    assert (trace.source_language, trace.target_language) == ("en", "de")
    assert again.info.parameters == ours.info.parameters
    assert again.vocabulary.unseen_characters("a 注") == "注"
    torch.testing.assert_close(trace.log_probs, expected.log_probs, atol=1e-3, rtol=1e-3)
    assert list(trace.sites) == list(expected.sites)
    for site, value in expected.sites.items():  # sorted, because the export reorders the d_model axis
        close = torch.allclose(trace.sites[site].sort().values, value.sort().values, atol=2e-3, rtol=1e-3)
        assert close, site


@pytest.mark.parametrize(
    "setting",
    [
        {"score_scale": "none"},
        {"positions": "learned"},
        {"positions": "none"},
        {"norm": "pre"},
        {"d_k": 4},
        {"d_v": 4},
    ],
)
def test_what_marian_cannot_express_is_refused_by_name(make_checkpoint, setting, tmp_path, capsys):
    assert export(make_checkpoint(**setting), tmp_path / "out") == 1
    ((name, value),) = setting.items()
    assert f"cannot express {name}={value}." in capsys.readouterr().err
    assert not (tmp_path / "out").exists()


def test_nothing_is_overwritten_unasked(tiny_folder, tmp_path, capsys):
    (tmp_path / "config.json").write_text("mine")
    assert export(tiny_folder, tmp_path) == 1
    assert "--overwrite" in capsys.readouterr().err
    assert export(tiny_folder, tmp_path / "config.json", "--overwrite") == 1
    assert (tmp_path / "config.json").read_text() == "mine"
    assert export(tiny_folder, tmp_path, "--overwrite") == 0
    assert "marian" in (tmp_path / "config.json").read_text()


@pytest.mark.parametrize("fault", ["a full disk", "a folder in the way"])
def test_a_failed_export_leaves_the_old_one_whole(tiny_folder, make_checkpoint, tmp_path, monkeypatch, fault):
    def files():
        return {path.name: path.is_file() and path.read_bytes() for path in tmp_path.iterdir()}

    def room_for_small_files(_):
        if (tmp_path / ".model.safetensors.partial").exists():
            raise OSError(errno.ENOSPC, "No space left on device")

    other = make_checkpoint(d_ff=8)
    (other / "README.md").write_text("Terms")
    assert export(tiny_folder, tmp_path) == 0
    if fault == "a full disk":
        monkeypatch.setattr(os, "fsync", room_for_small_files)
    else:
        (tmp_path / "README.md").mkdir()
    before = files()
    assert export(other, tmp_path, "--overwrite") == 1
    assert files() == before


def test_a_checkpoint_is_never_overwritten(make_checkpoint):
    folder = make_checkpoint()
    assert export(folder, folder, "--overwrite") == 1
    assert tv.load(folder).info.family == "transformer-viz"


def test_the_model_card_goes_with_the_weights(make_checkpoint, tmp_path):
    folder = make_checkpoint()
    (folder / "README.md").write_text("Terms")
    assert export(folder, tmp_path) == 0
    assert (tmp_path / "README.md").read_text() == "Terms"
