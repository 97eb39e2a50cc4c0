"""Downloads, from a stand-in for the hub on a loopback port."""

import hashlib
import json
import os
import socket
import socketserver
import threading
from contextlib import contextmanager
from fractions import Fraction
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import pytest
import streamlit as st
import torch
from huggingface_hub import close_session, constants, file_download, hf_hub_download
from safetensors.torch import load_file

import transformer_viz as tv
from tests.headless import run_page
from transformer_viz.app import model_download
from transformer_viz.backends.export import export_marian
from transformer_viz.backends.huggingface import hub

MODEL = "someone/tiny"
LISTED = "Helsinki-NLP/opus-mt-en-de"  # the stand-in serves the same files by this name


@pytest.fixture
def point_at(monkeypatch, tmp_path):
    def point(port):
        endpoint = f"http://127.0.0.1:{port}"
        for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
            monkeypatch.delenv(name)
        close_session()  # the client reads the proxies once
        monkeypatch.setattr(constants, "ENDPOINT", endpoint)
        template = endpoint + "/{repo_id}/resolve/{revision}/{filename}"
        monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
        monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "cache"))
        monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
        monkeypatch.setattr(constants, "HF_HUB_DISABLE_TELEMETRY", True)
        monkeypatch.setattr(constants, "HF_HUB_DISABLE_IMPLICIT_TOKEN", True)

    yield point
    close_session()


@contextmanager
def running(server):
    server.daemon_threads = True
    with server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server.server_address[1]
        server.shutdown()


@pytest.fixture
def faults():
    """By file: "cut" or "hang" half-way, or a status with the hub's code for the error."""
    return {}


@pytest.fixture
def asked():
    """The path of every request."""
    return []


