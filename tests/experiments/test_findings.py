"""From the command to the words on the page."""

import json
import shutil
from dataclasses import asdict, replace

import pytest

from transformer_viz.cli import main
from transformer_viz.experiments import rnn
from transformer_viz.experiments.catalogue import EXPERIMENTS
from transformer_viz.experiments.ledger import SHIPPED_RESULTS
from transformer_viz.views.questions.findings.results import shipped_row
from transformer_viz.views.questions.page_findings import FINDINGS

COPYING = {"corpus": "synthetic:copy", "vocab_size": 400, "layers": 1, "d_model": 8, "heads": 2, "steps": 2}
TINY = {
    "rnn": COPYING | {"lstm_width": 8, "trial_steps": 1, "most_joined": 2, "sizes": (50,)},
    "distance": {"distances": (1, 9, 52), "d_model": 4, "batch_strings": 2, "steps": 1},
    "counting": {"distances": (1, 2), "length": 4, "d_model": 8, "steps": 2},
    "timing": {"d_model": 8, "lengths": (4, 8)},
    "heads": {"places": (2,), "heads": (1, 2), "d_model": 8, "length": 6, "steps": 2},
    "warmup": COPYING | {"rates": (0.01,), "warmup": 2},
    "cache": {"layers": 2, "d_model": 8, "heads": 4, "lengths": (2, 5)},
}
TINY["data"] = TINY["rnn"]


def rerun(name, folder, monkeypatch):
    experiment = EXPERIMENTS[name]
    monkeypatch.setitem(EXPERIMENTS, name, replace(experiment, setup=replace(experiment.setup, **TINY[name])))
    few = rnn.load_captions(COPYING["corpus"], COPYING["vocab_size"])
    monkeypatch.setattr(rnn, "load_captions", lambda *_: replace(few, valid=few.valid[:4], test=few.test[:4]))
    assert main(["experiment", name, "--out", str(folder), "--device", "cpu"]) == 0
    return json.loads((folder / experiment.file).read_text())["runs"]


@pytest.mark.parametrize("question", [name for name in FINDINGS if name != "results"])
def test_the_commands_that_a_finding_names_are_enough_to_draw_it(question, tmp_path, monkeypatch):
    shipped = FINDINGS[question](SHIPPED_RESULTS)
    for name in shipped.commands:
        rerun(name, tmp_path, monkeypatch)
    new = FINDINGS[question](tmp_path)
    assert new.headline != shipped.headline and "nan" not in new.headline
    assert [chart.name for chart in new.charts] == [chart.name for chart in shipped.charts]


def test_the_cache_holds_a_key_and_a_value_for_each_layer_and_token(tmp_path, monkeypatch):
    held = {run["way"]: run["bytes"] for run in rerun("cache", tmp_path, monkeypatch)}
    a_token = 2 * 2 * 8 * 4  # key and value, layers, d_model, bytes
    assert held == {"uncached": [0, 0], "cached": [2 * a_token, 5 * a_token], "shared": [64, 160]}


@pytest.mark.parametrize("name", EXPERIMENTS)
def test_the_shipped_results_are_of_todays_setup(name):
    stored = json.loads((SHIPPED_RESULTS / EXPERIMENTS[name].file).read_text("utf-8"))
    assert stored["setup"] == json.loads(json.dumps(asdict(EXPERIMENTS[name].setup)))


@pytest.mark.parametrize("agrees", [True, False])
@pytest.mark.parametrize(
    ("question", "measure", "favoured", "sign"),
    [
        ("rnn", "bleu", ("model", "transformer"), 1),
        ("distance", "accuracy", ("layer", "attention"), 1),
        ("warmup", "loss", ("warm", True), -1),
    ],
)
def test_a_finding_says_when_it_goes_against_the_paper(question, measure, favoured, sign, agrees, tmp_path):
    folder = shutil.copytree(SHIPPED_RESULTS, tmp_path / "results")
    for name in {*FINDINGS[question](folder).commands} - {"timing"}:
        plant(folder / EXPERIMENTS[name].file, measure, favoured, sign, agrees)
    assert (FINDINGS[question](folder).disagreement is None) == agrees


def plant(path, measure, favoured, sign, agrees):
    stored = json.loads(path.read_text("utf-8"))
    for run in (run for run in stored["runs"] if not run.get("trial")):
        wins = (run[favoured[0]] == favoured[1]) == agrees
        score = 0.5 + 0.3 * sign * wins + run["seed"] / 100
        run[measure] = [score] * len(run[measure]) if isinstance(run[measure], list) else score
    path.write_text(json.dumps(stored))


@pytest.mark.parametrize("name", ["en-de", "en-fr"])
def test_a_translators_card_gives_its_score_and_cost(name):
    row = shipped_row(name)
    assert 10 < row["bleu"] < 40
    assert 1e15 < row["flops"] < 1e17  # six operations a weight, on millions of weights and 1e8 tokens
