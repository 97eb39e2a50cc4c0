"""The frame on a phone, and what a new visitor has to fetch."""

import httpx2
import pytest
from playwright.sync_api import expect

from tests.browser.driver import visit
from transformer_viz.app.static_files import ROOT

pytestmark = pytest.mark.browser
SERIF_FETCHED = "performance.getEntriesByType('resource').some((file) => file.name.includes('SourceSerif'))"
BACKGROUND = "element => getComputedStyle(element).backgroundColor"


def test_the_header_hides_what_scrolls_under_it_and_the_sidebar_shuts_after_a_choice(
    browser, server, small_model
):
    with visit(browser, server, dark=True, phone=True) as visitor:
        page = visitor.open("schedule", model=small_model)
        assert not page.evaluate(SERIF_FETCHED)
        header, sidebar = page.get_by_test_id("stHeader"), page.get_by_test_id("stSidebar")
        assert header.evaluate(BACKGROUND) == page.get_by_test_id("stApp").evaluate(BACKGROUND)
        assert header.bounding_box()["height"] <= page.get_by_role("heading", level=1).bounding_box()["y"]

        page.get_by_test_id("stExpandSidebarButton").tap()
        expect(sidebar).to_have_attribute("data-collapsed", "false")
        visitor.follow("scaling")
        expect(sidebar).to_have_attribute("data-collapsed", "true")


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
