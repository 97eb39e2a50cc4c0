import json
import re
import shutil
from contextlib import contextmanager
from itertools import pairwise
from pathlib import Path
from urllib.parse import urlencode

import psutil
import pytest
from filelock import FileLock
from playwright.sync_api import expect

from tests.browser.driver import visit
from tests.planted_runs import plant_run
from tests.waiting import eventually
from transformer_viz.core.files import SHIPPED_CHECKPOINTS
from transformer_viz.store.runs import read_metrics, read_rows
from transformer_viz.training.folder import write_json

pytestmark = pytest.mark.browser

# A frame is gone in a moment, so the page keeps the record.
RECORD_FRAMES = """(chart) => {
  window.titles = [];
  chart.on("plotly_animatingframe", ({frame}) => window.titles.push(frame.layout.annotations.at(-1).text));
  chart.on("plotly_animated", () => window.played = true);
}"""


@contextmanager
def held_after_its_first_steps(server):
    """Suspend the server's trainer, which on a fast machine would finish before the browser has looked."""
    (trainer,) = eventually(psutil.Process(server.pid).children)
    assert eventually(lambda: "--out" in trainer.cmdline())
    assert eventually(lambda: len(read_metrics(Path(trainer.cmdline()[-1]))) > 3)
    trainer.suspend()
    try:
        yield
    finally:
        trainer.resume()


def test_a_visitor_starts_a_run_sees_it_progress_and_alone_can_stop_it(visitor, browser, server, small_model):
    page = visitor.open("training", tab="live", model=small_model, switches="pre-norm")
    page.get_by_role("button", name="Start").click()
    with held_after_its_first_steps(server):
        page.get_by_text(re.compile(r"Training: step [1-9]\d+ of")).wait_for()
        page.get_by_text("Cross-attention, head 1").first.wait_for()

        with visit(browser, server) as stranger:
            other = stranger.open("training", **visitor.parameters)
            assert other.get_by_role("button", name="Start").count() == 1
            assert other.get_by_role("button", name="End run").count() == 0

        page.goto(f"{server.url}/training?{urlencode({'tab': 'live', 'model': small_model})}")
        expect(page.get_by_test_id("stMultiSelect")).to_contain_text("Pre-norm")
        page.get_by_text("Cross-attention, head 1").first.wait_for()
        below = page.locator(".st-key-downloads-live-curves")
        place = below.bounding_box()
        page.get_by_role("button", name="End run").click()
        page.get_by_text(re.compile(r"Stopping: step \d+ of")).wait_for()
    page.get_by_text(re.compile(r"Stopped: step \d+ of")).wait_for()
    visitor.wait().get_by_role("button", name="Start").wait_for()
    assert below.bounding_box() == place
    page.context.clear_cookies(name="transformer-viz-visitor")
    page.get_by_role("slider").press("ArrowLeft")
    page.wait_for_url(re.compile("step="))
    visitor.wait().get_by_text(f"At step {visitor.parameters['step']} the best head").wait_for()


def log_step(folder, step, loss):
    with (folder / "metrics.jsonl").open("a") as log:
        log.write(json.dumps({"step": step, "loss": loss}) + "\n")


def test_a_run_in_progress_grows_in_one_plot_that_keeps_its_zoom_and_place(
    visitor, listed_folder, small_model
):
    rows = [{"step": 5, "loss": 6.0}, {"step": 10, "loss": 5.0}]
    folder = plant_run(listed_folder / "going", rows, "running")
    page = visitor.open("training", runs="going", model=small_model)
    assert page.get_by_text("going is in progress: step 10 of 100").count() == 1
    panel = page.locator(".nsewdrag").first
    plot = page.locator(".js-plotly-plot").first.element_handle()
    panel.drag_to(panel, source_position={"x": 40, "y": 20}, target_position={"x": 160, "y": 120}, force=True)
    page.wait_for_function("plot => plot.layout.xaxis.autorange === false", arg=plot)
    zoom, place = plot.evaluate("plot => plot.layout.xaxis.range"), plot.bounding_box()

    log_step(folder, 20, 9.0)
    page.get_by_text("The loss rose from 5.00").wait_for()
    record = json.loads((folder / "run.json").read_text())
    write_json(folder / "run.json", record | {"status": "finished"})
    page.get_by_text("going has finished: step 20 of 100").wait_for()
    page.wait_for_function("plot => plot.data[0].x.length === 3", arg=plot)
    assert (plot.evaluate("plot => plot.layout.xaxis.range"), plot.bounding_box()) == (zoom, place)


