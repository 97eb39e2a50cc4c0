"""CTranslate2 against our own engine, which other tests hold equal to transformers."""

import json
import shutil
import sys

import pytest
import torch

import transformer_viz as tv
from tests.hugging_face_models import bart_parts, marian_parts, save, t5_parts
from transformer_viz.cli import main
from transformer_viz.generate.engine import EngineTranslator
from transformer_viz.store.checkpoint import Checkpoint

SENTENCES = ["the cat saw a dog", "cat", "", "a dog saw the red cat run"]
TWINS = {
    "pre-norm, learned, unscaled": {"norm": "pre", "positions": "learned", "score_scale": "none"},
    "no positions, narrow heads": {"positions": "none", "scale_embeddings": False, "d_k": 4, "d_v": 4},
}


@pytest.fixture
def conversions(tmp_path, monkeypatch):
    monkeypatch.setenv("TRANSFORMER_VIZ_CACHE", str(tmp_path / "cache"))
    return lambda: {path: path.stat().st_mtime_ns for path in tmp_path.glob("cache/ctranslate2/*/model.bin")}


@pytest.fixture(params=["ours", *TWINS, "t5", "gated t5", "marian", "bart"])
def model(request, copier, make_checkpoint, tiny_folder, tmp_path):
    if request.param == "ours":
        return copier
    if request.param in TWINS:
        return tv.load(make_checkpoint(max_positions=32, **TWINS[request.param]))
    parts = {
        "t5": t5_parts,
        "gated t5": lambda: t5_parts(feed_forward_proj="gated-gelu", tie_word_embeddings=False),
        "marian": lambda: marian_parts(tiny_folder, tmp_path / "scratch"),  # its start vector is not zero
        "bart": bart_parts,
    }
    opened = tv.load(f"hf:{save(tmp_path / 'model', *parts[request.param]())}")
    return opened.into("fr") if "t5" in request.param else opened


def test_in_single_precision_it_finds_our_tokens_with_our_scores(model):
    engine = EngineTranslator(model, "float32")
    ours, theirs = (each.translate_many(SENTENCES, beam=1) for each in (model, engine))
    assert [(one.ids, one.text, one.complete) for one in theirs] == [
        (o.ids, o.text, o.complete) for o in ours
    ]
    if not model.vocabulary.opening_ids:  # CTranslate2 takes a forced token as certain
        assert [one.score for one in theirs] == pytest.approx([one.score for one in ours], abs=2e-3)


@pytest.mark.parametrize("alpha", [0, 0.6, 5])
def test_a_beam_is_ranked_by_the_papers_penalty(copier, alpha):
    best = EngineTranslator(copier, "float32").translate("the red cat", length_penalty=alpha)
    found = [best, *best.alternatives]
    totals = copier.score(["the red cat"] * len(found), found)
    scores = [total / ((5 + len(one.ids)) / 6) ** alpha for total, one in zip(totals, found, strict=True)]
    assert len(found) == 4 and [one.score for one in found] == pytest.approx(sorted(scores)[::-1], abs=1e-3)


def test_it_converts_once_and_anew_for_other_weights_or_a_damaged_file(copier, conversions, tmp_path):
    folder = shutil.copytree(copier.info.folder, tmp_path / "run")
    before = copier.score(["cat"], ["cat"])
    text = EngineTranslator(copier).translate("cat").text
    assert copier.score(["cat"], ["cat"]) == before  # quantising left the model's own weights alone
    first = conversions()
    EngineTranslator(tv.load(folder))
    assert conversions() == first and len(first) == 1

    next(iter(first)).write_bytes(b"cut short")
    assert EngineTranslator(tv.load(folder)).translate("cat").text == text

    checkpoint = Checkpoint.open(folder)
    with torch.no_grad():
        checkpoint.model.decoder[0].feed_forward.expand.bias[0] += 1
    checkpoint.save(folder)
    EngineTranslator(tv.load(folder))
    assert len(conversions()) == 2


def test_the_commands_read_text_as_typed_in_int8(capsys, conversions, tmp_path):
    (tmp_path / "en").write_text("THANK YOU. The dog is sleeping.\n...\n\nA man is riding a bike.\n")
    assert main(["translate", "--input", str(tmp_path / "en")]) == 0
    (tmp_path / "de").write_text(expected := capsys.readouterr().out)
    assert not conversions()
    assert main(["translate", "--input", str(tmp_path / "en"), "--engine", "ctranslate2"]) == 0
    assert capsys.readouterr().out.split("\n")[1:3] == expected.split("\n")[1:3] == ["...", ""]
    files = ["--source", str(tmp_path / "en"), "--reference", str(tmp_path / "de")]
    assert main(["evaluate", *files, "--json", "--engine", "ctranslate2"]) == 0
    assert json.loads(capsys.readouterr().out)["chrf"] > 70  # rounding may tip a near tie
    assert len(conversions()) == 1


def test_what_it_cannot_do_is_one_plain_message(capsys, monkeypatch, make_checkpoint, tiny, tiny_of):
    def refusal(model, *options):
        assert main(["translate", "cat", "--engine", "ctranslate2", "--model", str(model), *options]) == 1
        message = capsys.readouterr().err
        assert message.count("\n") == 1
        return message

    assert "d_k and d_v differ" in refusal(make_checkpoint(d_v=4))
    assert "BatchNorm" in refusal(make_checkpoint(batch_norm=True))
    assert "no self-attention" in refusal(make_checkpoint(recurrent=True))
    assert "does not translate" in refusal(tiny_of("gpt2").name)
    assert "runs on the CPU" in refusal(tiny.name, "--device", "mps")
    with pytest.raises(tv.InputError, match="no edits"):
        EngineTranslator(tiny).translate("cat", edits=[tv.ScaleScores(2)])
    monkeypatch.setitem(sys.modules, "ctranslate2", None)
    assert "pip install" in refusal(tiny.name)
