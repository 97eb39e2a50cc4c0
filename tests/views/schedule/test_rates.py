import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.planted_runs import plant_run
from transformer_viz.core.files import SHIPPED_CHECKPOINTS
from transformer_viz.views.schedule.rates import Schedule, departures, schedule_curves
from transformer_viz.views.shared.run_logs import load_run

schedules = st.builds(Schedule, st.integers(1, 4096), st.integers(1, 50_000), st.floats(0.01, 100))


def test_the_papers_base_schedule():
    rates = schedule_curves([Schedule()], 100_000).set_index("step")["lr"]
    assert rates[[1, 4000]].tolist() == pytest.approx([1.747e-7, 6.988e-4], rel=1e-3)


@given(schedule=schedules)
def test_the_curve_passes_through_the_marked_peak(schedule):
    rates = schedule_curves([schedule], 60_000).set_index("step")["lr"]
    assert (rates.idxmax(), rates.max()) == (schedule.warmup, schedule.peak)


@given(schedule=schedules)
def test_a_schedule_survives_the_url(schedule):
    assert Schedule.parse(str(schedule)) == schedule


@pytest.mark.parametrize(
    "text", ["", "512", "512_0_1", "a_b_c", "512_4000_nan", "512_4000_-1", "9" * 400 + "_1_1"]
)
def test_nonsense_is_no_schedule(text):
    assert Schedule.parse(text) is None


def test_the_plotted_rate_equals_the_logged_rate_until_the_cooldown():
    run = load_run(SHIPPED_CHECKPOINTS / "twin-baseline")
    logged = run.metrics["lr"].loc[: run.settings["steps"] * (1 - run.settings["cooldown"])]
    assert len(logged) > 5
    assert logged.tolist() == pytest.approx([Schedule.of(run).rate(step) for step in logged.index], rel=1e-3)


def test_departures_from_the_formula_are_named(tmp_path):
    assert departures(load_run(plant_run(tmp_path / "plain"))) == []
    bent = departures(load_run(plant_run(tmp_path / "bent", ramp=False, cooldown=0.25, warmup=4000)))
    assert [word in text for word, text in zip(["peak", "25%", "warmup"], bent, strict=True)] == [True] * 3
