from tests.planted_runs import plant_twins
from transformer_viz.views.experiments.results_chart import twins_chart
from transformer_viz.views.experiments.results_table import twin_table
from transformer_viz.views.shared.curve_charts import curve_chart
from transformer_viz.views.shared.run_charts import curve_grid
from transformer_viz.views.shared.theme import PALETTE
from transformer_viz.views.shared.twin_results import load_twins

SCORES = {"baseline": [30, 32], "broken": [None], "unscaled": [10], "same": [30.5]}


def test_a_band_spans_the_seeds_and_a_lone_seed_has_none(tmp_path):
    twins = load_twins(plant_twins(tmp_path, SCORES))
    band, mean, lone = curve_chart(twins.curves(["baseline", "unscaled"], "loss"), "loss").data
    assert list(zip(band.x, band.y, strict=True)) == [(50, 9), (100, 3.2), (100, 3.0), (50, 9)]
    assert (list(mean.y), list(lone.y)) == ([9, 3.1], [9, 1])


def test_a_run_keeps_its_colour_when_an_earlier_one_has_no_data(tmp_path):
    twins = load_twins(plant_twins(tmp_path, SCORES))
    table = twins.curves(["broken", "unscaled"], "loss").query("step == 100")
    assert [line.line.color for line in curve_chart(table, "loss").data] == [PALETTE[1]]


def test_each_seed_is_marked_on_its_variants_row_under_its_verdict(tmp_path):
    figure = twins_chart(twin_table(load_twins(plant_twins(tmp_path, SCORES)), "valid_bleu"), "valid_bleu")
    rows = figure.layout.yaxis.ticktext
    marks = [(t.name, rows[y], x) for t in figure.data for x, y in zip(t.x, t.y, strict=True) if x]
    assert marks == [
        ("Baseline", "Baseline", 30),
        ("Baseline", "Baseline", 32),
        ("Worse: lower", "Unscaled", 10),
        ("No clear difference", "Same", 30.5),
    ]
    assert figure.layout.yaxis2.ticktext[1] == "diverged"


def test_titles_stay_text(tmp_path):
    twins = load_twins(plant_twins(tmp_path, SCORES, titles={"unscaled": "<b>$x$</b>"}))
    overview = twins_chart(twin_table(twins, "valid_bleu"), "valid_bleu")
    curve = curve_chart(twins.curves(["unscaled"], "loss"), "loss")
    assert overview.layout.yaxis.ticktext[2] == curve.data[0].name == "&lt;b&gt;&#36;x&#36;&lt;/b&gt;"


def test_a_grid_names_each_run_once_and_says_what_is_not_logged(tmp_path):
    twins = load_twins(plant_twins(tmp_path, SCORES))
    figure = curve_grid({name: twins.curves(["baseline", "unscaled"], name) for name in ("lr", "loss")})
    assert [trace.name for trace in figure.data if trace.showlegend] == ["Baseline", "Unscaled"]
    assert (figure.data[0].text, figure.data[0].yaxis) == ("not logged yet", "y")
