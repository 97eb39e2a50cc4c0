from contextlib import contextmanager
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.browser.driver import INKED, WHOLE
from transformer_viz.app.plain_view import PlainView
from transformer_viz.core.language import speaking
from transformer_viz.generate.loading import as_made
from transformer_viz.views.walkthrough.report import Report

pytestmark = pytest.mark.browser

LAPTOP = {"width": 1366, "height": 768}
MARKUP = "</script><img src=x onerror=document.title=7> <!-- {x}"
SPILLING = """(root) => [...root.querySelectorAll(".words, .equations, .controls")]
  .filter((box) => box.scrollHeight > box.clientHeight + 1 || box.scrollWidth > box.clientWidth + 1)
  .map((box) => box.textContent)"""


def expect_step(page, name):
    expect(page.locator(".walkthrough")).to_have_attribute("data-step", name)


def walk(page):
    """Every step, each of which must draw something and keep its words in their box."""
    root = page.locator(".walkthrough")
    for _ in range(root.locator(".stop").count()):
        name = root.get_attribute("data-step")
        assert root.evaluate(SPILLING) == [] and root.locator("canvas").evaluate(INKED), name
        assert not {"NaN", "undefined"} & set(root.inner_text().split()), name
        yield name
        page.keyboard.press("ArrowRight")


def point_at(page, text):
    box = page.locator(".stage .token").get_by_text(text, exact=True).first.bounding_box()
    page.mouse.move(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)


@pytest.fixture
def saved(browser, tmp_path):
    """Opens a report from the disk, offline. A script's error or any request fails the test."""

    @contextmanager
    def open_report(model, text, language="en", motion="reduce"):
        file = tmp_path / "lesson.html"
        with speaking(language):
            file.write_text(Report.of(PlainView.of(as_made(model), text)).html(), "utf-8")
        with browser.new_context(viewport=LAPTOP, offline=True, reduced_motion=motion) as context:
            page, troubles = context.new_page(), []
            page.on("pageerror", lambda error: troubles.append(error.stack))
            page.on(
                "request", lambda request: request.is_navigation_request() or troubles.append(request.url)
            )
            page.goto(file.as_uri())
            yield page
            assert troubles == []

    return open_report


@pytest.mark.parametrize("language", ["en", "zh"])
def test_every_step_fits_a_laptop_and_none_calls_the_server(visitor, language):
    page, sent = visitor.page, []
    page.set_viewport_size(LAPTOP)
    page.emulate_media(reduced_motion="reduce")
    page.on("websocket", lambda socket: socket.on("framesent", lambda frame: sent.append(frame)))
    visitor.open("walkthrough", lang=language, model="en-de")
    expect_step(page, "overview")
    sent.clear()
    for name in walk(page):
        assert page.get_by_test_id("stMain").evaluate("(main) => main.scrollHeight <= main.clientHeight"), (
            name
        )
    assert sent == [] and visitor.parameters["step"] == "next"


def test_the_step_outlasts_typing_a_reload_and_a_visit_to_the_deeper_page(visitor, small_model):
    visitor.page.emulate_media(reduced_motion="reduce")
    page = visitor.open("walkthrough", model=small_model, text="the cat", step="scores")
    page.get_by_role("button", name="Next").click()
    expect_step(page, "scale")

    box = page.get_by_role("textbox", name="Sentence")
    box.fill("")
    expect(page.locator(".walkthrough")).to_have_count(0)
    box.fill("the dog saw")
    box.press("ArrowLeft")
    expect(page.locator(".stage")).to_contain_text("saw")
    expect_step(visitor.wait(), "scale")
    assert visitor.parameters == {"model": small_model, "text": "the dog saw", "step": "scale"}
    page.reload()
    expect_step(page, "scale")

    page.get_by_role("link", name="Go deeper: Scaling").click()
    page.get_by_role("heading", level=1, name="Scaling").wait_for()
    assert visitor.parameters == {"model": small_model, "text": "the dog saw"}
    page.go_back()
    expect_step(page, "scale")
    page.keyboard.press("ArrowLeft")
    expect_step(page, "scores")


