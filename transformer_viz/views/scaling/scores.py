"""§3.2.1: what dividing the scores by √d_k does, on random vectors and in a trained model."""

import math
from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
import torch

from transformer_viz.core.edits import ScaleScores
from transformer_viz.core.language import marked, tr
from transformer_viz.core.saturation import saturation
from transformer_viz.core.spec import Kind, ModelSpec
from transformer_viz.core.trace import Trace
from transformer_viz.views.shared.cells import places
from transformer_viz.views.shared.twin_results import BASELINE, Twins

DIVISORS = {"√d_k": 0.5, "nothing": 0.0, "d_k": 1.0}  # as powers of d_k
WIDTHS = tuple(2**power for power in range(11))
_DRAWS, _QUERIES = 256, 16

REASON = marked(
    "A score is a query times a key: a sum of d_k products. The more terms, the larger the sum tends to be. "
    "Its variance is d_k, so its usual size is √d_k.\n\n"
    "Given large scores, the softmax **saturates**: one key takes nearly all the weight, and small changes "
    "no longer move it. So its **gradient**, the signal that the model learns from, is nearly zero. That is "
    "the paper's own reason, which it gives as a suspicion.\n\n"
    "Dividing by √d_k brings the usual size back to 1. Dividing by d_k would overshoot, and make all keys "
    "look alike at first."
)
ROW_CAPTION = marked("One random query and eight keys at d_k = 64: the same scores, three ways.")


def sweep_d_k(keys: int = 20, widths: Sequence[int] = WIDTHS) -> pd.DataFrame:
    """Footnote 4's experiment: the saturation of a softmax over `keys` keys, by `d_k` and `divisor`.

    Every component of the queries and keys is drawn from N(0, 1).
    """
    generator = torch.Generator().manual_seed(0)
    visible = torch.ones(_QUERIES, keys, dtype=torch.bool)
    rows = []
    for d_k in widths:
        q = torch.randn(_DRAWS, _QUERIES, d_k, generator=generator)
        k = torch.randn(_DRAWS, keys, d_k, generator=generator)
        raw_scores = q @ k.mT
        for divisor, power in DIVISORS.items():
            scores = raw_scores / d_k**power
            measures = saturation(scores.softmax(-1), scores, visible)
            means = {name: by_draw.mean().item() for name, by_draw in measures.items()}
            rows.append({"d_k": d_k, "divisor": divisor, **means})
    return pd.DataFrame(rows)


def typical_row(d_k: int = 64, keys: int = 8) -> pd.DataFrame:
    """One random query's `weight` for each `key`, by `divisor`: of 101 draws, the median in top weight."""
    generator = torch.Generator().manual_seed(0)
    q, k = torch.randn(101, 1, d_k, generator=generator), torch.randn(101, keys, d_k, generator=generator)
    raw_scores = (q @ k.mT)[:, 0]
    row = raw_scores[raw_scores.softmax(-1).amax(-1).median(0).indices]
    return pd.concat(
        pd.DataFrame({"divisor": name, "key": range(keys), "weight": (row / d_k**power).softmax(0).numpy()})
        for name, power in DIVISORS.items()
    )


def spread_within_a_row(keys: int) -> float:
    """The expected standard deviation of `keys` draws from N(0, 1) about their own mean. It is under 1."""
    return math.sqrt(2 / keys) * math.exp(math.lgamma(keys / 2) - math.lgamma((keys - 1) / 2))


def trained_divisor(info: ModelSpec) -> str:
    """Which of `DIVISORS` the model was trained with."""
    return min(DIVISORS, key=lambda name: abs(math.log(rescale(info, name).factor)))


def rescale(info: ModelSpec, divisor: str) -> ScaleScores:
    """The edit that makes a model divide its scores by `divisor` instead of its own."""
    return ScaleScores(info.score_divisor / info.d_k ** DIVISORS[divisor])


def score_histograms(traces: Mapping[str, Trace], kind: Kind, bins: int = 81) -> pd.DataFrame:
    """The share of unmasked scores in common bins, over all layers and heads, for a trace by divisor.

    The softmax ignores a shift of a whole row, so each score is counted from the mean of its row.
    """
    scores = {name: _centred_scores(trace, kind) for name, trace in traces.items()}
    reach = max(float(np.abs(values).max()) for values in scores.values()) or 1.0
    edges = np.linspace(-reach, reach, bins + 1)
    centres = (edges[:-1] + edges[1:]) / 2
    return pd.concat(
        pd.DataFrame({"divisor": name, "score": centres, "share": np.histogram(x, edges)[0] / len(x)})
        for name, x in scores.items()
    )


def _centred_scores(trace: Trace, kind: Kind) -> np.ndarray:
    scores, visible = trace.stack(kind, "scores"), trace.visible(kind)
    visible = visible & ~scores.isneginf()  # a cut edge is hidden too
    row_means = scores.masked_fill(~visible, torch.nan).nanmean(-1, keepdim=True)
    return (scores - row_means)[visible].double().numpy()


def saturation_by_head(traces: Mapping[str, Trace], kind: Kind) -> pd.DataFrame:
    """One row per divisor, layer and head, with a column for each measure of saturation."""
    tables = []
    for name, trace in traces.items():
        heads = places(trace.attention[kind].shape[:2], "layer", "head")
        measures = {measure: values.flatten().numpy() for measure, values in trace.saturation(kind).items()}
        tables.append(pd.DataFrame({"divisor": name, **heads, **measures}))
    return pd.concat(tables)


def scale_or_start(twins: Twins) -> str:
    """What the twin with no √d_k, but with queries that start √d_k smaller, says about the scale."""
    lost, regained = twins.compare("unscaled"), twins.compare("small-queries", reference="unscaled")
    left = twins.compare("small-queries", reference=BASELINE)
    if lost.outcome not in ("lower", "diverged"):
        return tr("These runs show no loss from dropping the scale, so there is nothing to explain.")
    if left.outcome in ("no difference", "higher"):
        return tr("In these runs it is only the start: the smaller start wins back all that was lost.")
    if regained.outcome != "higher":
        return tr("In these runs the smaller start does not replace the scale.")
    share = regained.difference / -lost.difference
    return tr(
        "In these runs it is both: the smaller start wins back {share:.0%} of the BLEU lost.", share=share
    )
