"""All twins in one table, beside the rows of the paper's Table 3 that correspond."""

from dataclasses import dataclass

import pandas as pd

from transformer_viz.core.language import marked, tr, trn
from transformer_viz.views.shared.run_logs import METRICS
from transformer_viz.views.shared.twin_comparison import BETTER, Comparison
from transformer_viz.views.shared.twin_results import BASELINE, Twins


@dataclass(frozen=True)
class PaperRow:
    """The base model or one change to it, on newstest2013."""

    name: str
    perplexity: float
    bleu: float


TABLE_3 = {
    BASELINE: PaperRow(marked("base"), 4.92, 25.8),
    "one-head": PaperRow(marked("A: 1 head"), 5.29, 24.9),
    "small-d_k": PaperRow(marked("B: d_k 16"), 5.16, 25.1),
    "no-dropout": PaperRow(marked("D: dropout 0"), 5.77, 24.6),
    "no-smoothing": PaperRow(marked("D: smoothing 0"), 4.67, 25.3),
    "learned-positions": PaperRow(marked("E: learned positions"), 4.92, 25.7),
}
_PAPER_MEASURES = {"test_bleu": "bleu", "valid_bleu": "bleu", "valid_perplexity": "perplexity"}
OUTCOMES = {
    "lower": marked("lower"),
    "higher": marked("higher"),
    "no difference": marked("no clear difference"),
    "erratic": marked("too erratic to call"),
    "diverged": marked("diverged"),
    "too few seeds": marked("too few seeds"),
    "no result": marked("no result"),
}
_ERRATIC_OUTCOMES = {"lower": marked("lower, erratic"), "higher": marked("higher, erratic")}
_TALLIES = {
    "lower": marked("{count} lowered {measure}."),
    "higher": marked("{count} raised {measure}."),
    "no difference": marked("{count} made no clear difference."),
    "erratic": marked("{count} swung too far between seeds to call."),
    "diverged": marked("{count} diverged."),
    "too few seeds": marked("{count} had too few seeds to tell."),
    "no result": marked("{count} gave no result."),
}
_COLUMNS = [
    *("title", "mean", "seeds"),
    *("reference", "difference", "outcome", "verdict", "diverged"),
    *("paper_row", "paper", "paper_difference"),
]


def twin_table(twins: Twins, metric: str) -> pd.DataFrame:
    """A row for each variant: its seeds, its comparison with its reference, and the paper's own change."""
    rows = {}
    for variant in twins.variants:
        values, reference = twins.values(variant, metric), twins.reference(variant)
        row = {"title": twins.title(variant), "mean": values.mean(), "seeds": values.tolist()}
        if reference:
            comparison = twins.compare(variant, metric)
            row |= {
                "reference": twins.title(reference),
                "difference": comparison.difference,
                "outcome": comparison.outcome,
                "verdict": _in_brief(comparison),
                "diverged": comparison.diverged,
            }
        if variant in TABLE_3 and metric in _PAPER_MEASURES:
            theirs, base = (getattr(TABLE_3[name], _PAPER_MEASURES[metric]) for name in (variant, BASELINE))
            row |= {"paper_row": tr(TABLE_3[variant].name), "paper": theirs}
            row["paper_difference"] = theirs - base if reference else None
        rows[variant] = row
    return pd.DataFrame.from_dict(rows, orient="index").reindex(columns=_COLUMNS).rename_axis("variant")


def _in_brief(comparison: Comparison) -> str:
    return tr((OUTCOMES | _ERRATIC_OUTCOMES if comparison.erratic else OUTCOMES)[comparison.outcome])


def headline(twins: Twins, metric: str | None = None) -> str:
    """How many changes mattered for `metric`, by default BLEU."""
    metric = metric or twins.bleu
    table, label = twin_table(twins, metric).dropna(subset="outcome"), METRICS[metric].label
    measure = "BLEU" if metric == twins.bleu else label[0].lower() + label[1:]
    counts = table["outcome"].value_counts()
    if counts.empty:
        return tr("There is no variant to compare yet.")
    said = [trn("{count} change was tried.", "{count} changes were tried.", len(table))]
    said += [
        tr(tally, count=counts[name], measure=measure) for name, tally in _TALLIES.items() if name in counts
    ]
    # A twin can gain on its own reference and still trail the baseline.
    against_baseline = {twins.compare(variant, metric, BASELINE).outcome for variant in table.index}
    better = BETTER.get(metric)
    if better in counts and twins.has(BASELINE) and better not in against_baseline:
        said.append(tr("None beat the baseline."))
    return " ".join(said)
