import pytest

from tests.planted_runs import blocks, plant_run
from transformer_viz.core.errors import InputError
from transformer_viz.views.shared.run_logs import curves, find_runs, load_run
from transformer_viz.views.training.warnings import run_warnings, saturation_note


def test_saturation_is_kept_by_layer_and_averaged_over_all_blocks(tmp_path):
    run = load_run(plant_run(tmp_path, [{"step": 10, "saturation": blocks(top_weight=0.8)}]))
    assert run.saturation.set_index(["kind", "layer"]).loc[("cross", 1), "top_weight"] == 0.8
    assert run.latest("top_weight") == pytest.approx((5 * 0.5 + 0.8) / 6)


def test_a_run_in_progress_is_read_up_to_its_last_whole_line(tmp_path):
    plant_run(tmp_path, [{"step": 10, "loss": 3.0, "valid_bleu": 7.0}, {"step": 20, "loss": 2.0}], "running")
    with (tmp_path / "metrics.jsonl").open("a") as log:
        log.write('{"step": 30, "lo')
    run = load_run(tmp_path)
    assert (run.step, run.latest("loss"), run.latest("valid_bleu")) == (20, 2.0, 7.0)


def test_a_run_that_has_logged_nothing_is_empty_and_draws_no_warning(tmp_path):
    run = load_run(plant_run(tmp_path, [], "running"))
    assert (run.step, run.latest("loss"), run_warnings(run)) == (0, None, {})
    assert curves({"new": [run]}, "loss").empty


@pytest.mark.parametrize(
    "row", [{"step": 1, "loss": "low"}, {"step": None}, {"step": 1, "saturation": {"cross": {}}}]
)
def test_a_damaged_log_is_a_message(tmp_path, row):
    with pytest.raises(InputError, match="damaged"):
        load_run(plant_run(tmp_path, [row]))


def test_curves_give_the_mean_and_range_of_the_seeds_that_reached_each_step(tmp_path):
    first = load_run(plant_run(tmp_path / "1", [{"step": 1, "loss": 4.0}, {"step": 2, "loss": 3.0}]))
    second = load_run(plant_run(tmp_path / "2", [{"step": 1, "loss": 6.0}]))
    assert curves({"z": [first, second], "a": [second]}, "loss").to_numpy().tolist() == [
        ["z", 1, 5, 4, 6, 2],
        ["z", 2, 3, 3, 3, 1],
        ["a", 1, 6, 6, 6, 1],
    ]


def test_runs_are_found_once_each_and_namesakes_stay_apart(tmp_path):
    one, other, nested = (plant_run(tmp_path / path) for path in ("a/run", "b/run", "a/twins/base-seed1"))
    found = find_runs([tmp_path / "a", tmp_path / "b", one, tmp_path / "missing"])
    assert found == {"run": one, "twins/base-seed1": nested, str(other): other}


def log(*rows):
    """Rows at steps 50, 100, …"""
    return [{"step": 50 * number} | row for number, row in enumerate(rows, start=1)]


FALLING = log({"loss": 4, "nll": 4, "valid_nll": 4}, {"loss": 3, "nll": 3, "valid_nll": 3})


@pytest.mark.parametrize(
    ("rows", "record", "warning", "detail"),
    [
        (log({"saturation": blocks(saturated=0.7)}), {}, "Saturated heads", "cross attention (layer 1)"),
        (log({"saturation": blocks(entropy=0.99)}), {}, "Uniform heads", "cross attention (layer 1)"),
        (FALLING, {"status": "diverged"}, "Divergence", "finite"),
        (log({"loss": 3}, {"loss": 6}), {}, "Divergence", "from 3.00 at step 50 to 6.00"),
        (log({"nll": 3, "valid_nll": 3}, {"nll": 1, "valid_nll": 3.5}), {}, "Overfitting", "at step 50"),
        (FALLING, {"warmup": 4000}, "Overlong warmup", "never reaches its peak"),
        (FALLING, {"warmup": 80}, "Overlong warmup", "most of the run"),
    ],
)
def test_each_planted_fault_draws_its_own_warning_alone(tmp_path, rows, record, warning, detail):
    found = run_warnings(load_run(plant_run(tmp_path, rows, **record)))
    assert list(found) == [warning]
    assert detail in found[warning]


@pytest.mark.parametrize(
    ("rows", "record"),
    [
        (FALLING, {}),
        (log({"saturation": blocks(entropy=0.99)}), {"steps": 1000}),
        (log({"saturation": blocks(saturated=0.9)}, {"saturation": blocks()}), {}),
        (log({"loss": 3}, {"loss": 6}, {"loss": 2.9}), {}),
        (log({"nll": 3, "valid_nll": 3}, {"nll": 3.3, "valid_nll": 3.3}), {}),
        (FALLING, {"warmup": 4000, "ramp": False}),
        (log({"saturation": blocks(saturated=0.9), "valid_accuracy": 1.0}), {}),
    ],
    ids=[
        "healthy",
        "just begun",
        "saturation passed",
        "spike passed",
        "both losses rose",
        "no ramp",
        "solved",
    ],
)
def test_near_misses_draw_no_warning(tmp_path, rows, record):
    assert run_warnings(load_run(plant_run(tmp_path, rows, **record))) == {}


@pytest.mark.parametrize(
    ("saturated", "warned"),
    [
        ([("encoder", 0)], False),
        ([("encoder", 0), ("decoder", 0)], True),
        ([("encoder", 1)], True),
        ([("cross", 0)], True),
    ],
)
def test_saturation_gets_a_warning_or_when_confined_to_the_input_a_note(tmp_path, saturated, warned):
    figures = blocks()
    for kind, layer in saturated:
        figures[kind]["saturated"][layer] = 0.9
    run = load_run(plant_run(tmp_path, log({"saturation": figures})))
    assert ("Saturated heads" in run_warnings(run)) == warned
    assert (saturation_note(run) is None) == warned
