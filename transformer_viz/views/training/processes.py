"""Small training runs that visitors start: each a process of its own, bounded in time and in number."""

import atexit
import os
import shutil
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from transformer_viz.core.errors import InputError
from transformer_viz.core.files import cache_folder
from transformer_viz.core.language import tr
from transformer_viz.core.pauses import Lock
from transformer_viz.data import synthetic

MAX_RUNNING = 2
MAX_KEPT = 40  # folders, the running ones included
TRAINING_SECONDS = 120
GRACE_SECONDS = 60  # to start up and to save; after that the process is killed
KEEP_SECONDS = 30 * 60


class LiveRun:
    """A `transformer-viz train` process and its temporary folder. Whoever holds this object may stop it."""

    def __init__(
        self, command: list[str], switches: Mapping[str, Any], home: Path, deadline: float, keep: float
    ) -> None:
        self.switches = switches  # as the page's controls stood when it was started
        self._home = home
        self.folder, self._output = self._home / "run", self._home / "output.txt"
        self.stopped = self.timed_out = False  # by its visitor, and by the deadline
        self._discarded = threading.Event()
        # The package may be a clone that is not installed, and the corpus cache goes with the folder.
        paths = [str(Path(__file__).parents[3]), os.environ.get("PYTHONPATH", "")]
        environment = os.environ | {
            "OMP_NUM_THREADS": "1",
            "MKL_NUM_THREADS": "1",
            "PYTHONPATH": os.pathsep.join(filter(None, paths)),
            "TRANSFORMER_VIZ_CACHE": str(self._home / "cache"),
        }
        with self._output.open("wb") as output:
            self._process = subprocess.Popen(
                [*command, "--out", str(self.folder)],
                env=environment,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=subprocess.STDOUT,
            )
        threading.Thread(target=self._supervise, args=(deadline, keep), daemon=True).start()

    @property
    def running(self) -> bool:
        return self._process.poll() is None

    @property
    def discarded(self) -> bool:
        return self._discarded.is_set()

    @property
    def failure(self) -> str | None:
        """The last line that a run printed before ending badly."""
        if self.stopped or self.timed_out or self.discarded or self._process.poll() in (None, 0):
            return None
        lines = self._output.read_text(errors="replace").strip().splitlines()
        return (
            lines[-1]
            if lines
            else tr("It ended with status {returncode}.", returncode=self._process.returncode)
        )

    def stop(self) -> None:
        """Ask the trainer to save and end."""
        self.stopped = True
        self._process.terminate()

    def discard(self) -> None:
        self._discarded.set()
        self._process.kill()
        self._process.wait()
        shutil.rmtree(self._home, ignore_errors=True)

    def _supervise(self, deadline: float, keep: float) -> None:
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(deadline)
        if self.running:
            self.timed_out = True
            self._process.kill()
        self._discarded.wait(keep)
        self.discard()


class LiveRuns:
    """The server's runs. It counts them and cleans up after them, and hands each to its starter alone."""

    def __init__(
        self, deadline: float = TRAINING_SECONDS + GRACE_SECONDS, keep: float = KEEP_SECONDS
    ) -> None:
        self._deadline, self._keep = deadline, keep
        self._runs: dict[str, LiveRun] = {}  # by owner, the oldest first
        self._lock = Lock()
        atexit.register(self.close)

    def start(self, command: list[str], owner: str, switches: Mapping[str, object]) -> LiveRun:
        """It takes the place of the owner's last run, so that nobody waits for their own."""
        with self._lock:
            others = {name: run for name, run in self._runs.items() if name != owner and not run.discarded}
            if sum(run.running for run in others.values()) >= MAX_RUNNING:
                raise InputError(
                    tr(
                        "This server trains {max_running} models at a time, and is doing so. Try "
                        "again in a minute.",
                        max_running=MAX_RUNNING,
                    )
                )
            if len(others) >= MAX_KEPT:
                next(run for run in others.values() if not run.running).discard()
            run = LiveRun(command, switches, self._new_home(), self._deadline, self._keep)
            if last := self._runs.get(owner):
                last.discard()
            self._runs = others | {owner: run}
            return run

    def of(self, owner: str) -> LiveRun | None:
        run = self._runs.get(owner)
        return None if run is None or run.discarded else run

    def close(self) -> None:
        with self._lock:
            for run in self._runs.values():
                run.discard()

    def _new_home(self) -> Path:
        root = cache_folder() / "live-runs"
        try:
            root.mkdir(parents=True, exist_ok=True)
            for folder in root.iterdir():  # a server that was killed could not clean up
                if time.time() - folder.stat().st_mtime > self._deadline + self._keep:
                    shutil.rmtree(folder, ignore_errors=True)
            return Path(tempfile.mkdtemp(dir=root))
        except OSError as error:
            raise InputError(
                tr(
                    "Cannot write to {root}: {reason}. Set TRANSFORMER_VIZ_CACHE.",
                    root=root,
                    reason=error.strerror,
                )
            ) from error


def training_command(task: str, changes: Mapping[str, object]) -> list[str]:
    """Learn a synthetic task, with `changes` to the settings of the `reverse` preset."""
    settings = {**changes, "watch": " => ".join(synthetic.example(task)), "max_seconds": TRAINING_SECONDS}
    return [
        *(sys.executable, "-m", "transformer_viz", "train"),
        *("--preset", "reverse", "--train", f"synthetic:{task}", "--device", "cpu"),
        *(f"--set={key}={str(value).lower()}" for key, value in settings.items()),
    ]