def test_a_new_snapshot_waits_until_play_has_ended(visitor, listed_folder, small_model):
    folder = plant_run(listed_folder / "playing", status="running")
    shots = read_rows(SHIPPED_CHECKPOINTS / "twin-baseline" / "snapshots.jsonl")
    lines = [json.dumps(shots[0] | {"step": step}) + "\n" for step in range(21)]
    (folder / "snapshots.jsonl").write_text("".join(lines[:20]))
    page = visitor.open("training", tab="replay", runs="playing", model=small_model)
    play = page.get_by_text("Play from the start")
    page.locator(".js-plotly-plot").filter(has=play).evaluate(RECORD_FRAMES)
    play.click(force=True)
    with (folder / "snapshots.jsonl").open("a") as log:
        log.write(lines[20])
    page.wait_for_function("window.played")
    assert "step" not in visitor.parameters
    assert [title.split()[-1] for title in page.evaluate("window.titles")] == list(map(str, range(20)))
    expect(page.locator(".annotation-text").last).to_contain_text("step 20")


def test_a_refresh_leaves_the_slider_where_the_visitor_holds_it(visitor, listed_folder, small_model):
    folder = plant_run(listed_folder / "dragged", [{"step": 1, "loss": 5.0}], "running")
    shot = read_rows(SHIPPED_CHECKPOINTS / "twin-baseline" / "snapshots.jsonl")[0]
    lines = [json.dumps(shot | {"step": step}) + "\n" for step in range(12)]
    (folder / "snapshots.jsonl").write_text("".join(lines[:11]))
    page = visitor.open("training", tab="replay", runs="dragged", model=small_model)
    slider = page.get_by_test_id("stSlider")
    shown, track = slider.get_by_test_id("stSliderThumbValue"), slider.bounding_box()
    thumb = shown.locator("..").bounding_box()
    page.mouse.move(thumb["x"] + thumb["width"] / 2, level := thumb["y"] + thumb["height"] / 2)
    page.mouse.down()
    page.mouse.move(track["x"] + track["width"] / 2, level, steps=4)
    expect(shown).to_have_text("5")
    (folder / "snapshots.jsonl").write_text("".join(lines))
    log_step(folder, 11, 4.0)
    page.get_by_text("in progress: step 11 of").wait_for()
    assert shown.text_content() == "5"
    page.mouse.up()
    page.get_by_text("dragged at step 5 writes").wait_for()


def test_a_killed_run_that_is_resumed_is_followed_again(visitor, listed_folder, small_model):
    folder = plant_run(listed_folder / "resumed", [{"step": 5, "loss": 6.0}], "running")
    (folder / ".lock").touch()
    page = visitor.open("training", runs="resumed", model=small_model)
    assert page.get_by_text("Its trainer is gone").count() == 1
    with FileLock(folder / ".lock"):
        log_step(folder, 10, 5.0)
        page.get_by_text("resumed is in progress: step 10").wait_for()
        expect(page.get_by_text("Its trainer is gone")).to_have_count(0)


def test_the_titles_of_four_runs_keep_apart_in_a_narrow_window(visitor, listed_folder, small_model):
    names = [f"a-long-name-for-a-run-with-seed-{seed}" for seed in range(4)]
    for name in names:
        weights = shutil.ignore_patterns("*.safetensors")
        shutil.copytree(SHIPPED_CHECKPOINTS / "twin-baseline", listed_folder / name, ignore=weights)
    visitor.page.set_viewport_size({"width": 1280, "height": 720})
    for tab in ("saturation", "replay"):
        page = visitor.open("training", tab=tab, runs=names, model=small_model)
        boxes = [title.bounding_box() for title in page.locator(".annotation-text").all()]
        assert len(boxes) == 4 and all(a["x"] + a["width"] < b["x"] for a, b in pairwise(boxes))
    for name in names:
        shutil.rmtree(listed_folder / name)


def test_play_replays_the_attention_from_step_0_to_the_chosen_step(visitor):
    page = visitor.open("training", tab="replay", model="twin-baseline")
    title = page.locator(".annotation-text").last
    chosen = title.text_content()
    chart = page.locator(".js-plotly-plot").last
    chart.evaluate(RECORD_FRAMES)
    page.get_by_text("Play from the start").click(force=True)
    page.wait_for_function("window.played")
    first, *_, last = page.evaluate("window.titles")
    assert "step 0" in first and "step 0" not in chosen
    assert last.replace("<br>", "") == title.text_content() == chosen
