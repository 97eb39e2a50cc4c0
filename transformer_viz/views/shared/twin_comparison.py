"""What two twins' seeds allow us to conclude, and how to say it."""

from dataclasses import dataclass
from statistics import fmean
from typing import Literal

import numpy as np

from transformer_viz.views.shared.run_logs import METRICS

RESULTS = ("test_bleu", "valid_bleu", "valid_perplexity", "valid_nll", "valid_accuracy", "valid_confidence")
_ERRATIC = 5  # seeds this many times further apart than the reference's do not tell one story

Outcome = Literal["higher", "lower", "no difference", "too few seeds", "diverged", "no result"]

BETTER: dict[str, Outcome] = {  # confidence is neither good nor bad by itself
    "test_bleu": "higher",
    "valid_bleu": "higher",
    "valid_accuracy": "higher",
    "valid_perplexity": "lower",
    "valid_nll": "lower",
}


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
