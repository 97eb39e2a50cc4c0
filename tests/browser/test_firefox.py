"""A short run in Firefox, through Mozilla's Marionette: Playwright sends commands that Firefox ESR lacks."""

import shutil
import socket
from xml.etree import ElementTree

import pytest
from marionette_driver import By, Wait
from marionette_driver.marionette import Marionette

from tests.browser.driver import INKED, TIMEOUT_SECONDS, WHOLE
from transformer_viz.app.plain_view import PlainView
from transformer_viz.generate.loading import as_made
from transformer_viz.views.walkthrough.report import Report

FIREFOX = shutil.which("firefox-esr") or shutil.which("firefox")
pytestmark = [pytest.mark.browser, pytest.mark.skipif(not FIREFOX, reason="needs firefox on the PATH")]

NO_NETWORK = {"network.dns.disabled": True, "network.proxy.type": 0, "network.trr.mode": 5}
PLOTTED = "document.querySelector('.js-plotly-plot :is(.trace, .hm)')"
PAINTED = """[...document.querySelectorAll('[data-testid="stBidiComponentIsolated"]')]
  .flatMap((host) => [...host.shadowRoot?.querySelectorAll("canvas") ?? []])
  .some((tile) => tile.getContext("2d").getImageData(0, 0, tile.width, tile.height).data.some(Boolean))"""
IDLE = """document.querySelector('[data-test-script-state="notRunning"]')
  && !document.querySelector('[data-stale="true"]')"""
FAULTS = '[data-testid="stException"], [data-testid="stAlertContentError"]'


@pytest.fixture
def firefox(tmp_path):
    """It resolves no name, so nothing outside is reached, and it saves downloads in `tmp_path`."""
    with socket.create_server(("127.0.0.1", 0)) as placeholder:
        port = placeholder.getsockname()[1]
    saving = {"browser.download.folderList": 2, "browser.download.dir": str(tmp_path)}
    browser = Marionette(
        bin=FIREFOX,
        app="fxdesktop",
        port=port,
        headless=True,
        gecko_log=str(tmp_path),
        prefs=NO_NETWORK | saving,
    )
    try:
        browser.start_session()
        browser.set_window_rect(width=1440, height=900)
        yield browser
    finally:
        browser.cleanup()


def test_the_main_pages_draw_and_a_figure_downloads(firefox, server, tmp_path):
    def wait_for(condition):
        script = f"return Boolean({IDLE} && {condition})"
        Wait(firefox, TIMEOUT_SECONDS).until(lambda _: firefox.execute_script(script), message=condition)
        assert [fault.text for fault in firefox.find_elements(By.CSS_SELECTOR, FAULTS)] == []

    def find(selector):
        return firefox.find_element(By.CSS_SELECTOR, selector)

    firefox.navigate(f"{server.url}/?model=en-de&text=The+dog")
    wait_for("document.querySelector('.drawing path')")
    find(".st-key-url-text input").send_keys(" sleeps.")
    wait_for("location.search.includes('sleeps.') && document.querySelector('.translation')")
    wait_for("document.querySelector('.translation')?.innerText.includes('Hund')")  # a rerun replaces it

    for page, drawn in {"attention": PAINTED, "heads": "true", "training": PLOTTED}.items():
        find(f'.st-key-course a[href*="{page}"]').click()
        wait_for(f"document.querySelector('h1')?.innerText === '{page.title()}' && {drawn}")

    find('button.save-image[data-format="svg"]').click()
    (saved,) = Wait(firefox, TIMEOUT_SECONDS).until(
        lambda _: [path for path in tmp_path.glob("*curves.svg") if path.read_bytes().endswith(b"</svg>")]
    )
    assert "Training loss" in ElementTree.parse(saved).getroot().itertext()

    fetched = firefox.execute_script("return performance.getEntriesByType('resource').map(({name}) => name)")
    assert fetched and all(name.startswith((server.url, "data:", "blob:")) for name in fetched)


def test_a_saved_lesson_draws_every_step_and_a_whole_head(firefox, copier, tmp_path):
    file = tmp_path / "lesson.html"
    file.write_text(Report.of(PlainView.of(as_made(copier), "the cat saw the dog")).html(), "utf-8")
    firefox.navigate(file.as_uri())
    root, steps = firefox.find_element(By.CSS_SELECTOR, ".walkthrough"), []
    inked = f"return ({INKED})(document.querySelector('.walkthrough canvas'))"
    for stop in root.find_elements(By.CSS_SELECTOR, ".stop"):
        stop.click()
        steps.append(root.get_attribute("data-step"))
        Wait(firefox, TIMEOUT_SECONDS).until(lambda _: firefox.execute_script(inked), message=steps[-1])
    assert len(set(steps)) == len(steps) > 10

    firefox.find_element(By.CSS_SELECTOR, ".tile").click()
    head = firefox.find_element(By.CSS_SELECTOR, ".open:has(h3)")
    for name in ("Key (K)", "Query (Q)"):
        label = head.find_element(By.XPATH, f".//*[contains(text(), '{name}')]")
        assert firefox.execute_script(f"return ({WHOLE})(arguments[0])", [label]), name
