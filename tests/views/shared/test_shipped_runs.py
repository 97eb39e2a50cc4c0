import pytest

from transformer_viz.core.files import SHIPPED_CHECKPOINTS
from transformer_viz.training.variants import VARIANTS
from transformer_viz.views.shared.run_logs import load_run
from transformer_viz.views.shared.twin_results import load_twins
from transformer_viz.views.training.replay import load_replays
from transformer_viz.views.training.warnings import run_warnings, saturation_note


@pytest.mark.parametrize("name", ["en-de", "en-fr", "zh-en", "en-zh", "twin-baseline"])
def test_a_healthy_shipped_run_draws_no_warning_and_can_be_replayed(name):
    run = load_run(SHIPPED_CHECKPOINTS / name)
    assert run_warnings(run) == {}
    assert {replay.steps[0] for replay in load_replays(run).values()} == {0}


def test_the_twins_without_the_scale_are_flagged_as_saturated_and_the_baselines_are_not():
    twins = load_twins()
    assert all("Saturated heads" in run_warnings(run) for run in twins.runs("unscaled"))
    assert [run_warnings(run) for run in twins.runs("baseline")] == [{}, {}, {}]


def test_every_variant_is_shipped_with_its_logs():
    twins = load_twins()
    assert twins.variants == list(VARIANTS)
    assert all(len(twins.runs(variant)) == len(twins.seeds(variant)) for variant in VARIANTS)


@pytest.mark.parametrize("name", ["en-de/first-stage", "en-fr/first-stage"])
def test_the_translators_saturated_first_layers_are_noted(name):
    note = saturation_note(load_run(SHIPPED_CHECKPOINTS / name))
    assert "encoder attention (layer 0) and decoder attention (layer 0)" in note
