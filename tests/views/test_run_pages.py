"""The Experiments and Training pages, without a browser."""

import json
import os
import shutil
import sys
from types import SimpleNamespace

import pytest
from filelock import FileLock

import transformer_viz as tv
from tests.headless import run_page
from tests.hugging_face_models import bart_parts, save, t5_parts
from tests.planted_runs import blocks, plant_run, plant_twins
from tests.waiting import eventually
from transformer_viz.app import serving
from transformer_viz.core.spec import KINDS
from transformer_viz.store.runs import snapshot_row
from transformer_viz.training.presets import PRESETS
from transformer_viz.training.settings import parse_assignments
from transformer_viz.views.training import page_live as live
from transformer_viz.views.training import page_visitor as visitor
from transformer_viz.views.training import processes
from transformer_viz.views.training.replay import right_alignment


@pytest.fixture(scope="module")
def models(tiny_folder, tmp_path_factory):
    return {
        "small": tiny_folder,
        "t5": f"hf:{save(tmp_path_factory.mktemp('t5'), *t5_parts())}",
        "bart": f"hf:{save(tmp_path_factory.mktemp('bart'), *bart_parts())}",
    }


@pytest.fixture
def listed(tmp_path, monkeypatch):
    """A folder given as --checkpoints."""
    monkeypatch.setenv(serving.VARIABLE, json.dumps({"checkpoints": [str(tmp_path)]}))
    return tmp_path


def words(app):
    elements = [*app.markdown, *app.caption, *app.info, *app.warning, *app.error]
    return " ".join(element.value for element in elements).replace("\\", "")


def charts(app):
    return [json.loads(chart.proto.spec) for chart in app.get("plotly_chart")]


@pytest.mark.parametrize("model", ["small", "t5", "bart"])
@pytest.mark.parametrize("question", ["norm", "smoothing"])
def test_the_questions_run_on_any_model_with_one_word_and_edits(models, model, question):
    app = run_page("questions", question=question, model=models[model], text="cat", edits="encoder.0.1,x2.0")
    assert not app.error, words(app)
    assert charts(app)
    assert {"norm": "**0.00** under LayerNorm", "smoothing": "**0.90**"}[question] in words(app)


def test_an_old_link_to_table_1_keeps_its_sliders():
    app = run_page("experiments", tab="recurrence", n=128, d=64, k="nonsense")
    assert "**2×** the recurrent work" in words(app)
    assert f"{3 * 128 * 64 * 64:,}" in app.table[0].value.loc["Convolutional", "Work per layer"]


def test_a_link_to_one_twin_unfolds_its_curves():
    assert [len(charts(run_page("experiments", **link))) for link in ({}, {"twin": "no-dropout"})] == [1, 2]


def test_a_users_own_twins_can_be_chosen_also_when_all_diverged(listed, tiny_folder):
    plant_twins(listed / "mine", {"baseline": [30, 31], "unscaled": [5], "no-warmup": [None]})
    plant_twins(listed / "lost", {"baseline": [None]})
    app = run_page("experiments", twins="mine", model=tiny_folder, text="cat")
    assert "1 lowered BLEU. 1 diverged" in words(app)
    app.session_state["numbers"] = True  # the folded table
    assert app.run().dataframe[0].value["difference"].tolist()[1] == -25.5
    assert "no variant to compare" in words(
        run_page("experiments", twins="lost", model=tiny_folder, text="cat")
    )


@pytest.mark.parametrize("tab", ["curves", "saturation", "replay"])
def test_a_model_without_a_log_says_so_and_shows_the_trained_pair(tiny_folder, tab):
    app = run_page("training", tab=tab, model=tiny_folder, step="-1", head="9.9", kind="?", measure="x")
    assert "comes without a training log" in words(app)
    assert app.multiselect[0].value == ["twin-baseline", "twin-unscaled"]
    assert not app.error, words(app)
    assert charts(app)


@pytest.mark.parametrize("tab", ["curves", "saturation", "replay"])
def test_a_run_that_has_just_begun_shows_as_in_progress(listed, tiny_folder, tab):
    plant_run(listed / "new", [], "running")
    app = run_page("training", tab=tab, model=tiny_folder, runs="new")
    assert "in progress: step 0 of 100" in app.get("progress")[0].proto.text
    assert not app.error


def test_a_run_is_in_progress_only_while_its_trainer_holds_the_folder(listed, tiny_folder):
    folder = plant_run(listed / "mine", [{"step": 10, "loss": 5.0}], "running")
    with FileLock(folder / ".lock"):
        app = run_page("training", model=tiny_folder, runs="mine")
        assert "in progress" in app.get("progress")[0].proto.text and not app.warning
    assert "was killed: step 10" in app.run().get("progress")[0].proto.text

    (folder / ".lock").unlink()  # as in a copy
    for file in folder.iterdir():
        os.utime(file, (0, 0))
    app = run_page("training", model=tiny_folder, runs="mine")
    assert "**Killed** · mine" in words(app) and not app.get("progress")


def test_a_live_run_shows_only_under_its_own_switches(monkeypatch, tiny_folder):
    monkeypatch.setattr(visitor, "_LIVE_RUNS", runs := processes.LiveRuns())
    monkeypatch.setattr(visitor, "_visitor", lambda: "me")
    monkeypatch.setattr(
        live, "training_command", lambda *_: [sys.executable, "-c", "import time; time.sleep(600)"]
    )

    def shown(**parameters):
        app = run_page("training", tab="live", model=tiny_folder, **parameters)
        return app, (app.button_group[0].value, app.multiselect[0].value, bool(app.get("progress")))

    def press(app, label):
        return next(button for button in app.button if button.label == label).click().run()

    try:
        press(shown(task="sort", switches="pre-norm")[0], "Start")
        assert shown()[1] == shown(task="copy")[1] == ("sort", ["pre-norm"], True)
        runs.of("me").stop()
        assert eventually(lambda: not runs.of("me").running)
        assert shown()[1] == ("sort", ["pre-norm"], True)
        app, state = shown(task="copy")
        assert state == ("copy", ["pre-norm"], False)
        assert press(app, "Back to your last run").get("progress")
    finally:
        runs.close()