@pytest.fixture
def served(point_at, tiny_folder, tmp_path, faults, asked):
    """The served folder, and the names of the files fetched from it."""
    folder, fetched = tmp_path / "served", []
    export_marian(tiny_folder, folder)
    (folder / "pytorch_model.bin").write_text("a pickle")
    (folder / "custom.py").write_text("# code")

    class Handler(BaseHTTPRequestHandler):
        def do_HEAD(self):
            asked.append(self.path)
            self.path = self.path.replace(LISTED, MODEL)
            file = folder / self.path.rpartition("/")[2]
            if (folder / "sign-in.html").exists():
                body = (folder / "sign-in.html").read_bytes()
            elif self.path.partition("?")[0] == f"/api/models/{MODEL}":
                siblings = [{"rfilename": path.name} for path in folder.iterdir()]
                body = json.dumps({"id": MODEL, "siblings": siblings}).encode()
            elif self.path.startswith(f"/{MODEL}/resolve/") and file.is_file():
                body = file.read_bytes()
                fetched.extend([file.name] * (self.command == "GET"))
            else:
                body = b""
            self.fault = faults.get(file.name)
            status, code = self.fault if isinstance(self.fault, tuple) else (200 if body else 404, "")
            self.send_response(status)
            self.send_header("X-Error-Code", code)
            self.send_header("X-Repo-Commit", "a" * 40)
            self.send_header("ETag", hashlib.sha1(body).hexdigest())
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            return body

        def do_GET(self):
            body = self.do_HEAD()
            self.wfile.write(body[: len(body) // 2] if self.fault else body)
            if self.fault == "hang":
                self.rfile.read()  # until the client gives up

    with running(ThreadingHTTPServer(("127.0.0.1", 0), Handler)) as port:
        point_at(port)
        yield folder, fetched


def test_a_download_reports_progress_and_then_needs_no_network(served):
    _, fetched = served
    progress = []
    assert not hub.is_downloaded(MODEL)
    hub.download(MODEL, lambda *counts: progress.append((*counts, threading.current_thread())))
    size = sum(file.stat().st_size for file in hub.locate(MODEL).iterdir() if file.name != "config.json")
    assert hub.download_size(MODEL) == size and fetched[-1] == "model.safetensors"
    assert progress[-1] == (size, size, threading.current_thread())
    assert not {"pytorch_model.bin", "custom.py"} & set(fetched)
    fetched.clear()
    assert hub.is_downloaded(MODEL)
    assert tv.load(f"hf:{MODEL}").info.family == "marian"
    assert not fetched


def test_an_unsupported_model_is_refused_before_its_weights_are_fetched(served):
    folder, fetched = served
    (folder / "config.json").write_text('{"model_type": "mamba"}')
    for step in (hub.download_size, hub.download):
        with pytest.raises(tv.InputError, match="mamba"):
            step(MODEL)
    assert set(fetched) == {"config.json"}
    assert not hub.is_downloaded(MODEL)


def test_a_huge_config_is_not_fetched(served):
    folder, fetched = served
    (folder / "config.json").write_text("{}" + " " * hub.MAX_CONFIG_BYTES)
    with pytest.raises(tv.InputError, match="over 5 MB"):
        hub.download_size(MODEL)
    assert not fetched


@pytest.mark.parametrize("model", [MODEL, LISTED])
def test_a_link_asks_the_hub_nothing(served, asked, model):
    assert run_page("translate", model=f"hf:{model}").button
    assert asked == []


def test_the_app_offers_a_download_only_for_a_model_that_it_could_open(served):
    folder, fetched = served
    app = run_page("translate", model=f"hf:{MODEL}").button(key="look-up").click().run()
    assert app.run().button(key="download") and fetched == ["config.json"]

    (folder / "model.safetensors").unlink()
    app = run_page("translate", model=f"hf:{MODEL}").button(key="look-up").click().run()
    assert "no safetensors" in app.error[0].value
    assert [button.key for button in app.button] == ["look-up"]


@pytest.mark.parametrize("fault", ["cut", "hang"])
def test_a_download_that_breaks_off_says_so_and_can_be_tried_again(served, faults, monkeypatch, fault):
    monkeypatch.setattr(file_download, "time", SimpleNamespace(sleep=lambda seconds: None))
    _, fetched = served
    hub.download(MODEL)
    (hub.locate(MODEL) / "model.safetensors").resolve().unlink()
    faults["model.safetensors"] = fault
    with pytest.MonkeyPatch.context() as patch, pytest.raises(tv.InputError, match=r"broke off.*HF_ENDPOINT"):
        patch.setattr(constants, "HF_HUB_DOWNLOAD_TIMEOUT", 0.1)
        hub.download(MODEL, lambda *counts: None)
    assert not hub.is_downloaded(MODEL)
    faults.clear(), fetched.clear()
    assert tv.load(f"hf:{MODEL}").info.family == "marian" and fetched == ["model.safetensors"]


def test_the_bar_names_xet_when_nothing_arrives(served, monkeypatch):
    def stuck(source, show):
        for now in (0, model_download.QUIET_SECONDS):
            monkeypatch.setattr(model_download, "monotonic", lambda now=now: now)
            show(0, 100)
        st.stop()

    monkeypatch.setattr(hub, "download", stuck)
    app = run_page("translate", model=f"hf:{LISTED}").button(key="download").click().run()
    assert "HF_HUB_DISABLE_XET=1" in app.get("progress")[0].proto.text.replace("\\", "")


@pytest.mark.parametrize("file", ["config.json", "model.safetensors"])
@pytest.mark.parametrize(
    ("refusal", "said"),
    [
        ((401, "GatedRepo"), "is gated.*hf auth login"),
        ((403, "GatedRepo"), "is gated.*hf auth login"),
        ((403, ""), r"HTTP 403.*hf auth login"),
    ],
)
def test_a_refusal_is_not_taken_for_a_lost_connection(served, faults, file, refusal, said):
    faults[file] = refusal
    with pytest.raises(tv.InputError, match=said):
        hub.download(MODEL)


def test_a_download_goes_through_a_socks_proxy(served, monkeypatch):
    mirror, relayed = ("127.0.0.1", int(constants.ENDPOINT.rpartition(":")[2])), []

    class Socks(socketserver.BaseRequestHandler):
        """RFC 1928, for one short request, and to the stand-in alone."""

        def handle(self):
            self.request.recv(99), self.request.sendall(b"\5\0")
            self.request.recv(99), self.request.sendall(b"\5\0\0\1" + bytes(6))
            with socket.create_connection(mirror) as onward:
                relayed.append(self.request.recv(9999))
                onward.sendall(relayed[-1])
                self.request.sendall(onward.makefile("rb").read())

    with running(socketserver.ThreadingTCPServer(("127.0.0.1", 0), Socks)) as port:
        monkeypatch.setenv("ALL_PROXY", f"socks5h://127.0.0.1:{port}")
        hub.download(MODEL)
    assert hub.is_downloaded(MODEL) and b"model.safetensors" in relayed[-1]


@pytest.mark.parametrize("scheme", ["socks", "socks4", "socks5"])
def test_a_proxy_that_cannot_be_used_gets_a_message(served, monkeypatch, scheme):
    class NotSocks(socketserver.BaseRequestHandler):
        def handle(self):
            self.request.recv(99), self.request.sendall(b"HTTP/1.1 400 Bad Request\r\n\r\n")

    with running(socketserver.ThreadingTCPServer(("127.0.0.1", 0), NotSocks)) as port:
        monkeypatch.setenv("ALL_PROXY", f"{scheme}://127.0.0.1:{port}")
        with pytest.raises(tv.InputError, match="The proxy in ALL_PROXY"):
            hub.download(MODEL)


def test_a_model_with_only_pickled_weights_is_refused(served):
    (served[0] / "model.safetensors").unlink()
    with pytest.raises(tv.InputError, match="no safetensors"):
        hub.download(MODEL)


def test_a_listed_models_pickle_opens_if_it_holds_weights_alone(served, tiny):
    folder, _ = served
    weights = {name: tensor.clone() for name, tensor in load_file(folder / "model.safetensors").items()}
    torch.save(weights, folder / "pytorch_model.bin", _use_new_zipfile_serialization=False)  # as in 2020
    (folder / "model.safetensors").unlink()
    assert hub.download_size(LISTED) > (folder / "pytorch_model.bin").stat().st_size
    scores = [model.score(["the cat"], ["die Katze"]) for model in (tv.load(f"hf:{LISTED}"), tiny)]
    assert scores[0] == pytest.approx(scores[1], abs=1e-3)

    torch.save(weights | {"more": Fraction(1, 2)}, hub.locate(LISTED) / "pytorch_model.bin")
    with pytest.raises(tv.InputError, match="holds more than weights"):
        tv.load(f"hf:{LISTED}")


def test_a_sign_in_page_gets_a_message(served):
    (served[0] / "sign-in.html").write_text("<html>Sign in to the campus network</html>")
    with pytest.raises(tv.InputError, match="Sign in to the network"):
        hub.download(MODEL)


def test_a_transfer_that_fails_in_xet_gets_a_message(served, monkeypatch):
    def failing(model_id, name, **options):
        if name == "model.safetensors" and not options.get("dry_run"):
            raise RuntimeError("Data processing error: CAS service error")
        return hf_hub_download(model_id, name, **options)

    monkeypatch.setattr(hub, "hf_hub_download", failing)
    with pytest.raises(tv.InputError, match=r"failed: Data processing error.*HF_HUB_DISABLE_XET=1"):
        hub.download(MODEL, lambda *counts: None)


def test_an_unknown_id(served):
    with pytest.raises(tv.InputError, match="Check the id"):
        hub.download("someone/else")


@pytest.mark.parametrize("name", ["", "no/such/folder", "../up", "a b", "x" * 5000, "\0"])
def test_a_name_that_is_neither_a_folder_nor_an_id(served, name):
    assert not hub.is_downloaded(name)
    with pytest.raises(tv.InputError, match="neither a folder nor"):
        hub.locate(name)


@pytest.mark.parametrize("offline_mode", [False, True])
def test_offline_gets_a_plain_message(point_at, monkeypatch, offline_mode):
    with socket.socket() as deaf:  # bound but not listening
        deaf.bind(("127.0.0.1", 0))
        point_at(deaf.getsockname()[1])
        monkeypatch.setattr(constants, "HF_HUB_OFFLINE", offline_mode)
        with pytest.raises(tv.InputError, match=r"cannot be reached.*HF_ENDPOINT"):
            tv.load(f"hf:{MODEL}")
