"""The time and memory of writing one more token, with and without the cache."""

from pathlib import Path

from transformer_viz.core.language import tr
from transformer_viz.views.questions.findings.parts import Chart, Finding, Results, log_axis, seed_lines
from transformer_viz.views.shared.theme import BLUE, GREEN, ORANGE


def finding(folder: Path) -> Finding:
    results = Results.of("cache", folder)
    machine, lengths = results.runs["machine"].iloc[-1], results.setup["lengths"]
    table = results.runs.loc[results.runs["machine"] == machine, ["way", "seed", "ms", "bytes"]]
    table = table.assign(length=[lengths] * len(table)).explode(["length", "ms", "bytes"]).infer_objects()
    table["megabytes"] = table["bytes"] / 1e6
    last = table[table["length"] == lengths[-1]].groupby("way").mean()
    ms, megabytes = last["ms"], last["megabytes"]

    said = tr(
        "Writing token {length:,} takes **{uncached:,.0f} ms** if all before it are computed again, and "
        "**{cached:,.0f} ms** with the cache. The price is {megabytes:.1f} MB for that one text, or "
        "{shared:.1f} MB if the heads share their keys and values.",
        length=lengths[-1],
        uncached=ms["uncached"],
        cached=ms["cached"],
        megabytes=megabytes["cached"],
        shared=megabytes["shared"],
    )
    looks = {
        "uncached": (tr("No cache"), ORANGE),
        "cached": (tr("Cache"), BLUE),
        "shared": (tr("Cache, shared heads"), GREEN, "dot"),
    }
    x_title = tr("Tokens written")
    time_axis = {
        "title": tr("Time for the next token (ms)"),
        "type": "log",
        "dtick": "D2",
        "minorloglabels": "complete",
    }
    times = seed_lines(table, "way", "length", "ms", looks, xaxis=log_axis(x_title, lengths), yaxis=time_axis)
    sizes = seed_lines(
        table, "way", "length", "megabytes", looks, xaxis_title=x_title, yaxis_title=tr("Cache (MB)")
    )
    parallel = tr(
        "A pass without the cache is also what training runs: {at_once:.1f} ms a token for {length:,} at "
        "once, against {cached:.1f} ms for a token written alone.",
        at_once=ms["uncached"] / lengths[-1],
        length=lengths[-1],
        cached=ms["cached"],
    )
    growth = tr(
        "Each token adds a key and a value for every head of every layer: {bytes:,.0f} bytes, and "
        "{shared:,.0f} with one pair for all {heads} heads.",
        bytes=last["bytes"]["cached"] / lengths[-1],
        shared=last["bytes"]["shared"] / lengths[-1],
        heads=results.setup["heads"],
    )
    method = tr(
        "A decoder of {layers} layers and width {d_model}, in 32-bit numbers, on one text, timed on "
        "{machine}. Its weights are random, which changes neither time nor memory. The choice of the token, "
        "and the source's keys and values, are left out. Sharing is multi-query attention (Shazeer 2019); "
        "what it costs in quality is not tested here.",
        machine=machine,
        **results.setup,
    )
    charts = [
        Chart("cache-time", tr("Time"), times, table, parallel),
        Chart("cache-bytes", tr("Memory"), sizes, table, growth),
    ]
    return Finding(said, charts, method, ("cache",))
