"""What two twins' seeds allow us to conclude, and how to say it."""

from dataclasses import dataclass
from statistics import fmean
from typing import Literal

import numpy as np

from transformer_viz.core.language import marked, tr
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
_VERDICTS: dict[Outcome, str] = {
    "higher": marked("{measure} {value} against {reference}: {gap} higher."),
    "lower": marked("{measure} {value} against {reference}: {gap} lower."),
    "no difference": marked("{measure} {value} against {reference}: no clear difference."),
    "too few seeds": marked("{measure} {value} against {reference}: one seed each cannot rule out chance."),
    "diverged": marked("Training diverged with every seed."),
    "no result": marked("{measure}: nothing to compare."),
}
_ERRATIC_VERDICT = marked("{measure} {value} against {reference}: too erratic to call.")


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
        """Such as "Test BLEU 20.6 against 25.2: 4.6 lower." """
        undecided = self.erratic and self.outcome == "no difference"
        said = [
            tr(
                _ERRATIC_VERDICT if undecided else _VERDICTS[self.outcome],
                measure=METRICS[self.metric].label,
                value=self._spell(self.value),
                reference=self._spell(self.reference_value),
                gap=self._spell(abs(self.difference)),
            )
        ]
        if self.erratic:
            low, high = self._spell(min(self.values)), self._spell(max(self.values))
            said.append(tr("Its seeds range from {low} to {high}.", low=low, high=high))
        if 0 < self.diverged < self.seeds:
            lost = marked("{lost} of {seeds} seeds diverged and are left out.")
            said.append(tr(lost, lost=self.diverged, seeds=self.seeds))
        return " ".join(said)

    @property
    def statistics(self) -> str:
        """What the verdict rests on, for a reader who asks."""
        if np.isnan(self.difference):
            return ""
        own, theirs = (", ".join(map(self._spell, seeds)) for seeds in (self.values, self.reference_values))
        said = [tr("By seed: {own} against {theirs}.", own=own, theirs=theirs)]
        if self.metric not in RESULTS:
            said.append(tr("Each is a mean over the last quarter of the steps."))
        if not np.isnan(self.spread):
            rule = marked("A gap counts only if it exceeds the widest range between seeds, here {spread}.")
            said.append(tr(rule, spread=self._spell(self.spread)))
        return " ".join(said)

    def _spell(self, value: float) -> str:
        return f"{value:.{METRICS[self.metric].digits}f}"
