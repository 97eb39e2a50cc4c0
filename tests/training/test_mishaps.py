"""Runs that meet each other, are killed early, or find their files damaged."""

import json
import shutil
import signal
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import psutil
import pytest
import torch

from tests.quick_training import arguments
from transformer_viz.cli import main
from transformer_viz.core.files import write_atomically
from transformer_viz.store.checkpoint import load_tensors
from transformer_viz.store.runs import read_record
from transformer_viz.training import start
from transformer_viz.training.folder import RunFolder
from transformer_viz.training.learner import Learner


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    out = tmp_path_factory.mktemp("finished")
    assert main(arguments(out, "--steps", "2")) == 0
    return out


@pytest.fixture
def run(finished, tmp_path):
    return shutil.copytree(finished, tmp_path / "run")


def resume(out, *more):
    return main(["train", "--out", str(out), "--resume", "--device", "cpu", *more])


def test_a_run_that_prepares_its_data_keeps_others_out(tmp_path, monkeypatch, capsys):
    prepare, statuses = start.prepare, []

    def meanwhile(*given):
        monkeypatch.setattr(start, "prepare", prepare)
        statuses.append(main(arguments(tmp_path, "--steps", "2", "--seed", "2")))
        return prepare(*given)

    monkeypatch.setattr(start, "prepare", meanwhile)
    assert (main(arguments(tmp_path, "--steps", "2")), statuses) == (0, [1])
    assert "Another process is training" in capsys.readouterr().err
    assert read_record(tmp_path)["settings"]["seed"] == 1


def test_a_run_that_ends_just_before_another_takes_the_folder_is_kept(
    finished, tmp_path, monkeypatch, capsys
):
    join = start.join_processes

    @contextmanager
    def meanwhile(device):
        shutil.copytree(finished, tmp_path, dirs_exist_ok=True)
        with join(device) as processes:
            yield processes

    monkeypatch.setattr(start, "join_processes", meanwhile)
    assert main(arguments(tmp_path, "--seed", "2")) == 1
    assert "already holds a run" in capsys.readouterr().err
    assert read_record(tmp_path) == read_record(finished)


KILLED_WHILE_PREPARING = """
import os, signal
from transformer_viz.training import start
start.prepare = lambda *_: os.kill(os.getpid(), signal.SIGKILL)
import transformer_viz.__main__
"""


def test_a_run_killed_while_preparing_goes_on_with_its_own_settings(tmp_path):
    killed, more = tmp_path / "killed", ("--steps", "2", "--seed", "7")
    process = subprocess.run([sys.executable, "-c", KILLED_WHILE_PREPARING, *arguments(killed, *more)])
    assert process.returncode == -signal.SIGKILL
    repeated = shutil.copytree(killed, tmp_path / "repeated")
    assert resume(killed) == main(arguments(repeated, *more)) == 0
    assert read_record(killed)["settings"]["seed"] == 7
    assert (killed / "model.safetensors").read_bytes() == (repeated / "model.safetensors").read_bytes()


def test_a_mistake_after_ctrl_c_leaves_the_recipe_that_was_recorded(tmp_path, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(start, "prepare", lambda *_: signal.default_int_handler(signal.SIGINT, None))
        assert main(arguments(tmp_path, "--seed", "7")) == 130
    before = read_record(tmp_path)
    assert (before["status"], before["settings"]["seed"]) == ("stopped", 7)
    assert resume(tmp_path, "--set", "max_tokens=2") == 1
    assert read_record(tmp_path) == before


def test_a_model_too_large_for_the_memory_is_one_message(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(start, "build_model", lambda _: torch.empty(2**56))
    assert main(arguments(tmp_path / "run")) == 1
    assert "not enough memory" in capsys.readouterr().err
    assert not (tmp_path / "run").exists()


@pytest.mark.parametrize(
    "key", ["command", "status", "settings", "settings.seed", "parameters", "data", "data.checksums", "final"]
)
def test_a_record_that_lost_a_key_is_refused_by_name(run, capsys, key):
    record = read_record(run)
    outer, _, inner = key.rpartition(".")
    del (record[outer] if outer else record)[inner]
    (run / "run.json").write_text(json.dumps(record))
    assert resume(run) == 1
    error = capsys.readouterr().err
    assert "run.json is damaged" in error
    assert inner in error.partition("damaged")[2]


def test_a_save_that_does_not_fit_the_record_is_refused(run, capsys):
    record = read_record(run)
    record["settings"]["d_ff"] += 1
    (run / "run.json").write_text(json.dumps(record))
    assert resume(run) == 1
    assert "resume.safetensors is not of the run" in capsys.readouterr().err


@pytest.mark.skipif(sys.platform == "darwin", reason="psutil lists no mapped files there")
def test_a_resumed_run_keeps_no_file_mapped_that_it_will_replace(run, monkeypatch):
    step, mapped = Learner.step, []

    def watched(*given, **named):
        mapped.extend(each.path for each in psutil.Process().memory_maps())
        step(*given, **named)

    monkeypatch.setattr(Learner, "step", watched)
    assert resume(run, "--steps", "3") == 0
    assert mapped
    assert not [path for path in mapped if str(run) in path]
    assert load_tensors(run / "resume.safetensors")["step"] == 3


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
def test_a_write_error_names_its_file(tmp_path):
    for link in ("log", ".weights.partial"):
        (tmp_path / link).symlink_to("/dev/full")
    with pytest.raises(OSError, match=r"No space.*/log'"):
        RunFolder(tmp_path).append("log", [{"step": 1}])
    with pytest.raises(OSError, match=r"No space.*/weights'"):
        write_atomically(tmp_path / "weights", b"1")


def test_a_cache_that_cannot_be_written_is_named(tmp_path, monkeypatch, capsys):
    (tmp_path / "file").touch()
    monkeypatch.setenv("TRANSFORMER_VIZ_CACHE", str(tmp_path / "file"))
    assert main(arguments(tmp_path / "run")) == 1
    assert capsys.readouterr().err.startswith(f"error: {tmp_path / 'file' / 'tokenised'}: ")
