import json
import re
from contextlib import contextmanager
from pathlib import Path

import psutil
import pytest

from tests.browser.driver import Visitor
from tests.planted_runs import plant_run
from tests.waiting import eventually
from transformer_viz.runs import read_metrics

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


def test_a_visitor_starts_a_run_sees_it_progress_and_alone_can_stop_it(visitor, window, server, small_model):
    page = visitor.open("training", tab="live", model=small_model)
    page.get_by_role("button", name="Start").click()
    with held_after_its_first_steps(server):
        page.get_by_text(re.compile(r"Training: step [1-9]\d+ of")).wait_for()
        page.get_by_text("Cross-attention, head 1").first.wait_for()

        with window.new_page() as other_page:
            other = Visitor(other_page, server).open("training", **visitor.parameters)
            assert other.get_by_role("button", name="Start").count() == 1
            assert other.get_by_role("button", name="End run").count() == 0

        page.get_by_role("button", name="End run").click()
        page.get_by_text(re.compile(r"Stopping: step \d+ of")).wait_for()
    page.get_by_text(re.compile(r"Stopped: step \d+ of")).wait_for()
    visitor.wait().get_by_role("button", name="Start").wait_for()
    page.get_by_role("slider").press("ArrowLeft")
    page.wait_for_url(re.compile("step="))
    visitor.wait().get_by_text(f"At step {visitor.parameters['step']} the best head").wait_for()


def test_a_run_in_progress_refreshes_itself(visitor, listed_folder, small_model):
    folder = plant_run(listed_folder / "going", [{"step": 10, "loss": 5.0}], "running")
    page = visitor.open("training", runs="going", model=small_model)
    assert page.get_by_text("going is in progress: step 10 of 100").count() == 1
    with (folder / "metrics.jsonl").open("a") as log:
        log.write(json.dumps({"step": 20, "loss": 9.0}) + "\n")
    page.get_by_text("step 20 of 100").wait_for()
    page.get_by_text("The loss rose from 5.00").wait_for()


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
    assert last == title.text_content() == chosen
