"""The pages on a phone, and what a new visitor has to fetch."""

import httpx2
import pytest
from playwright.sync_api import expect

from tests.browser.driver import visit
from transformer_viz.app.router import COURSE
from transformer_viz.app.static_files import ROOT

pytestmark = pytest.mark.browser
FETCHED = "performance.getEntriesByType('resource').reduce((bytes, file) => bytes + file.encodedBodySize, 0)"
OVERFLOW = "main => main.scrollWidth - main.clientWidth"
COLLIDING = """(labels) => {
  const boxes = labels.map((label) => label.getBoundingClientRect());
  const meet = (a, b) =>
    a.left + 1 < b.right && b.left + 1 < a.right && a.top + 3 < b.bottom && b.top + 3 < a.bottom;
  return labels.filter((_, at) => boxes.some((other, by) => by !== at && meet(boxes[at], other)))
    .map((label) => label.textContent);
}"""
BACKGROUND = "element => getComputedStyle(element).backgroundColor"


@pytest.fixture(scope="module")
def phone(browser, server):
    with visit(browser, server, dark=True, phone=True) as visitor:
        visitor.open("translate", model="en-de")
        yield visitor


def test_the_first_figure_takes_under_one_and_a_half_megabytes(browser, server):
    with visit(browser, server) as visitor:
        page = visitor.open("translate")
        expect(page.locator(".drawing path").first).to_be_visible()
        assert 500_000 < page.evaluate(FETCHED) < 1_400_000  # the rest comes over the websocket


def test_the_header_hides_what_scrolls_under_it(phone):
    page = phone.page
    header = page.get_by_test_id("stHeader")
    assert header.evaluate(BACKGROUND) == page.get_by_test_id("stApp").evaluate(BACKGROUND)
    assert header.bounding_box()["height"] <= page.get_by_role("heading", level=1).bounding_box()["y"]


@pytest.mark.parametrize("name", [name for part in COURSE.values() for name in part])
def test_the_sidebar_shuts_after_a_choice_and_the_page_does_not_scroll_sideways(phone, name):
    phone.page.get_by_test_id("stExpandSidebarButton").tap()
    page = phone.follow(name)
    expect(page.get_by_test_id("stSidebar")).to_have_attribute("data-collapsed", "true")
    assert page.get_by_test_id("stMain").evaluate(OVERFLOW) == 0


@pytest.mark.parametrize("tab", ["overview", "candidates", "beam", "layers"])
def test_the_words_of_a_translations_figures_stay_apart(phone, tab):
    page = phone.open("translate", model="en-de", tab=tab)
    labels = page.locator(".drawing text, .cartesianlayer .textpoint text")
    assert labels.count() > 10 and labels.evaluate_all(COLLIDING) == []
    assert page.get_by_test_id("stMain").evaluate(OVERFLOW) == 0


def test_a_finger_scrolls_a_wide_chart_and_a_tap_picks_from_it(phone):
    page = phone.open("translate", model="en-de", text="A dog runs.", tab="candidates")
    cell = page.locator(".textpoint").nth(1)
    cell.evaluate("cell => cell.closest('.js-plotly-plot').scrollIntoView({ block: 'center' })")
    y, finger = cell.bounding_box()["y"], page.context.new_cdp_session(page)
    for kind, x in (("touchStart", 300), ("touchMove", 280), ("touchMove", 250), ("touchMove", 240)):
        finger.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": [{"x": x, "y": y}]})
    page.wait_for_function("document.querySelector('.st-key-wide-candidates').scrollLeft > 0")
    finger.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
    assert "prefix" not in phone.wait().url

    cell.tap(force=True)
    expect(page.get_by_text("forced start")).to_be_visible()


def test_scripts_come_compressed_to_those_who_accept_that(server):
    script = max(ROOT.glob("static/js/index.*.js"), key=lambda file: file.stat().st_size)
    with httpx2.Client(base_url=server.url, trust_env=False, timeout=90) as http:
        packed, plain = (
            http.get(script.relative_to(ROOT).as_posix(), headers={"Accept-Encoding": accepted})
            for accepted in ("gzip, deflate", "identity")
        )
    assert packed.content == plain.content == script.read_bytes()
    assert packed.num_bytes_downloaded < plain.num_bytes_downloaded / 3
    assert "javascript" in packed.headers["Content-Type"] and "immutable" in packed.headers["Cache-Control"]


def test_the_twins_chart_has_room_for_its_labels(phone):
    chart = phone.open("experiments").locator(".st-key-figure-twins .js-plotly-plot")
    frame, labels = chart.bounding_box(), chart.locator(".ytick text, .y2tick text")
    boxes = labels.evaluate_all("labels => labels.map(label => label.getBoundingClientRect().toJSON())")
    assert len(boxes) > 10
    assert all(frame["x"] <= box["left"] and box["right"] <= frame["x"] + frame["width"] for box in boxes)
    assert chart.locator(".nsewdrag").bounding_box()["width"] > 200
