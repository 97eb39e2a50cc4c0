import shutil

import pytest
from playwright.sync_api import expect

from tests.browser.driver import CHROMIUM, TIMEOUT_SECONDS, Visitor, chromium, serve, visit

expect.set_options(timeout=TIMEOUT_SECONDS * 1000)


@pytest.fixture(scope="session")
def listed_folder(tmp_path_factory):
    """The server lists every checkpoint in here, also those added while it runs."""
    return tmp_path_factory.mktemp("listed")


@pytest.fixture(scope="session")
def small_model(listed_folder, tiny_folder):
    """What `?model=` takes for an untrained checkpoint with 3+2 layers and 2 heads."""
    return str(shutil.copytree(tiny_folder, listed_folder / "small"))


@pytest.fixture(scope="session")
def server(listed_folder, small_model, tmp_path_factory):
    with serve("--checkpoints", listed_folder, cwd=tmp_path_factory.mktemp("elsewhere")) as server:
        yield server


@pytest.fixture(scope="package")
def browser():
    if not CHROMIUM:
        pytest.skip("needs chromium on the PATH")
    with chromium() as browser:
        yield browser


@pytest.fixture(scope="package")
def window(browser, server):
    """Shared, so that Streamlit's scripts are fetched and compiled once."""
    with visit(browser, server) as first:
        yield first.page.context


@pytest.fixture
def visitor(window, server):
    """A fresh tab. Asking for anything outside the server fails the test."""
    with window.new_page() as page:
        visitor = Visitor(page, server)
        yield visitor
    assert visitor.outside_requests == []
