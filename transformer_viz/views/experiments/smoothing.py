"""What label smoothing (§5.4) asks of a model's confidence."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike


def best_confidence(smoothing: float, classes: int) -> float:
    """The right token's share of the smoothed target, 1 − ε + ε/V. The loss is least there."""
    return 1 - smoothing + smoothing / classes


def smoothed_loss(confidence: ArrayLike, smoothing: float, classes: int) -> np.ndarray:
    """The loss of giving the right token `confidence`, and the other tokens equal shares of the rest."""
    p, target = np.asarray(confidence), best_confidence(smoothing, classes)
    return -target * np.log(p) - (1 - target) * np.log((1 - p) / (classes - 1))


def loss_by_confidence(smoothing: float, classes: int) -> pd.DataFrame:
    """Columns `confidence`, `smoothed` and `plain`."""
    confidence = np.concatenate([np.arange(5, 100) / 100, 1 - np.geomspace(5e-3, 1e-6, 12)])
    return pd.DataFrame(
        {
            "confidence": confidence,
            "smoothed": smoothed_loss(confidence, smoothing, classes),
            "plain": smoothed_loss(confidence, 0, classes),
        }
    )
