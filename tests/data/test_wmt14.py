"""`wmt14`, against a loopback server that answers as Hugging Face does, with made-up sentences."""

import hashlib
import io
import json
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import pandas as pd
import pytest
from huggingface_hub import constants

from tests.quick_training import arguments
from transformer_viz.cli import main
from transformer_viz.core.errors import InputError
from transformer_viz.core.settings import DataConfig
from transformer_viz.data.corpora import read_pairs
from transformer_viz.store.runs import read_record
from transformer_viz.training.presets import PRESETS

FILE = re.compile(r"/datasets/wmt/wmt14/resolve/main/(de|fr)-en/(\w+)-(\d{5})-of-\d{5}\.parquet")


def shard(language, split, number):
    pairs = [{each: f"{each} {split} {int(number)} row {row}" for each in (language, "en")} for row in (0, 1)]
    pd.DataFrame({"translation": pairs}).to_parquet(file := io.BytesIO())
    return file.getvalue()


@pytest.fixture(autouse=True)
def hub(tmp_path, monkeypatch):
    hub = SimpleNamespace(sent=[], status=200, cut=0)

    class Handler(BaseHTTPRequestHandler):
        def do_HEAD(self):
            content = shard(*FILE.fullmatch(self.path).groups())
            self.send_response(hub.status)
            self.send_header("X-Repo-Commit", "0" * 40)
            self.send_header("ETag", hashlib.sha256(content).hexdigest())
            self.send_header("Content-Length", len(content) - (hub.cut if self.command == "GET" else 0))
            self.end_headers()
            return content

        def do_GET(self):
            content = self.do_HEAD()
            hub.sent.append(self.path.partition("main/")[2])
            self.wfile.write(content[: len(content) - hub.cut])

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setattr(constants, "HF_HUB_DISABLE_TELEMETRY", True)  # or it also asks the real hub
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setenv("TRANSFORMER_VIZ_CACHE", str(tmp_path / "cache"))
        yield hub
        server.shutdown()


def pairs(spec, split="test", **settings):
    return list(read_pairs(spec, DataConfig(**settings), split))


def test_every_training_file_is_read_in_order_and_fetched_once(hub):
    expected = [(f"en train {n} row {row}", f"de train {n} row {row}") for n in range(3) for row in (0, 1)]
    assert pairs("wmt14", "train") == expected
    assert pairs("wmt14:de-en:train") == [pair[::-1] for pair in expected]
    assert hub.sent == [f"de-en/train-0000{n}-of-00003.parquet" for n in range(3)]


def test_the_papers_presets_validate_on_their_own_pair():
    for name, language in {"base": "de", "big": "de", "base-en-fr": "fr", "big-en-fr": "fr"}.items():
        data = PRESETS[name].data
        assert data.train == data.valid == ("wmt14",)
        assert next(read_pairs("wmt14", data, "valid"))[1] == f"{language} validation 0 row 0"


def test_base_trains_and_is_scored_with_no_data_given(hub, tmp_path, capsys):
    small = "d_model=16 d_ff=16 heads=2 vocab_size=300 accumulate=1 snapshots=0 average_last=1"
    assert main(arguments(tmp_path / "run", "--preset", "base", "--steps", "1", settings=small)) == 0
    assert read_record(tmp_path / "run")["data"]["report"]["pairs kept"] == 6
    capsys.readouterr()
    assert (
        main(["evaluate", "--model", str(tmp_path / "run"), "--data", "wmt14", "--json", "--beam", "1"]) == 0
    )
    out, warnings = capsys.readouterr()
    assert json.loads(out)["sentences"] == 2 and "trained on" not in warnings
    assert hub.sent[-2:] == ["de-en/validation-00000-of-00001.parquet", "de-en/test-00000-of-00001.parquet"]


@pytest.mark.parametrize("fault", [{"status": 403}, {"status": 404}, {"cut": 9}])
def test_a_failed_download_keeps_nothing_and_says_where_to_put_the_file(hub, tmp_path, fault):
    vars(hub).update(fault)
    with pytest.raises(InputError, match=r"Cannot download de-en/test.*HF_ENDPOINT") as raised:
        pairs("wmt14")
    path = tmp_path / "cache/wmt14/de-en/test-00000-of-00001.parquet"
    assert str(raised.value).endswith(f"put it at {path}.") and not path.exists()
    path.write_bytes(shard("de", "test", 0))
    assert len(pairs("wmt14")) == 2


@pytest.mark.parametrize("spec", ["wmt14:en-zh", "wmt14:de-fr"])
def test_other_languages_are_refused(hub, spec):
    with pytest.raises(InputError, match="wmt14 pairs"):
        pairs(spec)
    assert not hub.sent
