"""The model list, and the loaded models that visitors share."""

import shutil
from itertools import groupby
from pathlib import Path

import pytest

import transformer_viz as tv
from tests.app.test_frame import messages
from tests.headless import run_page
from tests.hugging_face_models import save, t5_parts
from transformer_viz.app import cache, model_list, models, serving
from transformer_viz.app.examples import EXAMPLES
from transformer_viz.backends.export import export_marian


@pytest.fixture(autouse=True)
def empty_server(monkeypatch, tmp_path):
    monkeypatch.setenv(serving.VARIABLE, "{}")
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def loads(monkeypatch):
    """The name of each model that the app reads from disk."""
    names = []
    monkeypatch.setattr(
        models, "load", lambda name, **options: names.append(name) or tv.load(name, **options)
    )
    return names


def own_models():
    return {name: label for name, label in model_list.listed_models().items() if "runs" in name}


def test_target_languages_share_one_copy_of_the_weights(loads, tmp_path):
    name = f"hf:{save(tmp_path / 't5', *t5_parts())}"
    assert not run_page("translate", model=name, text="cat", to="fr").error
    assert loads == [name]

    german = models.open_model(name)
    french = models.into_language(german, "fr")
    assert french is models.into_language(german, "fr")
    assert french.info == tv.load(name, target_language="fr").info
    assert [model.trace("cat", "dog").source_tokens[0] for model in (german, french)] == [
        "▁German",
        "▁French",
    ]


def test_a_model_larger_than_the_cache_stays_beside_the_twins(loads, monkeypatch, make_checkpoint):
    big, size_of = str(make_checkpoint()), cache.size_of
    monkeypatch.setattr(cache, "size_of", lambda v: 2**32 if getattr(v, "name", "") == big else size_of(v))
    for name in (big, "twin-baseline", "twin-unscaled") * 2:
        models.open_model(name)
    assert loads.count(big) == 1


def test_a_listed_export_opens(tiny_folder):
    export_marian(tiny_folder, Path("runs/exported"))
    ((name, label),) = own_models().items()
    assert label == "runs/exported"
    assert models.open_model(name).info.family == "marian"


def test_each_folder_is_listed_once_under_a_label_of_its_own(tiny_folder, tmp_path):
    for folder in ("runs/mine", "a/runs/same", "b/runs/same"):
        shutil.copytree(tiny_folder, folder)
    serving.configure([tmp_path / "runs", Path("a/runs"), Path("b/runs")])
    assert list(own_models().values()) == ["runs/mine", "a/runs/same", "b/runs/same"]


@pytest.mark.parametrize("page", ["translate", "training", "experiments"])
def test_a_folder_that_may_not_be_read_is_passed_over(monkeypatch, tiny_folder, page):
    shutil.copytree(tiny_folder, "runs/mine")
    Path("runs/lost+found").mkdir()
    stat = Path.stat

    def refusing(path, **options):  # permission bits would not stop root
        if path.parent.name == "lost+found":
            raise PermissionError(13, "Permission denied")
        return stat(path, **options)

    monkeypatch.setattr(Path, "stat", refusing)
    app = run_page(page, model=tiny_folder, text="a")
    if page == "experiments":  # it lists twins, and no models
        assert app.get("plotly_chart") and not app.error
    else:
        assert "Translator · runs/mine" in app.selectbox(key="url-model").options


def test_the_list_is_grouped_by_shape_and_each_shape_starts_on_its_own_example(tiny_of, tiny_folder):
    for family in ("roberta", "gpt2", "chat"):
        shutil.copytree(tiny_of(family).name.removeprefix("hf:"), f"runs/{family}")
    app = run_page("translate", model=tiny_folder, text="the cat", beam=1)
    labels = app.selectbox(key="url-model").options[:-1]  # the last is the visitor's own folder
    groups = [group for group, _ in groupby(label.partition(" · ")[0] for label in labels)]
    assert groups == ["Translator", "Decoder", "Chat model", "Encoder", "Classifier"]
    assert {"Decoder · runs/gpt2", "Chat model · runs/chat", "Encoder · runs/roberta"} < set(labels)

    app.selectbox(key="url-model").set_value("hf:runs/roberta").run()
    assert app.text_input(key="url-text").value == "The keys to the cabinet <mask> on the table."
    assert "<mask>" in app.text_input(key="url-text").placeholder
    assert "2 encoder layers, 2 heads," in messages(app.caption)
    app.selectbox(key="url-model").set_value("hf:runs/gpt2").run()
    assert app.text_input(key="url-text").value in EXAMPLES["continuing"]
    assert "2 decoder layers, 2 heads," in messages(app.caption)
