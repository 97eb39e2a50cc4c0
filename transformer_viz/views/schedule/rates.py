"""§5.3: the paper's learning rate as a curve, beside what a run logged."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from transformer_viz.core.language import tr
from transformer_viz.core.settings import Settings
from transformer_viz.training.schedule import learning_rate
from transformer_viz.training.settings import TrainSettings
from transformer_viz.views.shared.run_logs import Run

MAX_D_MODEL, MAX_STEPS, MAX_FACTOR = 65_536, 10_000_000, 1000.0


@dataclass(frozen=True)
class Schedule(Settings):
    """Equation 3, times a factor. The defaults are those of the paper's base model."""

    d_model: int = 512
    warmup: int = 4000
    factor: float = 1.0

    def __post_init__(self) -> None:
        super().__post_init__()
        self.require("d_model", 1, MAX_D_MODEL)
        self.require("warmup", 1, MAX_STEPS)
        self.require("factor", 0, MAX_FACTOR)

    @classmethod
    def of(cls, run: Run) -> "Schedule":
        settings = TrainSettings.from_flat(run.settings)
        return cls(settings.model.d_model, settings.warmup, float(settings.lr_factor))

    @classmethod
    def parse(cls, text: str) -> "Schedule | None":
        """The inverse of `str`. Nonsense gives None."""
        try:
            d_model, warmup, factor = text.split("_")
            return cls(int(d_model), int(warmup), float(factor))
        except ValueError:
            return None

    def __str__(self) -> str:
        return f"{self.d_model}_{self.warmup}_{float(self.factor)}"

    @property
    def label(self) -> str:
        factor = f", × {self.factor:.3g}" if self.factor != 1 else ""
        return tr("d_model {d_model}, warmup {warmup:,}", d_model=self.d_model, warmup=self.warmup) + factor

    @property
    def peak(self) -> float:
        return self.rate(self.warmup)

    def rate(self, step: int) -> float:
        return learning_rate(step, self.d_model, self.warmup, self.factor)


def schedule_curves(schedules: Sequence[Schedule], last_step: int) -> pd.DataFrame:
    """Columns `schedule`, `step` and `lr`, with enough steps for a linear axis and for a logarithmic one."""
    peaks = [schedule.warmup for schedule in schedules if schedule.warmup <= last_step]
    spaced = [*np.linspace(1, last_step, 200), *np.geomspace(1, last_step, 60), *peaks]
    steps = sorted({round(step) for step in spaced})
    rows = [(schedule.label, step, schedule.rate(step)) for schedule in schedules for step in steps]
    return pd.DataFrame(rows, columns=["schedule", "step", "lr"])


def departures(run: Run) -> list[str]:
    """How a run's settings bend the formula, a sentence each."""
    settings, found = TrainSettings.from_flat(run.settings), []
    if not settings.ramp:
        found.append(tr("It starts at the peak instead of ramping up to it."))
    if settings.cooldown:
        found.append(tr("It fades to zero over the last {share:.0%} of its steps.", share=settings.cooldown))
    if run.step < settings.warmup:
        found.append(tr("It has not reached the end of its warmup."))
    return found
