import json

import pytest

from transformer_viz.cli import main
from transformer_viz.core.errors import InputError
from transformer_viz.core.files import SHIPPED_CHECKPOINTS
from transformer_viz.data import downloads
from transformer_viz.data.prepare import sha256
from transformer_viz.training.trained_on import check_test_set, overlap_warning


def plant(folder, trained, checksums, **settings):
    folder.mkdir(exist_ok=True)
    record = {"status": "finished", "settings": {"train": [trained], **settings}}
    (folder / "run.json").write_text(json.dumps(record | {"data": {"checksums": checksums}}))
    return folder


@pytest.mark.parametrize(
    ("trained", "same_file_as", "tested", "warns"),
    [
        ("mine.tsv@2", "mine.tsv", "renamed.tsv", True),
        ("a.en,a.de@0.5", "a.de", "b.en,b.de", True),
        ("mine.tsv", "valid.tsv", "valid.tsv", False),
        ("mine.tsv", None, "mine.tsv", False),
        ("mine.tsv", None, "tatoeba", False),
        ("data/tatoeba/train.tsv", None, "tatoeba", True),
        ("data/tatoeba/train.tsv", None, "downloads/deu-eng.zip", True),
        ("data/tatoeba/train.tsv", None, "data/tatoeba/test.tsv", False),
        ("deu-eng.zip", "deu-eng.zip", "tatoeba", True),
        ("tatoeba", "tatoeba/deu-eng.zip", "tatoeba", False),
        ("tatoeba", "tatoeba/deu-eng.zip", "tatoeba:en-de:train", True),
        ("tatoeba", "tatoeba/deu-eng.zip", "deu-eng.zip", True),
        ("tatoeba", None, "tatoeba", True),  # downloaded again, after ManyThings replaced it
        ("multi30k@2", None, "multi30k", False),
        ("multi30k@2", "multi30k/train.en.gz", "multi30k:train", True),
        ("multi30k", "multi30k/val.en.gz", "val.en.gz,val.de.gz", False),
        ("data/multi30k.tsv", None, "multi30k:train", True),
        ("wmt14", "wmt14/de-en/train-00000-of-00003.parquet", "wmt14", False),
        ("wmt14", "wmt14/de-en/validation-00000-of-00001.parquet", "a.parquet", False),
        ("synthetic:reverse", None, "synthetic:reverse", False),
        ("synthetic:reverse", None, "synthetic:reverse:train", True),
    ],
)
def test_only_data_that_the_run_trained_on_gets_a_warning(tmp_path, trained, same_file_as, tested, warns):
    (file := tmp_path / "tested").write_text("a\tb\n")
    plant(tmp_path, trained, {same_file_as: sha256(file)} if same_file_as else {})
    assert bool(overlap_warning(tmp_path, tested, [file])) == warns


def test_a_tuned_model_has_also_seen_what_its_origin_saw(tmp_path):
    origin = plant(tmp_path / "origin", "tatoeba.tsv", {}, init_from=str(tmp_path / "tuned"))
    tuned = plant(tmp_path / "tuned", "mine.tsv", {}, init_from=str(origin))
    assert "trained on tatoeba.tsv" in overlap_warning(tuned, "tatoeba", [])
    assert not overlap_warning(tuned, "multi30k", [])


@pytest.mark.parametrize(
    ("name", "fair"),
    [("en-de", "--data wmt14 or --data multi30k"), ("en-fr", "--data wmt14"), ("zh-en", "FLORES-200")],
)
def test_a_shipped_translator_is_not_scored_on_tatoeba(name, fair, monkeypatch, capsys):
    monkeypatch.setattr(downloads, "tatoeba_file", lambda _: pytest.fail("It needs no download."))
    assert main(["evaluate", "--model", name, "--data", "tatoeba"]) == 1
    out, error = capsys.readouterr()
    assert not out and f"scores too high on them. A fair test set is {fair}" in error
    assert not overlap_warning(SHIPPED_CHECKPOINTS / name, "multi30k", [])


def test_ones_own_model_may_be_scored_on_its_training_split_but_not_on_a_leaked_test(tmp_path):
    tuned = plant(tmp_path, "tatoeba", {}, init_from="en-de")
    assert "too high" in check_test_set(tuned, ("en", "de"), "tatoeba:train", list)
    with pytest.raises(InputError, match="A fair test set is --data wmt14"):
        check_test_set(tuned, ("en", "de"), "tatoeba", list)
