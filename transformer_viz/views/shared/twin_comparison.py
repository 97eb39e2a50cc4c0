"""What two twins' seeds allow us to conclude, and how to say it."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Literal

import numpy as np

from transformer_viz.core.language import marked, tr
from transformer_viz.views.shared.run_logs import METRICS

RESULTS = ("test_bleu", "valid_bleu", "valid_perplexity", "valid_nll", "valid_accuracy", "valid_confidence")
_ERRATIC = 5  # seeds this many times further apart than the reference's do not tell one story

Outcome = Literal["higher", "lower", "no difference", "erratic", "too few seeds", "diverged", "no result"]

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
    "erratic": marked("{measure} {value} against {reference}: too erratic to call."),
    "too few seeds": marked("{measure} {value} against {reference}: one seed each cannot rule out chance."),
    "diverged": marked("Training diverged with every seed."),
    "no result": marked("{measure}: nothing to compare."),
}
RULE = marked(
    "A gap counts when the two sides' seeds do not overlap, and their means lie further apart than the "
    "reference's own seeds do."
)


def judge(values: Sequence[float], reference: Sequence[float]) -> Outcome:
    """The one `RULE` for every comparison of seeds."""
    if not values or not reference:
        return "no result"
    if len(values) == len(reference) == 1:
        return "too few seeds"
    gap = fmean(values) - fmean(reference)
    if (min(values) > max(reference) or max(values) < min(reference)) and abs(gap) > np.ptp(reference):
        return "higher" if gap > 0 else "lower"
    return "erratic" if _is_erratic(values, reference) else "no difference"


def _is_erratic(values: Sequence[float], reference: Sequence[float]) -> bool:
    """Whether the seeds lie so far apart that their mean describes none of them."""
    if min(len(values), len(reference)) < 2:
        return False
    usual = max(np.ptp(reference), abs(fmean(reference)) / 50)  # seeds can tie by luck
    return bool(np.ptp(values) > _ERRATIC * usual)


@dataclass(frozen=True)
class Comparison:
    """A variant's mean over seeds against its reference's."""

    metric: str
    values: tuple[float, ...]  # one for each seed
    reference_values: tuple[float, ...]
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
        return _is_erratic(self.values, self.reference_values)

    @property
    def difference(self) -> float:
        return self.value - self.reference_value

    @property
    def outcome(self) -> Outcome:
        if self.seeds and self.diverged == self.seeds:
            return "diverged"
        return judge(self.values, self.reference_values)

    @property
    def verdict(self) -> str:
        """Such as "Test BLEU 20.6 against 25.2: 4.6 lower." """
        said = [
            tr(
                _VERDICTS[self.outcome],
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
        return " ".join([*said, tr(RULE)])

    def _spell(self, value: float) -> str:
        return f"{value:.{METRICS[self.metric].digits}f}"
