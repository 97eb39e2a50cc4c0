"""What follows from a user's changes to a preset."""

from pathlib import Path
from zipfile import ZipFile

import pytest

from transformer_viz.core.errors import InputError
from transformer_viz.training.presets import PRESETS
from transformer_viz.training.recipe import adapt
from transformer_viz.training.settings import parse_assignments

FILES = {
    "train.de-en.fr": "chat",
    "train.de-en.en.txt": "cat",
    "headed.csv": "My pairs\nid,French,English\n1,chat,cat",
    "three.jsonl": '{"translation": {"de": "Katze", "en": "cat", "fr": "chat"}}',
    "bare.tsv": "cat\tKatze",
}


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, text in FILES.items():
        Path(name).write_text(text + "\n")
    with ZipFile("cmn-eng.zip", "w") as archive:
        archive.writestr("cmn.txt", "cat\t猫\n")


def adapted(preset, train="", assignments=""):
    asked = parse_assignments(assignments.split()) | ({"train": train.split()} if train else {})
    settings = adapt(PRESETS[preset], asked)
    assert adapt(settings, asked) == adapt(settings, {}) == settings  # as on resuming
    return settings


@pytest.mark.parametrize(
    ("preset", "train", "assignments", "languages"),
    [
        ("twin", "multi30k:en-fr", "", ("en", "fr")),
        ("twin", "tatoeba multi30k:fr-en:train@2", "", ("fr", "en")),
        ("twin", "", "target_language=fr", ("en", "fr")),
        ("twin", "multi30k:en-de multi30k:en-fr", "", ("en", "")),
        ("twin", "synthetic:copy", "", ("", "")),
        ("twin", "bare.tsv", "", ("en", "de")),
        ("twin", "headed.csv", "", ("en", "fr")),
        ("base", "train.de-en.fr,train.de-en.en.txt", "", ("fr", "en")),
        ("en-fr", "three.jsonl", "", ("en", "fr")),
        ("zh-en", "cmn-eng.zip", "", ("en", "zh")),
        ("zh-en", "cmn-eng.zip", "columns=2,1", ("zh", "en")),
        ("smoke", "multi30k:en-fr", "", ("en", "fr")),
        ("smoke", "multi30k", "", ("en", "de")),
        ("smoke", "tatoeba", "source_language=zh", ("zh", "en")),
        ("smoke", "headed.csv", "", ("fr", "en")),
        ("smoke", "headed.csv", "source_language=en", ("en", "fr")),
        ("smoke", "three.jsonl", "columns=fr,de", ("fr", "de")),
        ("smoke", "bare.tsv", "", ("", "")),
        ("smoke", "multi30k:en-fr", "target_language=fr-FR", ("en", "fr-FR")),
    ],
)
def test_a_run_has_the_languages_of_its_data(preset, train, assignments, languages):
    settings = adapted(preset, train, assignments)
    assert settings.data.languages == languages
    assert settings.watch == (PRESETS[preset].watch if languages == PRESETS[preset].data.languages else "")


def test_a_language_that_contradicts_the_data_is_refused():
    with pytest.raises(InputError, match="target_language=de contradicts multi30k:en-fr"):
        adapted("smoke", "multi30k:en-fr", "target_language=de")


def test_validation_data_and_watched_pairs_go_unless_asked_for():
    assert adapted("twin", "bare.tsv").data.valid == ()
    assert adapted("twin", "multi30k").data.valid == ("multi30k",)
    settings = adapt(PRESETS["twin"], {"train": ["multi30k:en-fr"], "valid": ["multi30k"], "watch": "a => b"})
    assert (settings.data.valid, settings.watch) == (("multi30k",), "a => b")


@pytest.mark.parametrize(
    ("assignments", "widths"),
    [
        ("d_model=64", (32, 32)),
        ("heads=8", (16, 16)),
        ("d_model=64 d_k=8", (8, 32)),
        ("heads=3 d_k=8 d_v=4", (8, 4)),
    ],
)
def test_heads_go_on_sharing_d_model(assignments, widths):
    model = adapted("twin", assignments=assignments).model
    assert (model.d_k, model.d_v) == widths


def test_heads_that_cannot_share_d_model_are_refused():
    with pytest.raises(InputError, match="3 heads cannot share d_model=128"):
        adapted("twin", assignments="heads=3")


def test_numbers_may_be_written_in_any_usual_way():
    settings = adapted("twin", assignments="steps=1e3 batch_tokens=25_000 warmup=2.5e2 dropout=0")
    assert (settings.steps, settings.batch_tokens, settings.warmup) == (1000, 25_000, 250)
    assert settings.model.dropout == 0
    for wrong in ("steps=1.5", "steps=inf", "steps=nan"):
        with pytest.raises(InputError, match="steps must be a whole number"):
            adapted("twin", assignments=wrong)


@pytest.mark.parametrize(
    "name", [n for n, value in PRESETS["base"].flat().items() if type(value) in (int, float)]
)
def test_every_number_is_bounded_on_both_sides(name):
    for value in (-1, 10**31):
        with pytest.raises(InputError, match=f"{name} must be"):
            PRESETS["base"].changed(**{name: value})
