"""Files that the user names: a trace and a report."""

import os
import shutil
import stat
from pathlib import Path

import pytest

import transformer_viz as tv
from transformer_viz.cli import main


@pytest.fixture(params=["trace", "report"])
def save(request, tiny, tiny_folder, capsys):
    """Gives the complaint, if any."""

    def save(path, text="the cat"):
        if request.param == "report":
            failed = main(["report", text, "--model", str(tiny_folder), "--out", str(path)])
            return failed and capsys.readouterr().err
        try:
            return tiny.trace(text, "die Katze").save(path)
        except tv.InputError as error:
            return str(error)

    return save


def test_a_file_of_another_kind_is_kept(save, tiny_folder, tmp_path):
    weights = Path(shutil.copy(tiny_folder / "model.safetensors", tmp_path))
    (page := tmp_path / "index.html").write_text("<!doctype html><title>My page</title>")
    (link := tmp_path / "link").symlink_to(weights)
    for path in (weights, page, link):
        before = path.read_bytes()
        assert "holds something else" in save(path)
        assert path.read_bytes() == before


def test_a_pipe_is_kept(save, tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    assert "holds something else" in save(pipe)
    assert pipe.is_fifo()


def test_its_own_kind_is_replaced_through_a_link_and_keeps_its_mode(save, tmp_path):
    (file := tmp_path / "file").touch(0o600)  # as a temporary file is handed over
    (link := tmp_path / "link").symlink_to(file)
    assert not save(file)
    first = file.read_bytes()
    assert not save(link, "a dog")
    assert link.is_symlink() and file.read_bytes() != first
    assert stat.S_IMODE(file.stat().st_mode) == 0o600
    assert sorted(path.name for path in tmp_path.iterdir()) == ["file", "link"]


@pytest.mark.parametrize("version", [1, 2])
def test_a_trace_of_any_format_is_replaced(tiny, tmp_path, version):
    old = shutil.copy(Path(__file__).parents[1] / f"fixtures/trace-format-{version}.safetensors", tmp_path)
    tiny.trace("a red dog", "ein Hund").save(old)
    assert tv.Trace.load(old).source_text == "a red dog"
