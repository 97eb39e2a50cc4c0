"""Twins, models that differ in one setting: finding them, and reading their results and curves."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from transformer_viz.core.errors import InputError
from transformer_viz.core.files import SHIPPED_CHECKPOINTS, is_file
from transformer_viz.core.language import tr, trn
from transformer_viz.store.runs import TWINS_FILE, is_run, read_twins
from transformer_viz.views.shared.run_logs import Run, curves, load_run, named_folders
from transformer_viz.views.shared.twin_comparison import RESULTS, Comparison

SHIPPED_TWINS = SHIPPED_CHECKPOINTS / "twins"
BASELINE = "baseline"
STEP_SECONDS_FILE = "step_seconds.json"  # for twins that were not all trained on one machine
_BY_LENGTH = "test_bleu_by_length"


@dataclass(frozen=True, eq=False)
class Twins:
    folder: Path
    settings: dict[str, Any] = field(repr=False)  # the baseline's
    results: pd.DataFrame = field(repr=False)  # a row for each run, with the keys of twins.json
    lengths: pd.DataFrame = field(repr=False)  # a row for each run and group of test sentences
    step_seconds: dict[str, float] = field(repr=False)  # by variant, where they were timed side by side
    _runs: dict[str, list[Run]] = field(default_factory=dict, repr=False)

    @property
    def variants(self) -> list[str]:
        return list(self.results["variant"].unique())

    @property
    def metrics(self) -> list[str]:
        """The RESULTS that were measured, the most telling first."""
        return [metric for metric in RESULTS if self.results[metric].notna().any()]

    @property
    def bleu(self) -> str:
        """The name of the BLEU to quote: on the test set, if there was one."""
        return "test_bleu" if "test_bleu" in self.metrics else "valid_bleu"

    @property
    def budget(self) -> str:
        """Such as "2+2 layers, d_model 128, 1,600 steps of 2,048 tokens, 3 seeds each"."""
        settings, seeds = self.settings, self.results["variant"].value_counts()
        fewest, most = int(seeds.min()), int(seeds.max())
        seed_counts = str(most) if fewest == most else f"{fewest}–{most}"
        layers = f"{settings['encoder_layers']}+{settings['decoder_layers']}"
        return trn(
            "{layers} layers, d_model {d_model}, {steps:,} steps of {tokens:,} tokens, {seeds} seed each",
            "{layers} layers, d_model {d_model}, {steps:,} steps of {tokens:,} tokens, {seeds} seeds each",
            most,
            layers=layers,
            d_model=settings["d_model"],
            steps=settings["steps"],
            tokens=settings["batch_tokens"],
            seeds=seed_counts,
        )

    def has(self, *variants: str) -> bool:
        return set(variants) <= set(self.variants)

    def seeds(self, variant: str) -> pd.DataFrame:
        return self.results[self.results["variant"] == variant]

    def title(self, variant: str) -> str:
        english = str(self.seeds(variant)["title"].iloc[0])
        return tr(english)

    def reference(self, variant: str) -> str | None:
        """The variant that this one differs from in one setting."""
        reference = self.seeds(variant)["reference"].iloc[0]
        return reference if reference != variant and reference in self.variants else None

    def folders(self, variant: str) -> list[Path]:
        return [self.folder / name for name in self.seeds(variant)["folder"]]

    def runs(self, variant: str) -> list[Run]:
        if variant not in self._runs:
            self._runs[variant] = [load_run(folder) for folder in self.folders(variant) if is_run(folder)]
        return self._runs[variant]

    def curves(self, variants: Sequence[str], metric: str) -> pd.DataFrame:
        """Each variant's mean and range over its seeds, by title, for `curve_chart`."""
        return curves({self.title(variant): self.runs(variant) for variant in variants}, metric)

    def by_length(self, variants: Sequence[str]) -> pd.DataFrame:
        """The same for test BLEU, in groups of sentences. `length` numbers them from the shortest."""
        titles = {variant: self.title(variant) for variant in variants}
        table = self.lengths[self.lengths["variant"].isin(titles)]
        table = table.assign(run=pd.Categorical(table["variant"].map(titles), list(titles.values())))
        groups = table.groupby(["run", "length", "shortest", "longest"], observed=True)["bleu"]
        return groups.agg(mean="mean", low="min", high="max", seeds="count").reset_index()

    def clock(self, variant: str) -> pd.Series:
        """The seconds that it took to reach each logged step: as timed side by side, or else as logged."""
        logged = self.curves([variant], "seconds").set_index("step")["mean"]
        if not self.step_seconds:
            return logged
        return logged.index.to_series() * self.step_seconds.get(variant, np.nan)

    def values(self, variant: str, metric: str) -> pd.Series:
        """One final figure for each seed that has one: of RESULTS, or else its log's late mean."""
        if metric in RESULTS:
            return self.seeds(variant)[metric].dropna()
        logged = [run.late_mean(metric) for run in self.runs(variant) if run.status != "diverged"]
        return pd.Series(logged, dtype=float).dropna()

    def compare(self, variant: str, metric: str | None = None, reference: str | None = None) -> Comparison:
        """By default on BLEU, and against the variant's own reference."""
        metric, reference = metric or self.bleu, reference or self.reference(variant) or BASELINE
        statuses = self.seeds(variant)["status"]
        return Comparison(
            metric,
            values=tuple(self.values(variant, metric)),
            reference_values=tuple(self.values(reference, metric)),
            diverged=int((statuses == "diverged").sum()),
            seeds=len(statuses),
        )


def load_twins(folder: Path = SHIPPED_TWINS) -> Twins:
    collected = read_twins(folder)
    try:
        results = pd.DataFrame(collected["runs"])
        results = results[["variant", "title", "seed", "folder", "changes", "reference", "status"]].join(
            results.reindex(columns=[*RESULTS, "parameters", "seconds"]).astype(float)
        )
        results["valid_perplexity"] = np.e ** results["valid_nll"]
        lengths = _lengths(collected["runs"])
        twins = Twins(folder, dict(collected["settings"]), results, lengths, _step_seconds(folder))
        _ = twins.budget  # reads the settings that every caption states
    except (AttributeError, KeyError, TypeError, ValueError) as error:
        raise InputError(tr("{path} is damaged, or holds no runs yet.", path=folder / TWINS_FILE)) from error
    return twins


def _lengths(runs: list[dict[str, Any]]) -> pd.DataFrame:
    rows = [
        (run["variant"], number, int(group["shortest"]), int(group["longest"]), float(group["bleu"]))
        for run in runs
        for number, group in enumerate(run.get(_BY_LENGTH, []))
    ]
    return pd.DataFrame(rows, columns=["variant", "length", "shortest", "longest", "bleu"])


def _step_seconds(folder: Path) -> dict[str, float]:
    path = folder / STEP_SECONDS_FILE
    timed = json.loads(path.read_bytes()) if is_file(path) else {}
    return {variant: float(seconds) for variant, seconds in timed.items()}


def find_twins(roots: Iterable[Path]) -> dict[str, Path]:
    """Folders that `transformer-viz twins` wrote, at the roots or up to two folders below."""
    return {name: folder for name, folder in named_folders(roots).items() if is_file(folder / TWINS_FILE)}
