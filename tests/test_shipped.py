"""What ships: the weights, their cards and recipes, and the wheel."""

import re
import shlex
import subprocess
import sys
import zipfile
from argparse import ArgumentParser
from pathlib import Path

import pytest

import transformer_viz as tv
from transformer_viz.cli import train
from transformer_viz.core.files import SHIPPED_CHECKPOINTS
from transformer_viz.generate.loading import shipped_models
from transformer_viz.store.runs import read_record, read_twins
from transformer_viz.training.presets import PRESETS
from transformer_viz.training.settings import TrainSettings, parse_assignments
from transformer_viz.training.variants import VARIANTS, variant_changes

ROOT = Path(__file__).parents[1]
STILL_WRONG = pytest.mark.xfail(reason="the weights get this wrong", strict=True)


@pytest.mark.parametrize(
    ("name", "text", "translation"),
    [
        ("en-de", "Hello, how are you?", "Hallo, wie geht es dir?"),
        ("en-de", "It costs 283 euros.", "Es kostet 283 Euro."),
        ("en-de", "My name is Kwame.", "Mein Name ist Kwame."),
        ("en-de", "Water", "Wasser"),
        pytest.param("en-de", "Yes", "Ja", marks=STILL_WRONG),  # it adds a stop
        ("en-de", "I love you", "Ich liebe dich."),
        ("en-fr", "A dog runs.", "Un chien court."),
        ("en-fr", "It costs 283 euros.", "Ça coûte 283 euros."),
        ("en-fr", "My name is Kwame.", "Mon nom est Kwame."),
        ("en-fr", "Yes", "Oui"),
        pytest.param(
            "zh-en",
            "我昨天在图书馆看了一本书。",
            "I read a book at the library yesterday.",
            marks=STILL_WRONG,
        ),
        ("twin-baseline", "A dog runs.", "Ein Hund rennt."),
    ],
)
def test_a_shipped_model_translates(name, text, translation):
    assert tv.load(name).translate(text).text == translation


@pytest.mark.parametrize("name", ["en-de", "en-fr"])
def test_an_address_is_kept(name):
    result = tv.load(name).translate_text("Visit example.com today.")
    assert " example.com " in result.text and not result.warnings


@pytest.mark.parametrize("name", ["en-de", "en-fr"])
def test_a_file_name_is_kept_or_warned_of(name):
    result = tv.load(name).translate_text("Open report_v2.pdf now.")
    warned = [warning.values for warning in result.warnings if warning.kind == "address"]
    assert warned == ([] if " report_v2.pdf" in result.text else [("report_v2.pdf",)])


@pytest.mark.parametrize("name", ["en-de", "en-fr", "zh-en", "en-zh"])
@pytest.mark.parametrize("kind", ["encoder", "decoder"])
def test_the_first_layer_is_not_saturated(name, kind):
    texts = {"en": "The little girl has bought a red ball for her dog.", "zh": "我昨天在图书馆看了一本书。"}
    trace = tv.load(name).trace(texts[name[:2]])
    assert (trace.attention[kind][0, :, 1:].amax(-1) >= 0.99).float().mean() < 0.2


def recipe_on_card(name):
    """The settings of the card's last training command."""
    card = (SHIPPED_CHECKPOINTS / name / "README.md").read_text("utf-8").replace("\\\n", "")
    parser = ArgumentParser()
    train.add_arguments(parser)
    options = parser.parse_args(shlex.split(re.findall(r"^transformer-viz train (.*)", card, re.M)[-1]))
    asked = {key: tuple(getattr(options, key)) for key in ("train", "valid")} | parse_assignments(options.set)
    asked |= {key: getattr(options, key) for key in ("steps", "seed") if getattr(options, key)}
    return PRESETS[options.preset].changed(**asked)


@pytest.mark.parametrize("name", shipped_models())
def test_a_shipped_model_has_one_recipe_and_its_terms(name):
    folder = SHIPPED_CHECKPOINTS / name
    trained = TrainSettings.from_flat(read_record(folder)["settings"])
    if name in PRESETS:
        assert {spec.partition("@")[0] for spec in PRESETS[name].data.train} <= {"tatoeba", "multi30k"}
        watching = {"init_from", "log_every", "valid_every", "valid_pairs", "snapshots"}
        assert set(recipe_on_card(name).recipe_differences(trained)) <= watching
    else:
        preset = PRESETS["twin"].changed(**variant_changes(name.removeprefix("twin-"), PRESETS["twin"]))
        assert preset.changed(**{key: getattr(trained.data, key) for key in ("train", "valid")}) == trained
    assert "apply to the weights" in (folder / "README.md").read_text("utf-8")


def test_every_variant_ships_with_its_logs():
    runs = read_twins(SHIPPED_CHECKPOINTS / "twins")["runs"]
    variants = [run["variant"] for run in runs]
    assert set(variants) == set(VARIANTS)
    assert variants.count("baseline") == variants.count("unscaled") == 3
    for run in runs:
        assert (
            read_record(SHIPPED_CHECKPOINTS / "twins" / run["folder"])["final"]["valid_bleu"]
            == run["valid_bleu"]
        )


def test_the_wheel_translates_and_serves_from_another_folder(tmp_path):
    build = [sys.executable, "-m", "build", "--no-isolation", "--outdir", str(tmp_path), str(ROOT)]
    subprocess.run(build, check=True, capture_output=True)  # by way of the sdist, as pip would
    zipfile.ZipFile(next(tmp_path.glob("*.whl"))).extractall(tmp_path / "site")
    program = """
import sys; sys.path.insert(0, "site")
from streamlit.testing.v1 import AppTest
import transformer_viz as tv
from transformer_viz.core.files import APP_ROOT
assert APP_ROOT.name == "bundle" and (APP_ROOT / ".streamlit" / "config.toml").is_file()
for page in ("attention", "heads", "scaling"):
    app = AppTest.from_file(APP_ROOT / "app.py", default_timeout=120).switch_page(f"pages/{page}.py").run()
    assert app.title[0].value == page.title() and not app.exception and not app.error, page
print(tv.load().translate("A dog runs.").text)
"""
    result = subprocess.run([sys.executable, "-c", program], cwd=tmp_path, capture_output=True, text=True)
    assert result.stdout == "Ein Hund rennt.\n", result.stderr
