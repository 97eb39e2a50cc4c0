"""Corpus names, against a loopback server that serves made-up files."""

import gzip
import hashlib
import threading
import zipfile
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest

from transformer_viz.core.errors import InputError
from transformer_viz.core.settings import DataConfig
from transformer_viz.data import downloads
from transformer_viz.data.corpora import read_pairs
from transformer_viz.data.prepare import prepare


@pytest.fixture(autouse=True)
def requests(tmp_path, monkeypatch):
    """Serves `tmp_path` in place of both hosts, and lists the paths that were asked for."""
    asked, checksums = [], {}
    for name in downloads.MULTI30K_SHA256:
        (tmp_path / name).write_bytes(content := gzip.compress(f"{name} one\n{name} two\n".encode()))
        checksums[name] = hashlib.sha256(content).hexdigest()
    with zipfile.ZipFile(tmp_path / "cmn-eng.zip", "w") as archive:
        archive.writestr("_about.txt", "notes")
        archive.writestr("cmn.txt", "".join(f"Cat {n // 2}.\t猫{n // 3}。\tcredit\n" for n in range(600)))

    class Handler(SimpleHTTPRequestHandler):
        def log_request(self, *_):
            asked.append(self.path)

    with HTTPServer(("127.0.0.1", 0), partial(Handler, directory=tmp_path)) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        for host in ("MULTI30K_URL", "TATOEBA_URL"):
            monkeypatch.setattr(downloads, host, f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setattr(downloads, "MULTI30K_SHA256", checksums)
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setenv("TRANSFORMER_VIZ_CACHE", str(tmp_path / "cache"))
        yield asked
        server.shutdown()


def pairs(spec, split="train", **settings):
    return list(read_pairs(spec, DataConfig(**settings), split))


@pytest.mark.parametrize(
    ("spec", "split", "settings", "files"),
    [
        ("multi30k", "train", {}, "train.en train.de"),
        ("multi30k", "valid", {"target_language": "fr"}, "val.en val.fr"),
        ("multi30k", "valid", {"target_language": "en"}, "val.de val.en"),
        ("multi30k:fr-de@2", "train", {"source_language": "en"}, "train.fr train.de"),
        ("multi30k:test", "train", {}, "test_2016_flickr.en test_2016_flickr.de"),
        ("multi30k:de-en:valid", "test", {}, "val.de val.en"),
    ],
)
def test_a_name_picks_languages_and_split(spec, split, settings, files):
    assert pairs(spec, split, **settings)[0] == tuple(f"{file}.gz one" for file in files.split())


def test_a_file_is_downloaded_once_unless_its_copy_is_damaged(requests, tmp_path):
    first = pairs("multi30k")
    assert pairs("multi30k") == first
    assert requests == ["/train.en.gz", "/train.de.gz"]
    (tmp_path / "cache/multi30k/train.de.gz").write_bytes(b"damaged")
    assert pairs("multi30k") == first
    assert requests[2:] == ["/train.de.gz"]


@pytest.mark.parametrize(("spec", "name"), [("multi30k", "train.en.gz"), ("tatoeba:en-zh", "cmn-eng.zip")])
def test_a_download_that_fails_its_check_is_not_kept(tmp_path, spec, name):
    content = bytearray((tmp_path / name).read_bytes())
    content[len(content) // 2] ^= 1
    (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match="was discarded"):
        pairs(spec)
    assert not list((tmp_path / "cache").rglob(name))


def test_a_failed_download_says_where_to_put_the_file(tmp_path):
    (tmp_path / "train.de.gz").rename(tmp_path / "elsewhere")
    with pytest.raises(InputError, match=r"Cannot download .*train.de.gz") as raised:
        pairs("multi30k")
    (tmp_path / "elsewhere").rename(str(raised.value).split("put it at ")[1].removesuffix("."))
    assert len(pairs("multi30k")) == 2


@pytest.mark.parametrize(
    "spec", ["multi30k:en-zh", "multi30k:en-en", "multi30k:dev", "tatoeba:de-fr", "tatoeba:en-xx"]
)
def test_languages_that_a_corpus_lacks_are_refused(spec):
    with pytest.raises(InputError, match=spec.partition(":")[0]):
        pairs(spec)


def test_tatoebas_splits_share_no_sentence_and_suit_both_directions():
    splits = [pairs("tatoeba:en-zh", split) for split in ("train", "valid", "test")]
    sentences = [{sentence for pair in split for sentence in pair} for split in splits]
    assert [len(split) for split in splits[1:]] == [10, 10]
    assert len(splits[0]) > 500
    assert len(set.union(*sentences)) == sum(map(len, sentences))
    assert pairs("tatoeba:test", source_language="zh") == [pair[::-1] for pair in splits[2]]


def test_training_on_a_name_records_the_downloaded_file(tmp_path):
    data = prepare(DataConfig(train=("tatoeba:zh-en",), valid=("tatoeba:zh-en",)), 400)
    checksum = hashlib.sha256((tmp_path / "cmn-eng.zip").read_bytes()).hexdigest()
    assert data.checksums == {"tatoeba/cmn-eng.zip": checksum}
    assert data.valid == pairs("tatoeba:zh-en", "valid")
    assert len(data.train) == len(pairs("tatoeba:zh-en"))
