"""Recall against distance, by a cue and by counting, and a layer's time against length."""

from itertools import pairwise
from pathlib import Path

import pandas as pd
import plotly.graph_objects as go

from transformer_viz.core.language import tr
from transformer_viz.experiments.layers import ATTENTION, CONVOLUTIONAL, RECURRENT
from transformer_viz.views.experiments.charts import LAYER_COLOURS, timing_chart
from transformer_viz.views.experiments.layer_types import LAYER_NAMES
from transformer_viz.views.questions.findings.parts import Chart, Finding, Results, seed_lines, seeds
from transformer_viz.views.shared.twin_comparison import judge


def finding(folder: Path) -> Finding:
    cued, counted = Results.of("distance", folder), Results.of("counting", folder)
    edges = cued.setup["distances"]
    spans = [f"{low}–{high - 1}" if high > low + 1 else str(low) for low, high in pairwise(edges)]
    by_cue, by_count = _table(cued, spans), _table(counted, list(map(str, counted.setup["distances"])))
    said = tr(
        "Three models of equal size must recall an earlier letter of a random string. Given a cue, "
        "self-attention finds it {far} places back **{attention:.0%}** of the time, the LSTM "
        "**{recurrent:.0%}**, and the convolution **{convolutional:.0%}**.",
        far=spans[-1],
        **_means(by_cue, -1),
    )
    cue = tr(
        "“Which letter followed this one last time?” At the shortest distance they score {attention:.0%}, "
        "{recurrent:.0%} and {convolutional:.0%}. Any gap there comes from matching the cue, not from "
        "distance.",
        **_means(by_cue, 0),
    )
    count = tr(
        "“Which letter stands n places back?” At n = {far} they score {attention:.0%}, {recurrent:.0%} and "
        "{convolutional:.0%}. A convolution has a weight for each offset. Attention must learn to count.",
        far=counted.setup["distances"][-1],
        **_means(by_count, -1),
    )
    method = tr(
        "Each model has two layers of width {d_model}, and trains for {cue_steps:,} steps on cues or "
        "{steps:,} on counting, where it is asked about all distances at once. The convolutions are dilated, "
        "and reach the whole string. In a trial with only four cues in a string, and so fewer answers to "
        "learn from, none learnt the task, and attention did worst.",
        cue_steps=cued.setup["steps"],
        **counted.setup,
    )
    charts = [
        Chart("recall-by-cue", tr("Recall by a cue"), _figure(by_cue), by_cue, cue),
        Chart("recall-by-count", tr("Recall by counting"), _figure(by_count), by_count, count),
        *_timings(folder),
    ]
    commands = ("distance", "counting", "timing")
    return Finding(said, charts, f"{method}\n\n{cued.fairness}", commands, _disagreement(by_cue, by_count))


def _disagreement(by_cue: pd.DataFrame, by_count: pd.DataFrame) -> str | None:
    if not _attention_leads(by_cue):
        return tr(
            "The paper expects short paths to make far links easier to learn. In our small test attention "
            "does not lead the LSTM at the longest distance. The likely reason is that our training is too "
            "short."
        )
    if not _attention_leads(by_count):
        return tr(
            "The paper expects short paths to make far links easier to learn. That held when the far letter "
            "was found by a cue, but not when it had to be counted to. The likely reason: attention matches "
            "content by design, but must learn to count from the positional encoding, and our runs are short."
        )
    return None


def _attention_leads(table: pd.DataFrame) -> bool:
    far = table["group"].max()
    lstm, attention = (seeds(table, "accuracy", layer=name, group=far) for name in (RECURRENT, ATTENTION))
    return judge(attention, lstm) == "higher"


def _table(results: Results, labels: list[str]) -> pd.DataFrame:
    table = results.runs[["layer", "seed", "rate", "accuracy"]]
    table = table.join(
        pd.DataFrame([(range(len(labels)), labels)] * len(table), columns=["group", "distance"])
    )
    return table.explode(["group", "distance", "accuracy"]).infer_objects()


def _means(table: pd.DataFrame, group: int) -> dict[str, float]:
    means = table.pivot_table("accuracy", "group", "layer").iloc[group]
    return {name: float(means[name]) for name in (ATTENTION, RECURRENT, CONVOLUTIONAL)}


def _figure(table: pd.DataFrame) -> go.Figure:
    groups = table.drop_duplicates("group")
    return seed_lines(
        table,
        "layer",
        "group",
        "accuracy",
        {name: (tr(LAYER_NAMES[name]), colour) for name, colour in LAYER_COLOURS.items()},
        xaxis={
            "title": tr("Places back to the letter"),
            "tickvals": groups["group"],
            "ticktext": groups["distance"],
        },
        yaxis={"title": tr("Right answers"), "tickformat": ".0%", "range": [0, 1.04]},
    )


def _timings(folder: Path) -> list[Chart]:
    """One for each machine that was timed."""
    results, charts = Results.of("timing", folder), []
    for number, (machine, runs) in enumerate(results.runs.groupby("machine", sort=False)):
        fastest = {name: pd.DataFrame(list(own["ms"])).min() for name, own in runs.groupby("layer")}
        times = pd.DataFrame(fastest).set_axis(pd.Index(results.setup["lengths"], name="n"))
        caption = tr(
            "One layer of width {d_model} on one sequence. Attention takes {short:.1f}× the LSTM's time at "
            "n = {shortest}, and {long:.1f}× at n = {longest:,}.",
            d_model=results.setup["d_model"],
            short=(times[ATTENTION] / times[RECURRENT]).iloc[0],
            long=(times[ATTENTION] / times[RECURRENT]).iloc[-1],
            shortest=times.index[0],
            longest=times.index[-1],
        )
        if str(machine).startswith("CPU"):
            caption += " " + tr("A CPU cannot work on all words at once, so this hides most of a GPU's gain.")
        figure = timing_chart(times, results.setup["d_model"]).update_layout(height=340, dragmode=False)
        title = tr("Time by length, on {machine}", machine=machine)
        charts.append(Chart(f"layer-times-{number}", title, figure, times.reset_index(), caption))
    return charts
