import json

import pytest

from tests.planted_runs import plant_run, plant_twins
from transformer_viz.core.errors import InputError
from transformer_viz.views.experiments.results_chart import twins_chart
from transformer_viz.views.experiments.results_table import headline, twin_table
from transformer_viz.views.shared.twin_charts import twin_points
from transformer_viz.views.shared.twin_results import find_twins, load_twins


@pytest.mark.parametrize(
    ("baseline", "variant", "outcome", "verdict"),
    [
        (
            [30, 31, 32],
            [20],
            "lower",
            "20.0 against 31.0: 11.0 lower. By seed: 20.0 against 30.0, 31.0, 32.0.",
        ),
        ([30, 31, 32], [34, 35], "higher", "3.5 higher"),
        ([30, 31, 32], [29.5], "no difference", "no clear difference"),
        ([32.2, 32.9, 33], [20.3, 31.7], "lower", "6.7 lower. Its seeds range from 20.3 to 31.7."),
        ([30, 30.1], [22, 31], "erratic", "too erratic to call"),
        ([30, 32], [32.1, 32.3], "no difference", "further apart than the reference's own seeds"),
        ([30, 31], [30.9, 33], "no difference", "do not overlap"),
        ([30], [10], "too few seeds", "one seed each"),
        ([30, 31], [None, None], "diverged", "diverged with every seed"),
        ([30, 31], [None, 10], "lower", "1 of 2 seeds diverged"),
        ([None], [10], "no result", "nothing to compare"),
    ],
)
def test_a_difference_is_called_only_beyond_the_seeds_spread(tmp_path, baseline, variant, outcome, verdict):
    comparison = load_twins(plant_twins(tmp_path, {"baseline": baseline, "other": variant})).compare("other")
    assert comparison.outcome == outcome
    assert verdict in f"{comparison.verdict} {comparison.statistics}"


def test_a_variant_is_compared_with_its_own_reference(tmp_path):
    scores = {"baseline": [30, 31], "small": [19, 21], "small-unscaled": [19.5]}
    comparison = load_twins(plant_twins(tmp_path, scores, {"small-unscaled": "small"})).compare(
        "small-unscaled"
    )
    assert (comparison.difference, comparison.outcome) == (-0.5, "no difference")


def test_logged_metrics_are_compared_at_the_end_without_diverged_seeds(tmp_path):
    twins = load_twins(plant_twins(tmp_path, {"baseline": [30, 31], "other": [20, None]}))
    assert twins.compare("other", "loss").value == 2


def test_the_table_sets_the_papers_change_beside_ours_only_where_a_row_corresponds(tmp_path):
    twins = load_twins(plant_twins(tmp_path, {"baseline": [30, 31], "one-head": [30], "unscaled": [5, 6]}))
    table = twin_table(twins, "valid_bleu")
    assert table.loc["one-head", ["difference", "paper_difference"]].tolist() == pytest.approx([-0.5, -0.9])
    assert table["paper"].isna().tolist() == [False, False, True]
    assert twin_table(twins, "valid_perplexity").loc["one-head", "paper"] == 5.29
    assert twin_table(twins, "valid_nll")["paper"].isna().all()
    assert headline(twins) == "2 changes were tried. 1 lowered BLEU. 1 made no clear difference."
    assert twins.budget == "2+2 layers, d_model 16, 100 steps of 2,048 tokens, 1–2 seeds each"


def test_a_users_twins_are_found_below_a_checkpoint_folder(tmp_path):
    folder = plant_twins(tmp_path / "mine", {"baseline": [1]})
    assert find_twins([tmp_path]) == find_twins([folder]) == {"mine": folder}


@pytest.mark.parametrize("content", ["", '{"settings": {}, "runs": []}', '{"settings": 1, "runs": [{}]}'])
def test_damaged_results_are_a_message(tmp_path, content):
    (tmp_path / "twins.json").write_text(content)
    with pytest.raises(InputError, match="damaged"):
        load_twins(tmp_path)


def test_seeds_that_disagree_are_stated_and_not_passed_off_as_no_difference(tmp_path):
    scores = {"baseline": [32, 33], "cold": [20, 32.5], "broken": [2, 20], "steady": [18, 20]}
    twins = load_twins(plant_twins(tmp_path, scores))
    assert twins.compare("cold").verdict.endswith("too erratic to call. Its seeds range from 20.0 to 32.5.")
    verdicts = twin_table(twins, "valid_bleu")["verdict"].dropna().tolist()
    assert verdicts == ["too erratic to call", "lower, erratic", "lower"]
    assert "no clear difference" not in headline(twins)


def test_a_logged_metric_does_not_rest_on_its_last_step(tmp_path):
    plant_twins(tmp_path, {"baseline": [30]})
    norms = {70: 100, 80: 1, 90: 1, 100: 4}
    plant_run(tmp_path / "baseline-seed1", [{"step": step, "grad_norm": n} for step, n in norms.items()])
    assert load_twins(tmp_path).values("baseline", "grad_norm").tolist() == [2]


@pytest.mark.parametrize(("mended", "beaten"), [([27, 28], False), ([40, 41], True)])
def test_the_headline_tells_a_recovery_from_a_gain_on_the_baseline(tmp_path, mended, beaten):
    scores = {"baseline": [32, 33], "broken": [18, 19], "mended": mended}
    said = headline(load_twins(plant_twins(tmp_path, scores, {"mended": "broken"})))
    assert "1 raised BLEU" in said
    assert ("None beat the baseline" not in said) == beaten


def test_the_headline_and_the_colours_follow_the_measure(tmp_path):
    twins = load_twins(plant_twins(tmp_path, {"baseline": [30, 31], "other": [10, 11]}))
    twins.results["valid_perplexity"] = [5.0, 5.1, 9.0, 9.1]
    assert headline(twins, "valid_perplexity") == "1 change was tried. 1 raised validation perplexity."
    marks = [
        twins_chart(twin_table(twins, name), name).data[1] for name in ("valid_bleu", "valid_perplexity")
    ]
    assert [mark.name for mark in marks] == ["Worse: lower", "Worse: higher"]
    assert marks[0].marker.color == marks[1].marker.color


def test_time_is_as_logged_unless_the_steps_were_timed_side_by_side(tmp_path):
    plant_twins(tmp_path, {"baseline": [30], "other": [20]})
    for variant, seconds in {"baseline": 7, "other": 900}.items():
        plant_run(tmp_path / f"{variant}-seed1", [{"step": 100, "loss": 1, "seconds": seconds}])

    def times():
        return twin_points(load_twins(tmp_path), ["baseline", "other"], "loss", "seconds")["seconds"].tolist()

    assert times() == [7, 900]
    (tmp_path / "step_seconds.json").write_text('{"baseline": 0.5, "other": 0.25}')
    assert times() == [50, 25]


def test_bleu_by_length_spans_the_seeds_that_have_it(tmp_path):
    path = plant_twins(tmp_path, {"baseline": [30, 31, 32]}) / "twins.json"
    assert load_twins(tmp_path).by_length(["baseline"]).empty
    collected = json.loads(path.read_text())
    for run, bleu in zip(collected["runs"], (10, 14), strict=False):
        run["test_bleu_by_length"] = [{"shortest": 3, "longest": 9, "sentences": 5, "bleu": bleu}]
    path.write_text(json.dumps(collected))
    table = load_twins(tmp_path).by_length(["baseline"])
    assert table[["mean", "low", "high", "seeds"]].values.tolist() == [[12, 10, 14, 2]]
