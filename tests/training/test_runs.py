"""Whole runs, through the command line."""

import errno
import os
import shutil
import signal
import subprocess
import sys
from contextlib import nullcontext

import numpy as np
import pytest
import torch

import transformer_viz as tv
from tests.quick_training import arguments
from transformer_viz.cli import main
from transformer_viz.data.tokenizer import Tokenizer
from transformer_viz.store import checkpoint
from transformer_viz.store.checkpoint import load_tensors
from transformer_viz.store.runs import read_metrics, read_record, read_snapshots
from transformer_viz.training import start
from transformer_viz.training.learner import Learner
from transformer_viz.training.processes import Processes
from transformer_viz.training.settings import TrainSettings


def weights(folder):
    return load_tensors(folder / "model.safetensors")


def log(folder):
    return [row | {"seconds": 0} for row in read_metrics(folder)]


def assert_same_run(folder, expected):
    torch.testing.assert_close(weights(folder), weights(expected), atol=0, rtol=0)
    torch.testing.assert_close(weights(folder / "best"), weights(expected / "best"), atol=0, rtol=0)
    assert log(folder) == log(expected)
    assert (folder / "snapshots.jsonl").read_bytes() == (expected / "snapshots.jsonl").read_bytes()


@pytest.fixture(scope="module")
def undisturbed(tmp_path_factory):
    out = tmp_path_factory.mktemp("undisturbed")
    assert main(arguments(out)) == 0
    return out


def test_a_run_logs_and_records_itself(undisturbed):
    record, rows = read_record(undisturbed), read_metrics(undisturbed)
    settings = TrainSettings.from_flat(record["settings"])
    assert (record["status"], settings.seed, settings.data.train) == ("finished", 1, ("synthetic:reverse",))
    assert [row["step"] for row in rows] == [1, *range(4, 41, 4)]
    assert [row["lr"] for row in rows] == [settings.rate(row["step"]) for row in rows]
    assert rows[-1]["nll"] < rows[0]["nll"] - 1
    assert all(0 < row["qk_grad_norm"] < row["grad_norm"] for row in rows)
    assert all(0 < row["saturation"]["cross"]["entropy"][0] <= 1 for row in rows)
    assert [row["step"] for row in rows if "valid_bleu" in row] == [20, 40]
    last = read_snapshots(undisturbed)[-1]
    assert last.attention["cross"].shape == (1, 2, len(last.target_tokens), len(last.source_tokens))


# The run signals itself: it is so short that a signal from outside could come after its end.
SIGNALLED = """
import itertools, os
from transformer_viz.training.learner import Learner
function, calls = {function}, itertools.count(1)
def signalled(*arguments, **named):
    if next(calls) == {call}:
        os.kill(os.getpid(), {how})
    return function(*arguments, **named)
{function} = signalled
import transformer_viz.__main__
"""


@pytest.mark.parametrize(
    ("how", "function", "call"),
    [
        (signal.SIGKILL, "Learner.step", 9),
        (signal.SIGKILL, "os.replace", 14),  # in the middle of a save
        (signal.SIGTERM, "Learner.step", 5),
        (signal.SIGINT, "Learner.step", 14),
    ],
)
def test_an_interrupted_run_resumes_to_the_very_same_weights(
    undisturbed, tmp_path, capsys, how, function, call
):
    program = SIGNALLED.format(how=how, function=function, call=call)
    subprocess.run([sys.executable, "-c", program, *arguments(tmp_path)])
    assert read_record(tmp_path)["status"] == ("running" if how == signal.SIGKILL else "stopped")
    assert main(["train", "--out", str(tmp_path), "--resume", "--device", "cpu"]) == 0
    assert "Resuming at step 0" not in capsys.readouterr().out
    assert_same_run(tmp_path, undisturbed)


@pytest.mark.parametrize("failing_write", [1, 2, 4, 17, 22, 26, 27, 30])
def test_a_full_disk_at_any_write_loses_nothing(undisturbed, tmp_path, monkeypatch, capsys, failing_write):
    write, writes = checkpoint.write_atomically, iter(range(1, 1000))

    def fill_up(path, content):
        if path.suffix == ".safetensors" and next(writes) == failing_write:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        write(path, content)

    monkeypatch.setattr(checkpoint, "write_atomically", fill_up)
    assert main(arguments(tmp_path)) == 1
    assert "No space left on device" in capsys.readouterr().err
    assert main(arguments(tmp_path, "--resume")) == 0
    assert_same_run(tmp_path, undisturbed)


