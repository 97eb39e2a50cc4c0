"""Serving the app on loopback and driving it in Chromium. Tests, benchmarks and scripts share this."""

import os
import shutil
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import parse_qsl, urlencode, urlsplit

from playwright.sync_api import Browser, Locator, Page, sync_playwright

TIMEOUT_SECONDS = 90
CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")

INKED = """(canvas) => canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height).data
  .some((byte) => byte > 0)"""
WHOLE = """(text) => {
  const [own, stage] = [text, text.parentElement].map((element) => element.getBoundingClientRect());
  return own.left >= stage.left - 1 && own.right <= stage.right + 1 && own.top >= stage.top }"""

_NOTE_A_RUN = """() => {
  window.ran = false;
  new MutationObserver(() => window.ran = true).observe(
    document.querySelector('[data-testid="stApp"]'), {attributeFilter: ["data-test-script-state"]});
}"""
# Running, or with something stale or still loading.
BUSY = """(document.querySelector('[data-testid="stApp"]')?.dataset.testScriptState !== "notRunning"
  || !document.querySelector('h1, [data-testid="stException"]')
  || document.querySelector('[data-stale="true"], [data-testid="stSkeleton"], [data-testid="stSpinner"]')
  || [...document.querySelectorAll('[data-testid="stPlotlyChart"]')].some(
    (chart) => chart.checkVisibility()
      && !chart.querySelector(".main-svg")?.checkVisibility({ visibilityProperty: true })))"""
# For a few frames in a row: one run can start another.
_DRAWN = f"() => (window.idlePolls = {BUSY} ? 0 : window.idlePolls + 1) > 4"


@dataclass(frozen=True)
class Server:
    url: str
    pid: int


@contextmanager
def serve(*arguments: object, cwd: Path | None = None) -> Iterator[Server]:
    """Run `transformer-viz` with these arguments on a free loopback port."""
    with socket.create_server(("127.0.0.1", 0)) as placeholder:
        port = placeholder.getsockname()[1]
    command = [sys.executable, "-m", "transformer_viz", "--port", str(port), *map(str, arguments)]
    environment = os.environ | {"STREAMLIT_SERVER_HEADLESS": "true", "HF_HUB_OFFLINE": "1"}
    process = subprocess.Popen(command, cwd=cwd, env=environment, stdout=subprocess.DEVNULL)
    try:
        deadline = time.monotonic() + TIMEOUT_SECONDS
        while not _listening(port):
            if process.poll() is not None or time.monotonic() > deadline:
                raise RuntimeError("The app did not start.")
            time.sleep(0.02)
        yield Server(f"http://127.0.0.1:{port}", process.pid)
    finally:
        process.kill()
        process.wait()


@contextmanager
def chromium() -> Iterator[Browser]:
    """The Chromium on PATH, or else Playwright's own. It resolves no name, so nothing outside is reached."""
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=CHROMIUM,
            args=["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", "--no-proxy-server"],
        )
        try:
            yield browser
        finally:
            browser.close()


class Visitor:
    """One browser tab on the app. `page` is Playwright's."""

    def __init__(self, page: Page, server: Server) -> None:
        self.page, self.server = page, server
        self.outside_requests: list[str] = []
        page.set_default_timeout(TIMEOUT_SECONDS * 1000)
        page.on("request", lambda request: self._note(request.url))

    def open(self, path: str, **parameters: object) -> Page:
        """Go to a page, as in `open("attention", text="A dog runs.")`, and wait until it is drawn."""
        self.page.goto(f"{self.server.url}/{path}?{urlencode(parameters, doseq=True)}".rstrip("?"))
        return self.wait()

    def wait(self) -> Page:
        """Wait until the page has been drawn. A traceback on it raises."""
        self.page.evaluate("window.idlePolls = 0")
        self.page.wait_for_function(_DRAWN, polling=50)
        if tracebacks := self.page.get_by_test_id("stException").all_inner_texts():
            raise AssertionError(tracebacks[0])
        return self.page

    def click(self, control: Locator) -> Page:
        """Click what reruns the page, and wait until that run has been drawn."""
        self.page.evaluate(_NOTE_A_RUN)
        control.click()
        self.page.wait_for_function("window.ran", polling=50)
        return self.wait()

    def open_tab(self, label: str) -> Page:
        tab = self.page.get_by_role("tab", name=label, exact=True)
        return self.wait() if tab.get_attribute("aria-selected") == "true" else self.click(tab)

    def follow(self, name: str) -> Page:
        """Go to another page, such as "attention", by its link in the sidebar."""
        link = self.page.locator(f'.st-key-course a[href^="{name}"]')
        title = link.locator("p").evaluate("label => label.firstChild.textContent.trim()")
        link.click()
        self.page.get_by_role("heading", level=1, name=title).wait_for()
        return self.wait()

    @property
    def parameters(self) -> dict[str, str]:
        """Those in the address bar."""
        return dict(parse_qsl(urlsplit(self.page.evaluate("location.href")).query, keep_blank_values=True))

    def _note(self, url: str) -> None:
        if not url.startswith((self.server.url, "data:", "blob:", "about:")):
            self.outside_requests.append(url)


@contextmanager
def visit(browser: Browser, server: Server, dark: bool = False, phone: bool = False) -> Iterator[Visitor]:
    """A visitor with a 1440 × 900 window, or a 390 × 844 touch screen."""
    scheme = "dark" if dark else "light"
    size = {"width": 390, "height": 844} if phone else {"width": 1440, "height": 900}
    with browser.new_context(viewport=size, color_scheme=scheme, has_touch=phone) as context:
        yield Visitor(context.new_page(), server)


def _listening(port: int) -> bool:
    with socket.socket() as client:
        return client.connect_ex(("127.0.0.1", port)) == 0
