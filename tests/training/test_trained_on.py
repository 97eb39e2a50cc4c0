import json

import pytest

from transformer_viz.core.files import SHIPPED_CHECKPOINTS
from transformer_viz.data.prepare import sha256
from transformer_viz.training.trained_on import overlap_warning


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


@pytest.mark.parametrize("name", ["en-de", "en-fr", "zh-en"])
def test_the_shipped_translators_have_seen_tatoeba_but_not_multi30ks_test_set(name):
    assert "scores too high" in overlap_warning(SHIPPED_CHECKPOINTS / name, "tatoeba", [])
    assert not overlap_warning(SHIPPED_CHECKPOINTS / name, "multi30k", [])
