"""Twins, models that differ in one setting: their results, their seeds' spread, and what can be concluded."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from statistics import fmean
from typing import Any, Literal

import numpy as np
import pandas as pd

from transformer_viz.analysis.runs import METRICS, Run, curves, load_run, named_folders
from transformer_viz.errors import InputError
from transformer_viz.files import SHIPPED_CHECKPOINTS, is_file
from transformer_viz.runs import TWINS_FILE, is_run, read_twins

SHIPPED_TWINS = SHIPPED_CHECKPOINTS / "twins"
BASELINE = "baseline"
RESULTS = ("test_bleu", "valid_bleu", "valid_perplexity", "valid_nll", "valid_accuracy", "valid_confidence")
_ERRATIC = 5  # seeds this many times further apart than the reference's do not tell one story

Outcome = Literal["higher", "lower", "no difference", "too few seeds", "diverged", "no result"]


@dataclass(frozen=True)
class Comparison:
    """A variant's mean over seeds against its reference's."""

    metric: str
    values: tuple[float, ...]  # one for each seed
    reference_values: tuple[float, ...]
    spread: float  # the widest range between seeds of the two and of the baseline; NaN with one seed each
    diverged: int  # of the variant's seeds
    seeds: int

    @property
    def value(self) -> float:
        return fmean(self.values) if self.values else np.nan

    @property
    def reference_value(self) -> float:
        return fmean(self.reference_values) if self.reference_values else np.nan

    @property
    def erratic(self) -> bool:
        """Whether the variant's seeds lie so far apart that their mean describes none of them."""
        if min(len(self.values), len(self.reference_values)) < 2:
            return False
        usual = max(np.ptp(self.reference_values), abs(self.reference_value) / 50)  # seeds can tie by luck
        return bool(np.ptp(self.values) > _ERRATIC * usual)

    @property
    def difference(self) -> float:
        return self.value - self.reference_value

    @property
    def outcome(self) -> Outcome:
        if self.seeds and self.diverged == self.seeds:
            return "diverged"
        if np.isnan(self.difference):
            return "no result"
        if np.isnan(self.spread):
            return "too few seeds"
        if abs(self.difference) <= self.spread:
            return "no difference"
        return "higher" if self.difference > 0 else "lower"

    @property
    def verdict(self) -> str:
        """Such as "Test BLEU 20.6 against 25.2: 4.6 lower, beyond the seeds' spread of 0.5." """
        label, digits = METRICS[self.metric].label, METRICS[self.metric].digits
        if self.metric not in RESULTS:
            label += " over the last quarter of the steps,"
        if self.outcome == "diverged":
            return "Training diverged" + (f" with all {self.seeds} seeds." if self.seeds > 1 else ".")
        if self.outcome == "no result":
            return f"{label}: nothing to compare."
        spread = f"the seeds' spread of {self.spread:.{digits}f}"
        finding = {
            "too few seeds": "one seed each cannot tell a difference from chance",
            "no difference": f"{'too erratic to call' if self.erratic else 'no difference'}, inside {spread}",
        }.get(self.outcome, f"{abs(self.difference):.{digits}f} {self.outcome}, beyond {spread}")
        lost = f" {self.diverged} of {self.seeds} seeds diverged and are left out." if self.diverged else ""
        means = f"{self.value:.{digits}f} against {self.reference_value:.{digits}f}"
        return f"{label} {means}: {finding}.{self._seeds_apart(digits)}{lost}"

    def _seeds_apart(self, digits: int) -> str:
        if not self.erratic:
            return ""
        own, theirs = (
            f"{min(seeds):.{digits}f} to {max(seeds):.{digits}f}"
            for seeds in (self.values, self.reference_values)
        )
        return f" Its seeds range from {own}, against {theirs}."


@dataclass(frozen=True, eq=False)
class Twins:
    folder: Path
    settings: dict[str, Any] = field(repr=False)  # the baseline's
    results: pd.DataFrame = field(repr=False)  # a row for each run, with the keys of twins.json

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
        count = f"{most} seed{'s' * (most > 1)}" if fewest == most else f"{fewest} to {most} seeds"
        return (
            f"{settings['encoder_layers']}+{settings['decoder_layers']} layers, "
            f"d_model {settings['d_model']}, {settings['steps']:,} steps of "
            f"{settings['batch_tokens']:,} tokens, {count} each"
        )

    def has(self, *variants: str) -> bool:
        return set(variants) <= set(self.variants)

    def seeds(self, variant: str) -> pd.DataFrame:
        return self.results[self.results["variant"] == variant]

    def title(self, variant: str) -> str:
        return str(self.seeds(variant)["title"].iloc[0])

    def reference(self, variant: str) -> str | None:
        """The variant that this one differs from in one setting."""
        reference = self.seeds(variant)["reference"].iloc[0]
        return reference if reference != variant and reference in self.variants else None

    def folders(self, variant: str) -> list[Path]:
        return [self.folder / name for name in self.seeds(variant)["folder"]]

    def runs(self, variant: str) -> list[Run]:
        return [load_run(folder) for folder in self.folders(variant) if is_run(folder)]

    def curves(self, variants: Sequence[str], metric: str) -> pd.DataFrame:
        """Each variant's mean and range over its seeds, by title, for `charts.curves.curve_chart`."""
        return curves({self.title(variant): self.runs(variant) for variant in variants}, metric)

    def values(self, variant: str, metric: str) -> pd.Series:
        """One final figure for each seed that has one: of RESULTS, or else its log's late mean."""
        if metric in RESULTS:
            return self.seeds(variant)[metric].dropna()
        logged = [run.late_mean(metric) for run in self.runs(variant) if run.status != "diverged"]
        return pd.Series(logged, dtype=float).dropna()

    def compare(self, variant: str, metric: str | None = None, reference: str | None = None) -> Comparison:
        """By default on BLEU, and against the variant's own reference."""
        metric, reference = metric or self.bleu, reference or self.reference(variant) or BASELINE
        values = {name: self.values(name, metric) for name in {variant, reference, BASELINE}}
        ranges = [seeds.max() - seeds.min() for seeds in values.values() if len(seeds) > 1]
        statuses = self.seeds(variant)["status"]
        return Comparison(
            metric,
            values=tuple(values[variant]),
            reference_values=tuple(values[reference]),
            spread=float(max(ranges, default=np.nan)),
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
        twins = Twins(folder, dict(collected["settings"]), results)
        _ = twins.budget  # reads the settings that every caption states
    except (KeyError, TypeError, ValueError) as error:
        raise InputError(f"{folder / TWINS_FILE} is damaged, or holds no runs yet.") from error
    return twins


def find_twins(roots: Iterable[Path]) -> dict[str, Path]:
    """Folders that `transformer-viz twins` wrote, at the roots or up to two folders below."""
    return {name: folder for name, folder in named_folders(roots).items() if is_file(folder / TWINS_FILE)}