@pytest.mark.parametrize("allocate", [torch.empty, np.empty, None], ids=["torch", "numpy", "cuda"])
def test_out_of_memory_before_the_first_save_restarts_as_advised(tmp_path, monkeypatch, capsys, allocate):
    def too_large(*_, **__):
        if allocate:
            allocate(2**56)  # more than can be addressed, so it is refused at once
        raise torch.OutOfMemoryError

    with monkeypatch.context() as patch:
        patch.setattr(Learner, "step", too_large)
        patch.setattr(sys, "argv", ["", "the", "first"])
        assert main(arguments(tmp_path, "--steps", "2")) == 1
        assert "--resume --set accumulate=2. Nothing had been saved" in capsys.readouterr().err
    assert main(["train", "--out", str(tmp_path), "--resume", "--set", "accumulate=2"]) == 0
    record = read_record(tmp_path)
    assert (record["command"], record["settings"]["steps"]) == ("transformer-viz the first", 2)
    assert [(each["step"], each["changes"]) for each in record["resumed"]] == [(0, {"accumulate": [1, 2]})]


def test_resuming_records_what_it_changes(undisturbed, tmp_path, monkeypatch):
    run = shutil.copytree(undisturbed, tmp_path / "run")
    for steps in ("41", "41", "43"):
        monkeypatch.setattr(sys, "argv", ["", "--steps", steps])
        assert main(["train", "--out", str(run), "--resume", "--steps", steps]) == 0
    assert "resumed" not in read_record(undisturbed)
    assert read_record(run)["resumed"] == [
        {"step": 40, "command": "transformer-viz --steps 41", "changes": {"steps": [40, 41]}},
        {"step": 41, "command": "transformer-viz --steps 43", "changes": {"steps": [41, 43]}},
    ]


def test_resuming_keeps_the_runs_own_vocabulary(undisturbed, tmp_path, monkeypatch, tokenizer):
    run = shutil.copytree(undisturbed, tmp_path / "run")
    monkeypatch.setenv("TRANSFORMER_VIZ_CACHE", str(tmp_path / "empty"))
    monkeypatch.setattr(Tokenizer, "train", lambda *_: tokenizer)
    assert main(["train", "--out", str(run), "--resume", "--steps", "41"]) == 0
    assert (run / "tokenizer.model").read_bytes() == (undisturbed / "tokenizer.model").read_bytes()


def test_resuming_needs_no_checkpoint_that_the_run_started_from(tiny_folder, tmp_path):
    origin = shutil.copytree(tiny_folder, tmp_path / "origin")
    command = ["train", "--out", str(tmp_path / "run"), "--resume", "--steps"]
    assert main([*command, "1", "--set", f"init_from={origin}", "--set", "valid_pairs=2"]) == 0
    shutil.rmtree(origin)
    assert main([*command, "2"]) == 0


def test_an_extended_run_averages_as_a_longer_one_or_says_that_it_cannot(tmp_path, capsys):
    def train(name, steps):
        more = ("--resume", "--steps", str(steps))
        assert main(arguments(tmp_path / name, *more, settings="cooldown=0 average_every=2")) == 0
        return capsys.readouterr().out

    train("extended", 5)
    assert "the mean of" not in train("extended", 9) + train("whole", 9)
    torch.testing.assert_close(weights(tmp_path / "extended"), weights(tmp_path / "whole"), atol=0, rtol=0)
    assert "the mean of 1, not of average_last=3" in train("extended", 10)


def test_machines_that_find_different_saves_do_not_train(undisturbed, monkeypatch, capsys):
    beside_one_at_step_0 = nullcontext(Processes(torch.device("cpu"), count=2))
    monkeypatch.setattr(start, "join_processes", lambda _: beside_one_at_step_0)
    monkeypatch.setattr(torch.distributed, "all_reduce", lambda _: None)
    assert main(arguments(undisturbed, "--resume", "--steps", "41")) == 1
    assert "different saves" in capsys.readouterr().err


def test_a_non_finite_loss_stops_at_the_last_good_checkpoint(tmp_path, monkeypatch, capsys):
    step = Learner.step

    def poisoned(learner, number, *more, **named):
        if number == 8:
            learner.model.embeddings.tokens.weight.data[:-1] = torch.inf
        step(learner, number, *more, **named)

    monkeypatch.setattr(Learner, "step", poisoned)
    assert main(arguments(tmp_path)) == 1
    assert "last good checkpoint, from step 6" in capsys.readouterr().err
    assert read_record(tmp_path)["status"] == "diverged"
    assert tv.load(tmp_path).trace("a b", "b a").log_probs.isfinite().all()


def test_the_final_weights_are_the_mean_of_the_last_ones(tmp_path):
    for steps in (4, 6, 8):
        main(arguments(tmp_path / str(steps), "--steps", str(steps), settings="cooldown=0 average_last=1"))
    main(arguments(tmp_path / "mean", "--steps", "8", settings="cooldown=0 average_every=2"))
    singles = [weights(tmp_path / str(steps)) for steps in (4, 6, 8)]
    mean = {name: sum(each[name] for each in singles) / 3 for name in singles[0]}
    torch.testing.assert_close(weights(tmp_path / "mean"), mean)


UNEQUAL_PASSES = """
import os
from transformer_viz.training import learner
learner._CPU_PASS = 12 if os.environ["RANK"] == "0" else 1024
import transformer_viz.__main__
"""


