"""The Transformer and the RNN with attention, by the amount of data."""

from pathlib import Path
from statistics import fmean

from transformer_viz.core.language import tr
from transformer_viz.core.wording import signed
from transformer_viz.views.questions.findings import rnn
from transformer_viz.views.questions.findings.parts import (
    Chart,
    Finding,
    Results,
    log_axis,
    seed_lines,
    seeds,
)
from transformer_viz.views.shared.twin_comparison import judge


def finding(folder: Path) -> Finding:
    results = Results.of("data", folder)
    table = results.runs.loc[results.runs["model"] != "rnn", ["model", "pairs", "seed", "rate", "bleu"]]
    table = table.assign(bleu=[sum(by_length) / len(by_length) for by_length in table["bleu"]])
    bleu = table.pivot_table("bleu", "pairs", "model")
    least, most = int(bleu.index[0]), int(bleu.index[-1])
    by_seed = table.pivot_table("bleu", ["pairs", "seed"], "model")
    leads = by_seed.assign(lead=by_seed["transformer"] - by_seed["rnn-attention"]).dropna().reset_index()
    little, much = (seeds(leads, "lead", pairs=pairs) for pairs in (least, most))

    verdict = {
        "higher": tr("**The Transformer gains more from data than the RNN does.**"),
        "lower": tr("**Here it is the RNN that gains more from data.**"),
    }.get(judge(much, little), tr("**Neither clearly gains more from data than the other.**"))
    figures = tr(
        "Against the RNN with attention, the Transformer stands at {little} BLEU on {least:,} pairs, and at "
        "{much} on {most:,}.",
        little=signed(fmean(little), 1),
        much=signed(fmean(much), 1),
        least=least,
        most=most,
    )
    before = int(bleu.index[-2])
    if (
        judge(*(seeds(table, "bleu", model="transformer", pairs=pairs) for pairs in (most, before)))
        != "higher"
    ):
        figures += " " + tr(
            "Past {before:,} pairs the Transformer stops gaining. It is then likely short of training steps, "
            "not of data, so runs this short cannot settle the question.",
            before=before,
        )
    figure = seed_lines(
        table,
        "model",
        "pairs",
        "bleu",
        rnn.looks(),
        xaxis=log_axis(tr("Sentence pairs to learn from"), bleu.index),
        yaxis={"title": "BLEU", "rangemode": "tozero"},
    )
    caption = tr(
        "Every run takes as many steps, so a small set is repeated more often. Even the largest is under a "
        "hundredth of the paper's 4.5 million pairs."
    )
    shared = tr(
        "The vocabulary and the rates are those found on all pairs. BLEU is the mean over the lengths."
    )
    chart = Chart("data", tr("BLEU by the amount of data"), figure, table, caption)
    return Finding(f"{verdict} {figures}", [chart], f"{rnn.method(results)}\n\n{shared}", ("data",))
