"""Two servers behind the real Caddy."""

import shutil
import signal
import socket
from urllib.parse import urlsplit

import httpx2
import psutil
import pytest
from playwright.sync_api import expect
from websockets.sync.client import connect

from tests.browser.driver import visit
from tests.browser.proxy import serve_behind_proxy
from tests.waiting import eventually

pytestmark = [pytest.mark.browser, pytest.mark.skipif(not shutil.which("caddy"), reason="needs caddy")]
COOKIE = "transformer_viz_server"


@pytest.fixture(scope="module")
def proxy(small_model, tmp_path_factory):
    with serve_behind_proxy(2, "--allow-model", small_model, cwd=tmp_path_factory.mktemp("class")) as proxy:
        yield proxy
        command = psutil.Process(proxy.pid)
        children = command.children()
        for _ in range(2):  # as closing its terminal does; Caddy ignores this signal
            command.send_signal(signal.SIGHUP)
        assert children and eventually(lambda: not any(child.is_running() for child in children))


@pytest.fixture(scope="module")
def student(browser, proxy):
    with visit(browser, proxy) as visitor:
        yield visitor
    assert visitor.outside_requests == []


def sockets(pid, status):
    return [one for one in psutil.Process(pid).net_connections() if one.status == status]


def test_everything_listens_on_loopback_and_caddy_has_no_admin_port(proxy):
    listening = [
        one.laddr for child in psutil.Process(proxy.pid).children() for one in sockets(child.pid, "LISTEN")
    ]
    expected = [server.url for server in (proxy, *proxy.behind)]
    assert sorted(f"http://{ip}:{port}" for ip, port in listening) == sorted(expected) and len(expected) == 3


def test_newcomers_are_spread_and_then_stay(proxy):
    with httpx2.Client(base_url=proxy.url, trust_env=False, timeout=90) as http:
        given = set()
        for _ in range(40):
            http.cookies.clear()
            given.add(http.get("/_stcore/health").cookies[COOKIE])
        assert len(given) == 2
        assert all(COOKIE not in http.get("/_stcore/health").cookies for _ in range(10))


def test_a_browser_may_know_the_machine_by_any_name(proxy):
    with (
        socket.create_connection(("127.0.0.1", urlsplit(proxy.url).port)) as line,
        connect("ws://lectern.test/_stcore/stream", sock=line, origin="http://lectern.test") as stream,
    ):
        assert stream.response.status_code == 101


def test_a_visitor_through_it_opens_only_what_is_listed(student, tiny_folder):
    page = student.open("translate", model=tiny_folder)
    expect(page.get_by_text("There is no model")).to_be_visible()
    assert "model" not in student.parameters


def test_uploads_and_downloads_work_and_a_visitor_outlives_their_server(student, proxy, small_model):
    def upload_and_download(name):
        if not page.locator("input[type=file]").count():
            page.get_by_role("button", name="Use your own").click()
        file = {"name": name, "mimeType": "text/plain", "buffer": b"the cat runs\tdie Katze\n"}
        page.locator("input[type=file]").set_input_files(file)
        page.get_by_text(name).first.wait_for()
        page.get_by_text("1 uploaded pair").wait_for()
        page.keyboard.press("Escape")
        with student.wait().expect_download() as download:
            page.locator(".st-key-figure-head-map").get_by_role("button", name="CSV").click()
        assert download.value.path().read_text("utf-8-sig").startswith("kind,layer,head")

    page = student.open("heads", model=small_model)
    upload_and_download("first.tsv")

    student.open("translate", model=small_model, text="the cat", beam=1)

    def still_connected():  # only the websocket outlasts the proxy's idle connections
        connected = [server for server in proxy.behind if sockets(server.pid, "ESTABLISHED")]
        return connected if len(connected) == 1 else None

    (theirs,) = eventually(still_connected)
    psutil.Process(theirs.pid).kill()
    state = page.get_by_test_id("stApp")
    page.evaluate("window.sameDocument = true")
    assert eventually(lambda: (now := still_connected()) and now[0].pid != theirs.pid)
    expect(state).to_have_attribute("data-test-connection-state", "CONNECTED")
    box = student.wait().get_by_role("textbox", name="Sentence")
    expect(box).to_have_value("the cat")
    box.fill("a dog")
    page.wait_for_url("**text=a+dog*")
    assert student.parameters["model"] == small_model and page.evaluate("window.sameDocument")

    student.open("heads", model=small_model)
    upload_and_download("second.tsv")
    assert eventually(lambda: len(proxy.behind) == 2)
