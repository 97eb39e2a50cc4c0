"""Training runs as tables: finding them, reading their logs, and averaging curves over seeds."""

import time
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from filelock import FileLock, Timeout

from transformer_viz.core.errors import InputError
from transformer_viz.core.language import marked, tr
from transformer_viz.core.pauses import Lock
from transformer_viz.generate.loading import find_checkpoint
from transformer_viz.store.runs import METRICS_FILE, is_run, read_metrics, read_record

_QUIET_SECONDS = 30 * 60
_one_look_at_a_time = Lock()  # or one reader would take another for a trainer
Folder = str | PathLike[str]


@dataclass(frozen=True)
class Metric:
    english: str
    digits: int = 2
    log_axis: bool = False

    @property
    def label(self) -> str:
        return tr(self.english)


SATURATION_MEASURES = {
    "top_weight": Metric(marked("Mean top weight")),
    "entropy": Metric(marked("Normalised entropy")),
    "saturated": Metric(marked("Share of saturated rows")),
    "score_spread": Metric(marked("Score spread"), log_axis=True),
    "jacobian_norm": Metric(marked("Softmax Jacobian norm")),
}
LOGGED_METRICS = {
    "loss": Metric(marked("Training loss")),
    "nll": Metric(marked("Training NLL")),
    "valid_loss": Metric(marked("Validation loss")),
    "valid_nll": Metric(marked("Validation NLL")),
    "valid_bleu": Metric(marked("Validation BLEU"), digits=1),
    "valid_accuracy": Metric(marked("Token accuracy"), digits=3),
    "valid_confidence": Metric(marked("Mean confidence"), digits=3),
    "lr": Metric(marked("Learning rate")),
    "grad_norm": Metric(marked("Gradient norm"), log_axis=True),
    "qk_grad_norm": Metric(marked("Query and key gradient norm"), log_axis=True),
    "tokens": Metric(marked("Target tokens"), digits=0),
    "seconds": Metric(marked("Seconds"), digits=0),
}
METRICS = {
    **LOGGED_METRICS,
    **SATURATION_MEASURES,
    "valid_perplexity": Metric(marked("Validation perplexity")),
    "test_bleu": Metric(marked("Test BLEU"), digits=1),
}


@dataclass(frozen=True, eq=False)
class Run:
    """One run's record and log, as they were when read."""

    folder: Path
    status: str
    settings: dict[str, Any] = field(repr=False)
    # Indexed by step, with a column for each of METRICS, NaN where it was not logged.
    # The saturation measures are means over all attention blocks.
    metrics: pd.DataFrame = field(repr=False)
    saturation: pd.DataFrame = field(repr=False)  # step, kind, layer and the five measures

    @property
    def step(self) -> int:
        """The last logged step."""
        return int(self.metrics.index[-1]) if len(self.metrics) else 0

    def latest(self, metric: str) -> float | None:
        logged = self.metrics[metric].dropna()
        return float(logged.iloc[-1]) if len(logged) else None

    def late_mean(self, metric: str) -> float:
        """The mean over the last quarter of the steps, since one step's figure is one batch's. Or NaN."""
        return float(self.metrics[metric][self.metrics.index > 0.75 * self.step].mean())


def load_run(folder: Path) -> Run:
    status, record, rows = read_status(folder), read_record(folder), read_metrics(folder)
    try:
        saturation = _saturation_table(rows)
        metrics = pd.DataFrame(rows, columns=["step", *LOGGED_METRICS]).astype(float).astype({"step": int})
        settings = dict(record["settings"])
        settings |= {name: int(settings[name]) for name in ("steps", "warmup") if name in settings}
    except (AttributeError, KeyError, TypeError, ValueError) as error:
        raise InputError(
            tr(
                "{folder} is damaged: its {metrics_file} or its settings lack numbers.",
                folder=folder,
                metrics_file=METRICS_FILE,
            )
        ) from error
    metrics = metrics.drop_duplicates("step", keep="last").set_index("step").sort_index()
    metrics = metrics.join(saturation.groupby("step")[list(SATURATION_MEASURES)].mean())
    metrics["valid_perplexity"] = np.e ** metrics["valid_nll"]
    return Run(folder, status, settings, metrics.reindex(columns=list(METRICS)), saturation)


def read_status(folder: Path) -> str:
    """The record's status, but "killed" for a run that says "running" and has no trainer."""
    if (status := str(read_record(folder)["status"])) != "running":
        return status
    lock = folder / ".lock"
    try:
        if lock.exists():
            with _one_look_at_a_time, FileLock(lock, timeout=0):
                status = str(read_record(folder)["status"])  # it may just have ended
            return "killed" if status == "running" else status
    except Timeout:
        return status
    except OSError:  # someone else's folder
        pass
    logged = max(file.stat().st_mtime for file in folder.glob("[!.]*.json*"))
    return "killed" if time.time() - logged > _QUIET_SECONDS else status


def _saturation_table(rows: list[dict[str, Any]]) -> pd.DataFrame:
    blocks = [
        (row["step"], kind, layer, *values)
        for row in rows
        for kind, measures in row.get("saturation", {}).items()
        for layer, values in enumerate(zip(*(measures[name] for name in SATURATION_MEASURES), strict=True))
    ]
    table = pd.DataFrame(blocks, columns=["step", "kind", "layer", *SATURATION_MEASURES])
    return table.astype({"step": int, "layer": int} | dict.fromkeys(SATURATION_MEASURES, float))


def find_runs(roots: Iterable[Path]) -> dict[str, Path]:
    """Runs at the roots or up to two folders below, by a name such as `twins/baseline-seed1`."""
    return {name: folder for name, folder in named_folders(roots).items() if is_run(folder)}


def named_folders(roots: Iterable[Path]) -> dict[str, Path]:
    """Each root and the folders up to two below it. One whose name is taken goes by its full path."""
    found: dict[Path, str] = {}
    for root in (root.resolve() for root in roots):
        for folder in [root, *sorted(root.glob("*/")), *sorted(root.glob("*/*/"))]:
            name = root.name if folder == root else folder.relative_to(root).as_posix()
            found.setdefault(folder, str(folder) if name in found.values() else name)
    return {name: folder for folder, name in found.items()}


def curves(groups: Mapping[str, Sequence[Run]], metric: str) -> pd.DataFrame:
    """Columns `run`, `step`, `mean`, `low`, `high` and `seeds`: each group's mean and range at each step."""
    points = [
        (label, step, value)
        for label, runs in groups.items()
        for run in runs
        for step, value in run.metrics[metric].dropna().items()
    ]
    table = pd.DataFrame(points, columns=["run", "step", "value"]).astype({"value": float})
    table["run"] = pd.Categorical(table["run"], categories=list(groups))  # keeps the groups' order
    by_step = table.groupby(["run", "step"], observed=True)["value"]
    return by_step.agg(mean="mean", low="min", high="max", seeds="count").reset_index()


def run_folder(checkpoint: Path) -> Path:
    """Where a checkpoint's log belongs: a run keeps its best weights a folder down."""
    checkpoint = checkpoint.resolve()
    return checkpoint.parent if checkpoint.name == "best" and is_run(checkpoint.parent) else checkpoint


def run_named(folder: Folder) -> Run:
    """A shipped model's run, or a folder's."""
    return load_run(run_folder(find_checkpoint(folder)))