def test_a_warning_names_its_run_and_a_damaged_log_is_a_message(listed, tiny_folder):
    plant_run(listed / "sharp", [{"step": 100, "saturation": blocks(saturated=0.9)}])
    plant_run(listed / "torn", [{"step": 1, "loss": "?"}])
    assert "**Saturated heads** · sharp" in words(run_page("training", model=tiny_folder, runs="sharp"))
    assert "damaged" in run_page("training", model=tiny_folder, runs="torn").error[0].value


def test_a_run_outside_the_listed_folders_cannot_be_named(tmp_path, tiny_folder):
    app = run_page("training", model=tiny_folder, runs=plant_run(tmp_path / "private"))
    assert app.multiselect[0].value == ["twin-baseline", "twin-unscaled"]


def test_a_run_that_does_not_exist_is_named():
    assert "There is no run “typo” here, so this shows en-de" in words(run_page("training", runs="typo"))


@pytest.mark.parametrize("is_listed", [True, False])
def test_a_runs_best_weights_show_that_runs_log(request, tmp_path, tiny_folder, is_listed):
    if is_listed:
        request.getfixturevalue("listed")
    best = shutil.copytree(tiny_folder, plant_run(tmp_path / "x", [{"step": 7, "loss": 1.25}]) / "best")
    app = run_page("training", model=best)
    assert app.multiselect[0].value == ["x" if is_listed else str(best)]
    assert "without a training log" not in words(app)
    assert list(tv.figures.curves(best, metrics=["loss"]).data[0].y) == [1.25]


@pytest.mark.parametrize("tab", ["live", "curves"])
def test_a_live_run_past_its_deadline_is_out_of_time_and_not_to_be_resumed(monkeypatch, tiny_folder, tab):
    monkeypatch.setattr(visitor, "_LIVE_RUNS", runs := processes.LiveRuns(deadline=0))
    monkeypatch.setattr(visitor, "_visitor", lambda: "me")
    switches = {"task": "reverse", "scale": "sqrt_d_k", "positions": "sinusoidal", "switches": []}
    run = runs.start([sys.executable, "-c", "import time; time.sleep(600)"], "me", switches)
    try:
        assert eventually(lambda: not run.running)
        assert (
            "Out of time" in run_page("training", tab="live", model=tiny_folder).get("progress")[0].proto.text
        )
        plant_run(run.folder, status="running", train=["synthetic:reverse"])
        (run.folder / ".lock").touch()
        right = right_alignment("reverse", "a b")
        maps = dict.fromkeys(KINDS, right.weights[None, None])
        trace = SimpleNamespace(
            source_text="a b",
            source_tokens=right.keys.labels,
            target_tokens=right.queries.labels,
            attention=maps,
        )
        (run.folder / "snapshots.jsonl").write_text(json.dumps(snapshot_row(100, trace, "b a")) + "\n")
        app = run_page("training", tab=tab, model=tiny_folder, runs="your live run")
        assert charts(app) and not app.warning and not app.error
        assert tab != "live" or "Out of time: step 100" in app.get("progress")[0].proto.text
    finally:
        runs.close()


@pytest.mark.parametrize(
    ("loopback", "allowed", "offered"), [(True, False, True), (False, True, True), (False, False, False)]
)
def test_training_is_offered_on_loopback_or_by_the_operator(monkeypatch, loopback, allowed, offered):
    monkeypatch.setattr(serving, "on_loopback", lambda: loopback)
    monkeypatch.setenv(serving.VARIABLE, json.dumps({"training": allowed}))
    app = run_page("training", tab="live")
    assert ("Start" in [button.label for button in app.button]) == offered
    assert ("--allow-training" in words(app)) != offered


def test_the_switches_reach_the_trainer_as_valid_bounded_settings(monkeypatch, tiny_folder):
    commands = []
    monkeypatch.setattr(processes.LiveRuns, "start", lambda _, command, *__: commands.append(command))
    app = run_page("training", tab="live", model=tiny_folder, task="sort", scale="d_k", positions="none")
    app.multiselect[0].set_value(["small-d_k", "one-head", "no-warmup", "small-queries"]).run()
    next(button for button in app.button if button.label == "Start").click().run()

    (command,) = commands
    changes = parse_assignments(part.removeprefix("--set=") for part in command if part.startswith("--set="))
    settings = PRESETS["reverse"].changed(**changes).flat()
    expected = {
        "score_scale": "d_k",
        "positions": "none",
        "heads": 1,
        "d_k": 8,
        "ramp": False,
        "small_queries": True,
    }
    assert settings.items() >= (expected | {"max_seconds": processes.TRAINING_SECONDS}).items()
    assert "synthetic:sort" in command


def test_smoothing_leaves_out_the_padding_token(tiny, tiny_folder):
    app = run_page("questions", question="smoothing", model=tiny_folder, text="cat", target="dog")
    assert f"over all {tiny.info.vocab_size - 1} tokens" in words(app)


def test_training_opens_on_the_first_stage_and_says_when_runs_read_other_data():
    app = run_page("training")
    assert app.multiselect[0].value == ["en-de/first-stage"]
    assert not any("different data" in line.value for line in app.caption)
    app.multiselect[0].select("en-de").run()
    assert any("different data" in line.value for line in app.caption)
