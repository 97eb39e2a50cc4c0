"""Downloads, from a stand-in for the hub on a loopback port."""

import hashlib
import json
import socket
import threading
from fractions import Fraction
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
import torch
from huggingface_hub import constants, hf_hub_download
from safetensors.torch import load_file

import transformer_viz as tv
from tests.headless import run_page
from transformer_viz.backends.export import export_marian
from transformer_viz.backends.huggingface import hub

MODEL = "someone/tiny"
LISTED = "Helsinki-NLP/opus-mt-en-de"  # the stand-in serves the same files by this name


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
            self.path = self.path.replace(LISTED, MODEL)
            file = folder / self.path.rpartition("/")[2]
            if (folder / "sign-in.html").exists():
                body = (folder / "sign-in.html").read_bytes()
            elif self.path.partition("?")[0] == f"/api/models/{MODEL}":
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
    (folder / "config.json").write_text('{"model_type": "mamba"}')
    for step in (hub.download_size, hub.download):
        with pytest.raises(tv.InputError, match="mamba"):
            step(MODEL)
    assert set(fetched) == {"config.json"}
    assert not hub.is_downloaded(MODEL)


def test_the_app_offers_a_download_only_for_a_model_that_it_could_open(served):
    folder, _ = served
    assert run_page("translate", model=f"hf:{MODEL}").button(key="download")
    assert not hub.is_downloaded(MODEL)

    (folder / "model.safetensors").unlink()
    app = run_page("translate", model=f"hf:{MODEL}")
    assert "no safetensors" in app.error[0].value and not app.button


def test_a_model_with_only_pickled_weights_is_refused(served):
    (served[0] / "model.safetensors").unlink()
    with pytest.raises(tv.InputError, match="no safetensors"):
        hub.download(MODEL)


def test_a_listed_models_pickle_opens_if_it_holds_weights_alone(served, tiny):
    folder, _ = served
    weights = {name: tensor.clone() for name, tensor in load_file(folder / "model.safetensors").items()}
    torch.save(weights, folder / "pytorch_model.bin", _use_new_zipfile_serialization=False)  # as in 2020
    (folder / "model.safetensors").unlink()
    assert hub.download_size(LISTED) == (folder / "pytorch_model.bin").stat().st_size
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
    with pytest.raises(tv.InputError, match="failed: Data processing error"):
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
        with pytest.raises(tv.InputError, match="cannot be reached"):
            tv.load(f"hf:{MODEL}")
