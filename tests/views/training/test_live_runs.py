"""The bounds on visitors' runs, with stand-ins for the trainer."""

import os
import sys
from uuid import uuid4

import pytest

from tests.waiting import eventually
from transformer_viz.core.errors import InputError
from transformer_viz.core.files import cache_folder
from transformer_viz.views.training import processes
from transformer_viz.views.training.processes import MAX_RUNNING, LiveRuns


def script(code):
    return [sys.executable, "-S", "-c", code]


SLEEPER = script("import time; time.sleep(600)")


def start(runs, command):
    """For a new visitor."""
    return runs.start(command, uuid4().hex, {})


@pytest.fixture
def runs():
    runs = LiveRuns()
    yield runs
    runs.close()


def test_a_run_too_many_is_refused_until_one_is_stopped_and_stopping_spares_the_rest(runs):
    first, *others = (start(runs, SLEEPER) for _ in range(MAX_RUNNING))
    with pytest.raises(InputError, match="Try again"):
        start(runs, SLEEPER)
    first.stop()
    assert eventually(lambda: not first.running)
    assert all(run.running for run in [*others, start(runs, SLEEPER)])
    assert first.failure is None


def test_a_run_past_its_deadline_is_killed_and_later_its_folder_goes():
    run = start(LiveRuns(deadline=0.05, keep=0.05), SLEEPER)
    assert eventually(lambda: not run.running and not run.folder.parent.exists())


def test_closing_the_server_ends_runs_and_removes_their_folders(runs):
    run = start(runs, SLEEPER)
    assert run.folder.parent.is_dir()
    runs.close()
    assert not run.running and not run.folder.parent.exists()


def test_the_oldest_finished_folder_makes_room(runs, monkeypatch):
    monkeypatch.setattr(processes, "MAX_KEPT", 2)
    busy, done = start(runs, SLEEPER), start(runs, script("pass"))
    assert eventually(lambda: not done.running)
    start(runs, SLEEPER)
    assert busy.running and not done.folder.parent.exists()


def test_folders_left_by_a_killed_server_are_swept_and_recent_ones_are_not(runs):
    old, recent = (cache_folder() / "live-runs" / name for name in ("old", "recent"))
    for folder in (old, recent):
        folder.mkdir(parents=True)
    os.utime(old, (0, 0))
    start(runs, SLEEPER)
    assert (old.exists(), recent.exists()) == (False, True)


def test_a_run_gets_one_thread_and_its_last_words_explain_a_failure(runs, monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "8")
    run = start(runs, script("import os, sys; sys.exit('threads: ' + os.environ['OMP_NUM_THREADS'])"))
    assert eventually(lambda: not run.running)
    assert run.failure == "threads: 1"


def test_a_visitors_run_replaces_their_last_so_they_never_wait_for_their_own(runs):
    others = [start(runs, SLEEPER) for _ in range(MAX_RUNNING - 1)]
    *earlier, last = (runs.start(SLEEPER, "me", {}) for _ in range(MAX_RUNNING + 1))
    assert (runs.of("me"), runs.of("you")) == (last, None)
    assert all(run.running for run in [*others, last]) and not any(run.running for run in earlier)
