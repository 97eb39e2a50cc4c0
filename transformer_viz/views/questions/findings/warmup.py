"""Post-norm and pre-norm, with and without warmup, by the learning rate."""

from pathlib import Path

import pandas as pd

from transformer_viz.core.language import tr
from transformer_viz.views.questions.findings.parts import (
    Chart,
    Finding,
    Results,
    log_axis,
    seed_lines,
    seeds,
)
from transformer_viz.views.shared.theme import BLUE, ORANGE
from transformer_viz.views.shared.twin_comparison import RULE, judge


def finding(folder: Path) -> Finding:
    results = Results.of("warmup", folder)
    table = results.runs[["norm", "warm", "rate", "seed", "loss"]]
    means = table.pivot_table("loss", "rate", ["norm", "warm"])
    rate = float(means.index[int(means["post", True].argmin())])
    at_best = means.loc[rate]
    said = tr(
        "At {rate:g}, the best rate for the paper's post-norm, its loss ends at **{warm:.2f}** with warmup "
        "and **{cold:.2f}** without. Pre-norm ends at {pre_warm:.2f} and {pre_cold:.2f}. Lower is better.",
        rate=rate,
        warm=at_best["post", True],
        cold=at_best["post", False],
        pre_warm=at_best["pre", True],
        pre_cold=at_best["pre", False],
    )
    disagreement = None
    if rate in _harmed(table, "post"):
        said = tr("**Post-norm needs its warmup.**") + " " + said
    else:
        disagreement = tr(
            "The paper relies on warmup, but our small model does as well without it. The likely reason is "
            "that it is far narrower, and so less easily upset."
        )
    span = [table["loss"].min() - 0.1, table["loss"].max() + 0.1]
    titles = {"post": tr("Post-norm, as in the paper"), "pre": tr("Pre-norm")}
    method = tr(
        "{layers}+{layers} layers, as deep as the paper's, of width {d_model}, learn English → French "
        "captions for {steps:,} steps of {batch_tokens:,} tokens. The rate falls in a line to zero, and "
        "warmup holds it back for the first {warmup} steps. Lines are means over the seeds, and bands their "
        "range.",
        **results.setup,
    )
    charts = [_chart(table, norm, title, span) for norm, title in titles.items()]
    return Finding(said, charts, f"{method}\n\n{tr(RULE)}", ("warmup",), disagreement)


def _harmed(table: pd.DataFrame, norm: str) -> list[float]:
    """The rates at which the loss is higher without warmup."""
    return [
        rate
        for rate in sorted(set(table["rate"]))
        if judge(*(seeds(table, "loss", norm=norm, rate=rate, warm=warm) for warm in (False, True)))
        == "higher"
    ]


def _chart(table: pd.DataFrame, norm: str, title: str, span: list[float]) -> Chart:
    own = table[table["norm"] == norm]
    figure = seed_lines(
        own,
        "warm",
        "rate",
        "loss",
        {True: (tr("With warmup"), BLUE), False: (tr("No warmup"), ORANGE)},
        xaxis=log_axis(tr("Learning rate"), own["rate"], "{:g}"),
        yaxis={"title": tr("Validation loss"), "range": span},
        height=300,
    )
    best = own.groupby(["warm", "rate"])["loss"].mean().groupby("warm").min()
    caption = tr(
        "Leaving warmup out does harm at {harmed} of {rates} rates. Each at its own best rate, the loss is "
        "{warm:.2f} with it and {cold:.2f} without.",
        harmed=len(_harmed(table, norm)),
        rates=own["rate"].nunique(),
        warm=best[True],
        cold=best[False],
    )
    return Chart(f"warmup-{norm}", title, figure, own, caption)
