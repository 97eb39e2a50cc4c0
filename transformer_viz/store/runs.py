"""What a training run records beside its checkpoint. A run in progress can be read at any moment."""

import base64
import json
import zlib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor

from transformer_viz.core.errors import InputError
from transformer_viz.core.files import is_file
from transformer_viz.core.language import tr
from transformer_viz.core.spec import KINDS, Kind
from transformer_viz.core.trace import Trace

RECORD_FILE = "run.json"
METRICS_FILE = "metrics.jsonl"
SNAPSHOTS_FILE = "snapshots.jsonl"
TWINS_FILE = "twins.json"
POSITIONS_FILE = "positions.safetensors"
FIRST_STAGE = "first-stage"  # in a shipped model that was trained on: the logs of its run from a random start


@dataclass(frozen=True)
class Snapshot:
    """One fixed sentence pair's attention at one step of training."""

    step: int
    source_text: str
    translation: str  # what the model made of the source at that step; the maps follow the fixed target
    source_tokens: list[str]
    target_tokens: list[str]
    attention: dict[Kind, Tensor]  # [layer, head, query, key], in steps of 1/255


def snapshot_row(step: int, trace: Trace, translation: str) -> dict[str, Any]:
    def pack(maps: Tensor) -> dict[str, Any]:
        levels = (maps * 255).round().to(torch.uint8).numpy().tobytes()
        return {"shape": list(maps.shape), "data": base64.b64encode(zlib.compress(levels)).decode()}

    return {
        "step": step,
        "source_text": trace.source_text,
        "translation": translation,
        "source_tokens": trace.source_tokens,
        "target_tokens": trace.target_tokens,
        "attention": {kind: pack(trace.attention[kind]) for kind in KINDS},
    }


def read_snapshots(folder: Path) -> list[Snapshot]:
    def unpack(maps: dict[str, Any]) -> Tensor:
        levels = np.frombuffer(zlib.decompress(base64.b64decode(maps["data"])), dtype=np.uint8)
        return torch.tensor(levels).view(maps["shape"]) / 255

    rows = read_rows(folder / SNAPSHOTS_FILE)
    try:
        for row in rows:
            row["attention"] = {kind: unpack(row["attention"][kind]) for kind in KINDS}
        return [Snapshot(**row) for row in rows]
    except (KeyError, RuntimeError, TypeError, ValueError, zlib.error) as error:
        raise InputError(tr("{folder} is damaged.", folder=folder / SNAPSHOTS_FILE)) from error


def read_metrics(folder: Path) -> list[dict[str, Any]]:
    return read_rows(folder / METRICS_FILE)


def read_record(folder: Path) -> dict[str, Any]:
    """The run's settings, command, data checksums and status."""
    return _read_object(folder / RECORD_FILE, settings=dict, status=str)


def read_twins(folder: Path) -> dict[str, Any]:
    """The results that `transformer-viz twins` collected."""
    return _read_object(folder / TWINS_FILE, settings=dict, runs=list)


def is_run(folder: Path) -> bool:
    return is_file(folder / RECORD_FILE)


def stages(folder: Path) -> list[Path]:
    """The runs that made the model in `folder`, the earlier first."""
    return [each for each in (folder / FIRST_STAGE, folder) if is_run(each)]


def read_rows(path: Path) -> list[dict[str, Any]]:
    """Rows of a log that may not exist yet. A last line without its newline is still being written."""
    lines = path.read_bytes().split(b"\n")[:-1] if path.is_file() else []
    numbered = enumerate(lines, start=1)
    return [_parse(line, f"{path}, line {number},", step=object) for number, line in numbered if line.strip()]


def _read_object(path: Path, **kinds: type) -> dict[str, Any]:
    try:
        return _parse(path.read_bytes(), str(path), **kinds)
    except OSError as error:
        raise InputError(tr("Cannot read {path}: {reason}.", path=path, reason=error.strerror)) from error


def _parse(content: bytes, place: str, **kinds: type) -> dict[str, Any]:
    try:
        parsed = json.loads(content)
    except ValueError as error:
        raise InputError(tr("{place} is damaged: {error}", place=place, error=error)) from error
    if not isinstance(parsed, dict) or not all(
        k in parsed and isinstance(parsed[k], kinds[k]) for k in kinds
    ):
        raise InputError(tr("{place} is damaged: it needs {kinds}.", place=place, kinds=" and ".join(kinds)))
    return parsed
