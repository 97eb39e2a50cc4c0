"""Downloads, from a stand-in for the hub on a loopback port."""

import hashlib
import json
import socket
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from huggingface_hub import constants

import transformer_viz as tv
from transformer_viz.backends import hub
from transformer_viz.backends.export import export_marian

MODEL = "someone/tiny"


@pytest.fixture
def point_at(monkeypatch, tmp_path):
    def point(port):
        endpoint = f"http://127.0.0.1:{port}"
        monkeypatch.setenv("NO_PROXY", "127.0.0.1")
        monkeypatch.setattr(constants, "ENDPOINT", endpoint)
        template = endpoint + "/{repo_id}/resolve/{revision}/{filename}"
        monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
        monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "cache"))
        monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
        monkeypatch.setattr(constants, "HF_HUB_DISABLE_TELEMETRY", True)
        monkeypatch.setattr(constants, "HF_HUB_DISABLE_IMPLICIT_TOKEN", True)

    return point


@pytest.fixture
def served(point_at, tiny_folder, tmp_path):
    """The served folder, and the names of the files fetched from it."""
    folder, fetched = tmp_path / "served", []
    export_marian(tiny_folder, folder)
    (folder / "pytorch_model.bin").write_text("a pickle")
    (folder / "custom.py").write_text("# code")

    class Handler(BaseHTTPRequestHandler):
        def do_HEAD(self):
            file = folder / self.path.rpartition("/")[2]
            if self.path.partition("?")[0] == f"/api/models/{MODEL}":
                siblings = [{"rfilename": path.name} for path in folder.iterdir()]
                body = json.dumps({"id": MODEL, "siblings": siblings}).encode()
            elif self.path.startswith(f"/{MODEL}/resolve/") and file.is_file():
                body = file.read_bytes()
                fetched.append(file.name)
            else:
                body = b""
            self.send_response(200 if body else 404)
            self.send_header("X-Repo-Commit", "a" * 40)
            self.send_header("ETag", hashlib.sha1(body).hexdigest())
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            return body

        def do_GET(self):
            self.wfile.write(self.do_HEAD())

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        point_at(server.server_port)
        yield folder, fetched
        server.shutdown()


def test_a_download_reports_progress_and_then_needs_no_network(served):
    folder, fetched = served
    progress = []
    assert not hub.is_downloaded(MODEL)
    hub.download(MODEL, lambda *counts: progress.append((*counts, threading.current_thread())))
    size = (folder / "model.safetensors").stat().st_size
    assert progress[-1] == (size, size, threading.current_thread())
    assert not {"pytorch_model.bin", "custom.py"} & set(fetched)
    fetched.clear()
    assert hub.is_downloaded(MODEL)
    assert tv.load(f"hf:{MODEL}").info.family == "marian"
    assert not fetched


def test_an_unsupported_model_is_refused_before_its_weights_are_fetched(served):
    folder, fetched = served
    (folder / "config.json").write_text('{"model_type": "llama"}')
    with pytest.raises(tv.InputError, match="llama"):
        hub.download(MODEL)
    assert set(fetched) == {"config.json"}
    assert not hub.is_downloaded(MODEL)


def test_a_model_with_only_pickled_weights_is_refused(served):
    (served[0] / "model.safetensors").unlink()
    with pytest.raises(tv.InputError, match="no safetensors"):
        hub.download(MODEL)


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
        with pytest.raises(tv.InputError, match="cannot be reached"):
            tv.load(f"hf:{MODEL}")