def test_the_button_saves_the_report_in_the_visitors_language(visitor, small_model):
    page = visitor.open("walkthrough", model=small_model, text="the cat", lang="zh")
    with page.expect_download() as download:
        page.locator(".walkthrough .save").click()
    content = Path(download.value.path()).read_text("utf-8")
    assert '<html lang="zh">' in content and "cat</h1>" in content


def test_pointing_follows_a_token_and_shows_its_real_weights(saved, tiny_of):
    model = tiny_of("bert")
    tour = Report.of(PlainView.of(model, "the cat [MASK] dog")).tour
    with saved(model, "the cat [MASK] dog") as page:
        page.get_by_role("button", name="Scores become attention").click()
        point_at(page, "dog")
        expect(page.locator(".readout b")).to_have_text("dog")
        top = tour.trace.attention["encoder"][tour.main.layer, tour.main.head, 4].max()
        shown = page.locator(".walkthrough .figure.followed").inner_text()
        assert float(shown.strip(">%")) == pytest.approx(100 * top, abs=1)
        expect(page.locator(".prose")).to_contain_text(f"dog gives {shown} of its attention")
        page.mouse.move(0, 0)
        expect(page.locator(".readout b")).to_have_text("[MASK]")

        point_at(page, "cat")
        page.mouse.down()
        page.mouse.up()
        page.get_by_role("button", name="Next").click()
        expect(page.locator(".readout b")).to_have_text("cat")
        expect(page.locator(".prose")).to_contain_text("and cat takes of each")


@pytest.mark.parametrize(
    ("family", "head", "text", "language"),
    [
        ("llama", True, "a", "zh"),
        ("llama", True, "cat " * 100, "en"),
        ("bert", False, "the cat", "en"),
        ("classifier", True, "the cat", "en"),
        ("chat", True, "the cat", "en"),
    ],
    ids=["one token", "long", "no head", "classifier", "chat"],
)
def test_a_report_draws_every_step_offline(saved, tiny_of, family, head, text, language):
    with saved(tiny_of(family, head), text, language) as page:
        assert "stack" in list(walk(page))


def test_a_report_keeps_text_as_text_and_opens_any_head(saved, tiny_of):
    with saved(tiny_of("gpt2"), MARKUP) as page:
        assert list(walk(page))[-1] == "next"
        assert page.locator("h1").inner_text() == MARKUP and page.title().startswith(MARKUP)
        assert page.locator("img").count() == 0 and page.locator(".tile").count() == 4
        page.get_by_title("layer 1, head 0").click()
        expect(page.locator(".open h3")).to_contain_text("layer 1, head 0")


def test_play_moves_on_until_the_visitor_steps_in_and_motion_can_be_refused(saved, copier):
    with saved(copier, "the cat", motion="no-preference") as page:
        page.clock.install()
        page.clock.pause_at(page.evaluate("Date.now() / 1000 + 60"))
        page.get_by_role("button", name="Play").click()
        expect_step(page, "tokens")
        assert page.locator(".moving").count() == 1
        page.clock.fast_forward(10_000)
        expect_step(page, "embeddings")

        page.emulate_media(reduced_motion="reduce")
        page.get_by_role("button", name="Back").click()
        assert page.locator(".moving").count() == 0
        page.clock.fast_forward(30_000)
        expect_step(page, "tokens")


def test_on_a_phone_a_report_shows_the_whole_picture_and_opens_a_tapped_head_in_sight(saved, copier):
    with saved(copier, "the cat saw the dog and the red cat runs") as page:
        page.set_viewport_size({"width": 390, "height": 700})
        page.keyboard.press("ArrowRight")
        page.locator(".walkthrough .stage .token").get_by_text("the").first.wait_for()
        point_at(page, "the")
        expect(page.locator(".prose")).to_contain_text("where the is number")
        page.locator(".tile").first.click()
        expect(page.locator(".open")).to_be_in_viewport(ratio=0.95)
        assert all(
            page.locator(".open").get_by_text(name).evaluate(WHOLE) for name in ("Key (K)", "Query (Q)")
        )
        assert page.evaluate("document.documentElement.scrollWidth") == 390
