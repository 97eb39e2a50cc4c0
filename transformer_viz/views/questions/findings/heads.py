"""Fetching from several places at once by the number of heads, beside the paper's Table 3."""

from pathlib import Path

import pandas as pd

from transformer_viz.core.language import tr, trn
from transformer_viz.views.questions.findings.parts import (
    Chart,
    Finding,
    Results,
    log_axis,
    seed_lines,
    seeds,
)
from transformer_viz.views.shared.theme import BLUE, GREEN, GREY, ORANGE
from transformer_viz.views.shared.twin_comparison import judge
from transformer_viz.views.shared.twin_results import load_twins

_ROW_A = pd.DataFrame({"heads": [1, 4, 8, 16, 32], "bleu": [24.9, 25.5, 25.8, 25.8, 25.4]})  # and base's 8


def finding(folder: Path) -> Finding:
    results = Results.of("heads", folder)
    table = results.runs[["places", "heads", "seed", "rate", "accuracy"]]
    means = table.pivot_table("accuracy", "places", "heads")
    places = int(means.index[-1])
    said = [
        tr(
            "One attention layer must name the letters at several places around each position. Its heads "
            "divide one width, so more cost no more."
        )
    ]
    said += [
        tr(
            "For {places} places, one head gets all right **{one:.0%}** of the time, and {places} heads "
            "**{many:.0%}**.",
            places=count,
            one=means[1][count],
            many=means[count][count],
        )
        for count in means.index[means.index > 1]
    ]
    looks = {
        count: (trn("{count} place", "{count} places", count), colour)
        for count, colour in zip(means.index[::-1], (BLUE, GREEN, GREY), strict=False)
    }
    figure = seed_lines(
        table,
        "places",
        "heads",
        "accuracy",
        looks,
        xaxis=log_axis(tr("Number of heads"), means.columns),
        yaxis={"title": tr("Right answers"), "tickformat": ".0%", "range": [0, 1.04]},
    )
    caption = tr(
        "One head gives one weighted average. It can keep a few letters apart in it by weighting them "
        "unequally, which gets harder with each one."
    )
    if means.iloc[-1].max() < 0.9:
        caption += " " + tr(
            "The runs are short: at {places} places none has mastered the task.", places=places
        )
    method = tr(
        "One encoder layer of width {d_model}, divided among its heads, trains for {steps:,} steps on random "
        "strings of {length} letters. The places are the nearest neighbours on either side.",
        **results.setup,
    )
    one, many = (seeds(table, "accuracy", places=places, heads=count) for count in (1, places))
    return Finding(
        " ".join(said),
        [Chart("places", tr("Several places at once"), figure, table, caption), _row_a()],
        f"{method}\n\n{results.fairness}",
        ("heads",),
        _disagreement(helps=judge(one, many) == "lower"),
    )


def _row_a() -> Chart:
    figure = seed_lines(
        _ROW_A.assign(model="base"),
        "model",
        "heads",
        "bleu",
        {"base": (tr("The paper's base"), ORANGE)},
        xaxis=log_axis(tr("Number of heads"), _ROW_A["heads"]),
        yaxis={"title": "BLEU", "range": [24, 26.5]},
    )
    caption = tr(
        "In translation the paper's gain is small: one head loses 0.9 BLEU, and too many lose some too."
    )
    return Chart("table-3-heads", tr("The paper's Table 3, row A"), figure, _ROW_A, caption)


def _disagreement(helps: bool) -> str | None:
    twins = load_twins()
    if (comparison := twins.compare("one-head")).outcome == "lower":
        return None
    said = tr(
        "The paper's translator loses 0.9 BLEU with one head in place of 8. Our small one does not: "
        "{one:.1f} with one, {many:.1f} with {heads}. The likely reason is that short captions seldom need "
        "several places at once.",
        one=comparison.value,
        many=comparison.reference_value,
        heads=twins.settings["heads"],
    )
    return f"{said} {tr('On a task that does, more heads win.')}" if helps else said