def test_two_processes_with_unequal_token_counts_equal_one(tmp_path):
    settings, steps = "dropout=0 average_last=1 batch_tokens=100 log_every=3", ("--steps", "6")
    torchrun = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node=2", "--rdzv-backend=c10d"]
    torchrun += ["--rdzv-endpoint=127.0.0.1:0", "--local-addr=127.0.0.1", "--no-python"]
    torchrun += [sys.executable, "-c", UNEQUAL_PASSES]
    command = torchrun + arguments(tmp_path / "two", *steps, settings=f"{settings} accumulate=2")
    subprocess.run(
        command,
        check=True,
        timeout=180,
        env=os.environ | {"GLOO_SOCKET_IFNAME": "lo0" if sys.platform == "darwin" else "lo"},
    )
    main(arguments(tmp_path / "one", *steps, settings=settings))
    assert read_record(tmp_path / "two")["processes"] == 2
    for one, two in zip(log(tmp_path / "one"), log(tmp_path / "two"), strict=True):
        assert [two[key] for key in ("tokens", "loss", "grad_norm")] == pytest.approx(
            [one[key] for key in ("tokens", "loss", "grad_norm")], rel=1e-3
        )
    # A key's bias has no true gradient, and Adam blows the rounding errors in it up to full steps.
    one, two = (
        {k: v for k, v in weights(tmp_path / name).items() if "key.bias" not in k} for name in ("one", "two")
    )
    torch.testing.assert_close(two, one, atol=1e-4, rtol=0)


def test_nothing_is_overwritten_unasked(undisturbed, tiny_folder, capsys):
    before = (undisturbed / "model.safetensors").read_bytes()
    for command, message in [
        (arguments(undisturbed), "already holds a run"),
        (arguments(undisturbed, "--resume", "--seed", "2"), "seed=1"),
        (arguments(undisturbed, "--resume", "--steps", "5"), "already at step 40"),
        (arguments(tiny_folder, "--resume"), "holds no run"),
        (arguments(undisturbed / "run.json"), "is a file"),
    ]:
        assert main(command) == 1
        assert message in capsys.readouterr().err
    assert main(arguments(undisturbed, "--resume")) == 0
    assert (undisturbed / "model.safetensors").read_bytes() == before


def test_changed_data_cannot_be_resumed(tmp_path, capsys):
    table = tmp_path / "pairs.tsv"
    table.write_text("".join(f"number {n}\tZahl {n}\n" for n in range(60)))
    assert main(arguments(tmp_path / "run", "--train", str(table), "--steps", "2")) == 0
    table.write_text("".join(f"number {n}\tNummer {n}\n" for n in range(60)))
    assert main(arguments(tmp_path / "run", "--train", str(table), "--resume")) == 1
    assert "data has changed" in capsys.readouterr().err


def test_a_run_starts_from_a_checkpoints_weights_and_warns_of_a_long_warmup(tiny_folder, tmp_path, capsys):
    command = ["train", "--out", str(tmp_path), "--resume", "--steps", "1", "--set", "valid_pairs=2"]
    assert main([*command, "--set", f"init_from={tiny_folder}", "--set", "lr_factor=0"]) == 0
    torch.testing.assert_close(weights(tmp_path), weights(tiny_folder))
    said = capsys.readouterr().out
    assert "Resuming at step 0" in said
    assert "records no run, so this starts the smoke preset" in said
    assert "outlasts the run" in said


@pytest.mark.parametrize(
    ("more", "message"),
    [
        (["--set", "d_modle=8"], "Did you mean d_model"),
        (["--set", "lr=0.1"], "Did you mean lr_factor"),
        (["--set", "max_positions=2"], "max_positions"),
        (["--set", "heads"], "KEY=VALUE"),
        (["--set", "ramp=maybe"], "true or false"),
        (["--steps", "0"], "steps must be at least 1"),
        (["--steps", "9" * 31], "steps must be between"),
        (["--set", "snapshots=1e12"], "snapshots must be between"),
        (["--resume"], "records no run to resume"),
        (["--preset", "tiny"], "--train"),
        (["--device", "toaster"], "not a device"),
        (["--train", "absent.tsv"], "absent.tsv"),
    ],
)
def test_a_mistake_is_one_message_and_leaves_no_folder(tmp_path, capsys, more, message):
    assert main(["train", "--out", str(tmp_path / "run"), *more]) == 1
    error = capsys.readouterr().err
    assert message in error
    assert error.count("\n") == 1
    assert not (tmp_path / "run").exists()


def test_training_imports_none_of_the_apps_packages(tmp_path):
    absent = ["streamlit", "plotly", "bertviz", "transformers", "pandas", "cachetools"]
    program = f"import sys; sys.modules.update(dict.fromkeys({absent})); import transformer_viz.__main__"
    subprocess.run([sys.executable, "-c", program, *arguments(tmp_path, "--steps", "2")], check=True)
    assert read_record(tmp_path)["status"] == "finished"
