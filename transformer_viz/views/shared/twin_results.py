"""Twins, models that differ in one setting: finding them, and reading their results and curves."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from transformer_viz.core.errors import InputError
from transformer_viz.core.files import SHIPPED_CHECKPOINTS, is_file
from transformer_viz.core.wording import counted
from transformer_viz.store.runs import TWINS_FILE, is_run, read_twins
from transformer_viz.views.shared.run_logs import Run, curves, load_run, named_folders
from transformer_viz.views.shared.twin_comparison import RESULTS, Comparison

SHIPPED_TWINS = SHIPPED_CHECKPOINTS / "twins"
BASELINE = "baseline"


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
        count = counted(most, "seed") if fewest == most else f"{fewest} to {most} seeds"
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
