"""Writing a run's folder, so that a kill at any moment loses only the steps since the last save."""

import json
import math
import shutil
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from torch import Tensor

from transformer_viz.checkpoint import WEIGHTS_FILE, Checkpoint, load_tensors, open_tokenizer, save_tensors
from transformer_viz.data.tokenizer import Tokenizer
from transformer_viz.errors import InputError
from transformer_viz.files import write_atomically
from transformer_viz.runs import (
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


class RunFolder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.recent = path / "recent"

    def check_usable(self, settings: TrainSettings, resume: bool) -> None:
        """Refuse whatever would overwrite something or mix two recipes."""
        if self.path.is_file():
            raise InputError(f"{self.path} is a file. Give --out a folder.")
        if not is_run(self.path):
            if any(not entry.name.startswith(".") for entry in self.path.glob("*")):
                raise InputError(f"{self.path} is not empty and holds no run. Choose another --out.")
            return
        if not resume:
            raise InputError(
                f"{self.path} already holds a run. Continue it with --resume, or choose another --out."
            )
        if (self.path / RESUME_FILE).is_file():
            self._check_same_recipe(settings)
        elif (self.path / WEIGHTS_FILE).is_file():
            raise InputError(f"{self.path} has no {RESUME_FILE} to continue from. {self.how_to_start_over}")

    @property
    def how_to_start_over(self) -> str:
        return f"To start a new run from its weights, choose another --out and --set init_from={self.path}."

    def saved_tokenizer(self) -> Tokenizer | None:
        return open_tokenizer(self.path) if (self.path / WEIGHTS_FILE).is_file() else None

    def saved_state(self) -> dict[str, Tensor]:
        return load_tensors(self.path / RESUME_FILE) if (self.path / RESUME_FILE).is_file() else {}

    def begin(self, record: Mapping[str, Any], step: int) -> None:
        """Start at `step`, forgetting log rows from later steps that a kill left behind."""
        self.write_record(record)
        for name in (METRICS_FILE, SNAPSHOTS_FILE):
            kept = [row for row in read_rows(self.path / name) if step and row["step"] <= step]
            write_atomically(self.path / name, _lines(kept))

    def write_record(self, record: Mapping[str, Any]) -> None:
        write_json(self.path / RECORD_FILE, record)

    def append(self, name: str, rows: Iterable[Mapping[str, Any]]) -> None:
        with (self.path / name).open("ab") as file:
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
    return TrainSettings.from_flat(read_record(path)["settings"])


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
