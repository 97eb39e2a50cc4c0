"""Writing a run's folder, so that a kill at any moment loses only the steps since the last save."""

import json
import math
import shutil
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout
from torch import Tensor

from transformer_viz.core.errors import InputError
from transformer_viz.core.files import write_atomically, writing
from transformer_viz.data.tokenizer import Tokenizer
from transformer_viz.store.checkpoint import (
    WEIGHTS_FILE,
    Checkpoint,
    load_tensors,
    open_tokenizer,
    save_tensors,
)
from transformer_viz.store.runs import (
    METRICS_FILE,
    RECORD_FILE,
    SNAPSHOTS_FILE,
    is_run,
    read_metrics,
    read_record,
    read_rows,
)
from transformer_viz.training.settings import TrainSettings

RESUME_FILE = "resume.safetensors"
_LOCK_SECONDS = 1  # the app takes the lock for an instant, to see whether a run is alive


class RunFolder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.recent = path / "recent"

    def check_usable(self, settings: TrainSettings, resume: bool) -> None:
        """Refuse whatever would overwrite something or mix two recipes."""
        if self.path.is_file():
            raise InputError(f"{self.path} is a file. Give --out a folder.")
        names = {entry.name for entry in self.path.glob("[!.]*")}
        if not is_run(self.path):
            if names:
                raise InputError(f"{self.path} is not empty and holds no run. Choose another --out.")
            return
        if names == {RECORD_FILE} and "data" not in read_record(self.path):
            return  # it never got past preparing, so there is nothing to lose
        if not resume:
            raise InputError(
                f"{self.path} already holds a run. Continue it with --resume, or choose another --out."
            )
        if self.has_save:
            self._check_same_recipe(settings)
        elif (self.path / WEIGHTS_FILE).is_file():
            raise InputError(f"{self.path} has no {RESUME_FILE} to continue from. {self.how_to_start_over}")

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Keeps other trainers out. A folder that is made for this and stays empty is removed again."""
        made, lock = not self.path.exists(), FileLock(self.path / ".lock")
        self.path.mkdir(parents=True, exist_ok=True)
        try:
            lock.acquire(timeout=_LOCK_SECONDS)
        except Timeout as error:
            raise InputError(f"Another process is training into {self.path}.") from error
        try:
            yield
        finally:
            if made and not is_run(self.path):
                with suppress(OSError):
                    Path(lock.lock_file).unlink()
                    self.path.rmdir()
            lock.release()

    @contextmanager
    def preparing(self, settings: TrainSettings, history: Mapping[str, Any]) -> Iterator[None]:
        """Records the recipe first, so that --resume finds it after a kill. A mistake takes it back."""
        path = self.path / RECORD_FILE
        earlier = path.read_bytes() if is_run(self.path) else b""
        record = {**history, "status": "running", "settings": settings.flat()}
        self.write_record(record)
        try:
            yield
        except KeyboardInterrupt:
            self.write_record(record | {"status": "stopped"})
            raise
        except Exception:
            if earlier:
                write_atomically(path, earlier)
            else:
                path.unlink()
            raise

    @property
    def has_save(self) -> bool:
        return (self.path / RESUME_FILE).is_file()

    @property
    def how_to_start_over(self) -> str:
        return f"To start a new run from its weights, choose another --out and --set init_from={self.path}."

    def saved_tokenizer(self) -> Tokenizer | None:
        return open_tokenizer(self.path) if (self.path / WEIGHTS_FILE).is_file() else None

    def saved_state(self) -> dict[str, Tensor]:
        return load_tensors(self.path / RESUME_FILE) if self.has_save else {}

    def saved_step(self) -> int:
        return int(self.saved_state().get("step", 0))

    def begin(self, record: Mapping[str, Any], step: int) -> None:
        """Start at `step`, forgetting log rows from later steps that a kill left behind."""
        self.write_record(record)
        for name in (METRICS_FILE, SNAPSHOTS_FILE):
            kept = [row for row in read_rows(self.path / name) if step and row["step"] <= step]
            write_atomically(self.path / name, _lines(kept))

    def write_record(self, record: Mapping[str, Any]) -> None:
        write_json(self.path / RECORD_FILE, record)

    def append(self, name: str, rows: Iterable[Mapping[str, Any]]) -> None:
        with writing(self.path / name), (self.path / name).open("ab") as file:
            file.write(_lines(rows))

    def save(self, checkpoint: Checkpoint, state: Mapping[str, Tensor]) -> None:
        # The resume file is whole by itself and goes first, so it never lags behind the weights.
        save_tensors(self.path / RESUME_FILE, state)
        checkpoint.save(self.path)

    def keep_if_best(self, checkpoint: Checkpoint, bleu: float) -> None:
        if _rounded(bleu) >= max((row.get("valid_bleu", 0) for row in read_metrics(self.path)), default=0):
            checkpoint.save(self.path / "best")

    def keep_for_average(self, checkpoint: Checkpoint, step: int) -> None:
        self.recent.mkdir(exist_ok=True)
        save_tensors(self.recent / f"{step}.safetensors", checkpoint.model.state_dict())

    def average_into(self, checkpoint: Checkpoint, steps: Iterable[int]) -> int:
        """§6.1: average the weights with those kept at `steps`, and count how many of those there were."""
        files = [path for step in steps if (path := self.recent / f"{step}.safetensors").is_file()]
        weights = checkpoint.model.state_dict()  # these share the model's memory
        for file in files:
            for name, tensor in load_tensors(file).items():
                weights[name] += tensor.to(weights[name].device)
        for tensor in weights.values():
            tensor.div_(len(files) + 1)
        return len(files)

    def forget_recent(self) -> None:
        shutil.rmtree(self.recent, ignore_errors=True)

    def _check_same_recipe(self, settings: TrainSettings) -> None:
        saved = read_settings(self.path)
        if names := saved.recipe_differences(settings):
            was, asked = (each.flat()[names[0]] for each in (saved, settings))
            raise InputError(
                f"{self.path} was started with {names[0]}={was!r}, and cannot continue with {asked!r}. "
                + self.how_to_start_over
            )


def read_settings(path: Path) -> TrainSettings:
    return TrainSettings.from_record(read_record(path)["settings"], path / RECORD_FILE)


def read_saved_record(path: Path) -> dict[str, Any]:
    """The record of a run that has saved, with all that continuing it relies on."""
    record = read_record(path)
    needed = ["command", "parameters", "data.checksums"]
    if record["status"] == "finished":
        needed.append("final.valid_bleu")
    for name in needed:
        part: Any = record
        for key in name.split("."):
            if not isinstance(part, dict) or key not in part:
                raise InputError(f"{path / RECORD_FILE} is damaged: it lacks {name}.")
            part = part[key]
    return record


def write_json(path: Path, content: Mapping[str, Any]) -> None:
    write_atomically(path, (json.dumps(content, indent=1, ensure_ascii=False) + "\n").encode())


def _lines(rows: Iterable[Mapping[str, Any]]) -> bytes:
    return "".join(
        json.dumps(_rounded(row), separators=(",", ":"), ensure_ascii=False) + "\n" for row in rows
    ).encode()


def _rounded(value: Any) -> Any:
    """Five digits keep logs small, but the rate stays exact. JSON has null for infinity."""
    if isinstance(value, Mapping):
        return {key: item if key == "lr" else _rounded(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_rounded(item) for item in value]
    if isinstance(value, float):
        return float(f"{value:.5g}") if math.isfinite(value) else None
    return value
