"""The Scaling, Positions and Schedule pages, without a browser."""

import math
import re
import shutil

import pytest

from tests.headless import run_page
from tests.hugging_face_models import bart_parts, save, t5_parts
from tests.planted_runs import plant_run

OF_THE_MODEL = [
    ("scaling", "switch"),
    *(("positions", tab) for tab in ("encoding", "offsets", "sentence", "norms")),
    ("schedule", "formula"),
]


@pytest.fixture(scope="module")
def models(tiny_folder, make_checkpoint, tmp_path_factory):
    return {
        "small": tiny_folder,
        "bare": make_checkpoint(positions="none", score_scale="none", scale_embeddings=False),
        "t5": f"hf:{save(tmp_path_factory.mktemp('t5'), *t5_parts())}",
        "bart": f"hf:{save(tmp_path_factory.mktemp('bart'), *bart_parts())}",
    }


def words(app):
    elements = [*app.markdown, *app.caption, *app.info, *app.error]
    return " ".join(element.value for element in elements).replace("\\", "")


def charts(app):
    return app.get("plotly_chart")


@pytest.mark.parametrize("model", ["small", "bare", "t5", "bart"])
@pytest.mark.parametrize(("page", "tab"), OF_THE_MODEL)
def test_any_model_draws_with_one_word_and_edits(models, model, page, tab):
    app = run_page(page, tab=tab, model=models[model], text="cat", edits="cross.1.1,x2.0")
    assert charts(app)
    assert not app.error


@pytest.mark.parametrize(
    ("page", "tab"), [("scaling", "switch"), ("positions", "encoding"), ("schedule", "formula")]
)
def test_nonsense_in_the_url_gives_the_default_view(tiny_folder, page, tab):
    names = "kind layer head divisor measure positions waves d_model warmup factor steps compare log"
    nonsense = run_page(page, tab=tab, model=tiny_folder, **dict.fromkeys(names.split(), "-1e999"))
    plain = run_page(page, tab=tab, model=tiny_folder)
    assert [chart.proto.spec for chart in charts(nonsense)] == [chart.proto.spec for chart in charts(plain)]


def test_t5_is_described_by_what_it_has(models):
    assert "T5 has no √d_k" in words(run_page("scaling", tab="switch", model=models["t5"], text="cat"))
    assert "learned a bias" in words(run_page("positions", model=models["t5"], text="cat"))


def test_the_switch_names_its_limit_and_can_be_kept(tiny_folder):
    app = run_page("scaling", tab="switch", model=tiny_folder, text="cat", edits="cross.1.1,x2.0")
    assert "sensitivity only" in words(app)
    next(button for button in app.button if button.label == "Keep it on every page").click().run()
    assert f"cross.1.1,x{8**0.5}" in app.query_params["edits"]


@pytest.mark.parametrize(("page", "tab"), [("scaling", "trained"), ("positions", "shuffle")])
def test_the_twins_take_an_example_in_place_of_chinese(page, tab):
    app = run_page(page, tab=tab, model="zh-en", text="我喜欢狗。")
    assert "Each twin reads English only" in words(app)
    assert charts(app)
    assert not app.error


def test_the_twins_take_an_example_in_place_of_a_sentence_too_long_for_them(models):
    app = run_page(
        "scaling", tab="trained", model=models["t5"], text="cat " + "#" * 400
    )  # for T5, one unknown token
    assert "the app's limit is 160" in words(app)
    assert charts(app)


@pytest.mark.parametrize(
    "parameters", [{"tab": "trained", "one_head": 1}, {"tab": "related", "question": "narrow"}]
)
def test_the_twins_other_views_draw_and_state_their_budget(parameters):
    app = run_page("scaling", text="Hello", **parameters)
    assert any("steps of" in caption.help for caption in app.caption)
    assert not app.error


def test_one_word_cannot_be_shuffled():
    assert "two different words" in words(run_page("positions", tab="shuffle", text="Hello."))


def test_a_damaged_log_leaves_the_formula(tiny_folder, tmp_path):
    folder = plant_run(shutil.copytree(tiny_folder, tmp_path / "run"))
    (folder / "metrics.jsonl").write_text("{oops\n")
    app = run_page("schedule", model=folder)
    assert "damaged" in words(app)
    assert charts(app)


@pytest.mark.parametrize(
    ("model", "scores"), [("small", "qK^top / sqrt{d_k}"), ("bare", "qK^top"), ("t5", "qK^top + b")]
)
def test_the_formula_inside_a_head_is_the_models_own(models, model, scores):
    app = run_page("attention", tab="inside", kind="encoder", model=models[model], text="cat", target="dog")
    assert f"{{softmax}}({scores})" in words(app)


def test_barts_input_norm_is_not_denied(models):
    assert "only once its position is added" in words(
        run_page("positions", tab="norms", model=models["bart"], text="cat")
    )


@pytest.mark.parametrize(("page", "tab"), [("scaling", "trained"), ("positions", "shuffle")])
def test_the_twins_take_an_example_in_place_of_letters(letters_folder, page, tab):
    assert "Each twin reads English only" in words(run_page(page, tab=tab, model=letters_folder))


def test_typing_the_papers_sizes_gives_the_papers_peak_whatever_the_runs_factor():
    app = run_page("schedule", d_model=512, warmup=4000)
    assert app.number_input(key="url-factor").value == 1
    assert f"peak {(512 * 4000) ** -0.5:.3g} at step 4,000" in charts(app)[0].proto.spec
    assert charts(run_page("schedule", factor=0, log=1))


def test_the_sweep_says_why_two_keys_spread_by_less_than_one(tiny_folder):
    said = " ".join(caption.help for caption in run_page("scaling", model=tiny_folder, keys=2).caption)
    assert f"should give {math.pi**-0.5:.2f}" in said  # half the mean gap between two normal draws
    assert float(re.search(r"undivided, ([\d.]+) by √d_k and", said)[1]) == pytest.approx(0.56, abs=0.03)


@pytest.mark.parametrize(("family", "head"), [("gpt2", True), ("bert", True), ("bert", False)])
def test_a_single_stack_draws(tiny_of, family, head):
    app = run_page("scaling", tab="switch", model=tiny_of(family, head).name, text="the cat saw")
    assert charts(app)
    assert not app.error, words(app)
