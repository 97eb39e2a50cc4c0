"""The figures of the Schedule and Training pages, and the twins'. A run is a shipped name or a folder."""

from collections.abc import Sequence
from os import PathLike
from pathlib import Path

from plotly.graph_objects import Figure

from transformer_viz.analysis import calculator, runs
from transformer_viz.analysis.replay import load_replays
from transformer_viz.analysis.schedule import Schedule
from transformer_viz.analysis.twin_table import twin_table
from transformer_viz.analysis.twins import SHIPPED_TWINS, load_twins
from transformer_viz.charts.architecture import cost_bars
from transformer_viz.charts.curves import curve_chart
from transformer_viz.charts.runs import curve_grid, replay_chart, saturation_chart
from transformer_viz.charts.schedule import schedule_chart
from transformer_viz.charts.twins import twins_chart
from transformer_viz.core.errors import InputError
from transformer_viz.core.settings import BASE
from transformer_viz.core.spec import KINDS, Kind
from transformer_viz.figures.choices import at_least, listed, one_of
from transformer_viz.generate.loading import find_checkpoint
from transformer_viz.generate.translator import Translator

Folder = str | PathLike[str]


def schedule(
    d_model: int = 512, warmup: int = 4000, factor: float = 1.0, *, run: Folder | None = None
) -> Figure:
    """The paper's learning rate. Given a `run`, that run's, with the rate and loss that it logged."""
    if run is None:
        return schedule_chart([Schedule(d_model, warmup, factor)], 5 * warmup)
    log = _run(run)
    return schedule_chart([Schedule.of(log)], max(log.step, 2), log.metrics[["lr", "loss"]])


def curves(*folders: Folder, metrics: Sequence[str] = ("loss", "valid_bleu", "top_weight")) -> Figure:
    """Runs' logs, with a panel for each metric."""
    groups = {str(folder): [_run(folder)] for folder in listed(folders, "folders")}
    chosen = [one_of(runs.METRICS, name, "A metric") for name in listed(metrics, "metrics")]
    return curve_grid({name: runs.curves(groups, name) for name in chosen})


def run_saturation(*folders: Folder, measure: str = "top_weight") -> Figure:
    """Each attention block's saturation over the steps of each run."""
    tables = {str(folder): _run(folder).saturation for folder in listed(folders, "folders")}
    return saturation_chart(tables, one_of(runs.SATURATION_MEASURES, measure, "measure"))


def replay(run: Folder, kind: Kind = "cross") -> Figure:
    """An animation of the clearest head's attention on one sentence, as it formed."""
    watched = next(iter(load_replays(_run(run)).values()), None)
    if watched is None:
        raise InputError(f"{run} holds no attention snapshots.")
    layer, head = watched.clearest_head(one_of(KINDS, kind, "kind"))
    frames = [
        {f"Layer {layer}, head {head}, step {step:,}": watched.maps(step, kind).select(layer, head)}
        for step in watched.steps
    ]
    return replay_chart(frames, height=460)


def twins(metric: str | None = None, folder: Folder = SHIPPED_TWINS) -> Figure:
    """Every twin's result beside the baseline's, by default in BLEU."""
    found = load_twins(Path(folder))
    metric = one_of(found.metrics, metric, "metric") if metric else found.bleu
    return twins_chart(twin_table(found, metric), metric)


def twin_curves(*variants: str, metric: str = "loss", folder: Folder = SHIPPED_TWINS) -> Figure:
    """The curves of twins such as "baseline" and "unscaled", with their seeds' range as a band."""
    found = load_twins(Path(folder))
    chosen = [one_of(found.variants, variant, "A variant") for variant in listed(variants, "variants")]
    return curve_chart(found.curves(chosen, one_of(runs.METRICS, metric, "metric")), metric)


def costs(model: Translator | None = None, length: int = 25) -> Figure:
    """Parameters and FLOPs by part, at a model's sizes or the paper's base model's."""
    at_least(1, length=length)
    return cost_bars(calculator.costs(calculator.config_of(model.info) if model else BASE, length))


def _run(folder: Folder) -> runs.Run:
    return runs.load_run(find_checkpoint(folder))
