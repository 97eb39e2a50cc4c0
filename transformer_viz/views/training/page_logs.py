"""The Training page's views of logged runs, which refresh themselves while a run is in progress."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path

import pandas as pd
import streamlit as st
from plotly.graph_objects import Figure

from transformer_viz.app import url, widgets
from transformer_viz.app.cache import cached, drawn
from transformer_viz.app.downloads import show_figure
from transformer_viz.app.frame import contained_errors, look_at
from transformer_viz.app.markdown import literal
from transformer_viz.core.files import SHIPPED_CHECKPOINTS
from transformer_viz.core.language import marked, tr
from transformer_viz.generate.model import Model
from transformer_viz.store.runs import is_run, stages
from transformer_viz.views.shared.page_runs import saved_runs
from transformer_viz.views.shared.run_charts import curve_grid, saturation_chart
from transformer_viz.views.shared.run_logs import (
    SATURATION_MEASURES,
    Run,
    curves,
    load_run,
    read_status,
    run_folder,
)
from transformer_viz.views.training.page_growing_chart import show_growing_figure
from transformer_viz.views.training.page_visitor import own_run
from transformer_viz.views.training.warnings import rules, run_warnings, saturation_note

Runs = Mapping[str, Run]
Show = Callable[..., object]  # as `show_figure`
Draw = Callable[[Runs, Show], None]

_MAX_RUNS = 4
_REFRESH_SECONDS = 3
_TRAINED_PAIR = ("twin-baseline", "twin-unscaled")
_CURVES = ("loss", "valid_nll", "valid_bleu", "lr", "grad_norm", "qk_grad_norm")
_STATES = {
    "running": marked("{name} is in progress: step {step:,} of {steps:,}"),
    "finished": marked("{name} has finished: step {step:,} of {steps:,}"),
    "killed": marked("{name} was killed: step {step:,} of {steps:,}"),
    "stopped": marked("{name} has stopped: step {step:,} of {steps:,}"),
}
LIVE_RUN = marked("your live run")


def runs_on_offer() -> dict[str, Path]:
    live = {LIVE_RUN: run.folder} if (run := own_run()) and is_run(run.folder) else {}
    return live | saved_runs()


def read_run(name: str, folder: Path) -> Run:
    """A live run that was cut off has just stopped: its visitor has no command line to resume it from."""
    run = _shipped_run(folder) if _is_shipped(folder) else load_run(folder)
    return replace(run, status="stopped") if name == tr(LIVE_RUN) and run.status == "killed" else run


def _is_shipped(folder: Path) -> bool:
    """Such a run never changes."""
    return folder.is_relative_to(SHIPPED_CHECKPOINTS.resolve())


@cached(megabytes=16)
def _shipped_run(folder: Path) -> Run:
    return load_run(folder)


def side_by_side(model: Model, tab: Callable[[Runs], Draw]) -> None:
    """Let the visitor choose runs, and show them in a tab, with their warnings.

    `tab` draws its controls, and gives what draws the rest. Only the rest is refreshed: a control that is
    drawn again loses the move that the visitor is making.
    """
    folders = _pick_runs(model)
    statuses = {folder: read_status(folder) for folder in folders.values()}
    running = {folder for folder, status in statuses.items() if status == "running"}
    # A run that ends keeps its bar and its plot, so that nothing moves and the zoom stays.
    seen_running = st.session_state["seen-running"] = running | st.session_state.get("seen-running", set())
    followed = [name for name, folder in folders.items() if folder in seen_running]
    runs = {name: read_run(name, folder) for name, folder in folders.items()}
    with st.container():
        for name in [name for name in runs if name not in followed]:
            show_warnings(name, runs[name])
    with st.container():
        draw = tab(runs)

    @st.fragment(run_every=_REFRESH_SECONDS if running else None)
    def refreshed() -> None:
        with st.container(key="refreshed"), contained_errors():
            latest = runs | {name: read_run(name, folders[name]) for name in followed}
            for name in followed:
                _progress(name, latest[name])
            draw(latest, partial(show_growing_figure if followed else show_figure, models=list(runs)))
            for name in followed:  # these come and go, so they stand last
                show_warnings(name, latest[name])

    @st.fragment(run_every=_REFRESH_SECONDS)
    def watch_for_an_end_or_a_resumption() -> None:
        with contained_errors():
            if any(read_status(folder) != status for folder, status in statuses.items()):
                st.rerun()  # the whole page, which starts or ends the refreshing

    refreshed()
    if not all(map(_is_shipped, statuses)):
        watch_for_an_end_or_a_resumption()


def _pick_runs(model: Model) -> dict[str, Path]:
    """By default the run that trained the loaded model from its random start."""
    folders, own = runs_on_offer(), model.info.folder and run_folder(model.info.folder)
    if own and is_run(own) and own not in folders.values():
        folders = {model.name: own} | folders
    first = [stage for stage in stages(own) if stage in folders.values()][:1] if own else []
    default = [name for name, folder in folders.items() if folder in first]
    with st.container(horizontal=True, vertical_alignment="center"):
        st.markdown(tr("**Runs to compare**"), width="content")
        names = widgets.multiselect(
            tr("Runs to compare"),
            "runs",
            {name: _label(name) for name in folders},
            default or _TRAINED_PAIR,
            max_selections=_MAX_RUNS,
            label_visibility="collapsed",
            resets=("step",),
        )
        with st.popover(tr("When a run gets a warning"), type="tertiary"):
            st.markdown("\n".join(f"- **{rule.name}** · {rule.condition}" for rule in rules()))
    if unknown := [name for name in st.query_params.get_all("runs") if name and name not in folders]:
        asked, given = (literal(", ".join(map(_label, each))[:120]) for each in (unknown, names))
        st.warning(tr("There is no run “{asked}” here, so this shows {given}.", asked=asked, given=given))
    if not default and not url.text("runs"):
        st.caption(tr("{name} comes without a training log.", name=literal(model.name)))
    if not names:
        st.info(
            tr("Choose a run above. Yours are listed when they are in `./runs` or a `--checkpoints` folder.")
        )
        st.stop()
    return {_label(name): folders[name] for name in names}


def _label(name: str) -> str:
    return tr(LIVE_RUN) if name == LIVE_RUN else name


def _progress(name: str, run: Run) -> None:
    steps = run.settings.get("steps", run.step)
    text = tr(_STATES.get(run.status, _STATES["stopped"]), name=literal(name), step=run.step, steps=steps)
    if warnings := run_warnings(run):
        text += tr(" · :orange[**{warnings}**] (see below)", warnings=", ".join(warnings))
    st.progress(min(1.0, run.step / max(1, steps)), text)


def show_warnings(name: str, run: Run) -> None:
    for title, message in run_warnings(run).items():
        st.warning(f"**{title}** · {literal(name)} · {literal(message)}", icon=":material/warning:")


def curves_tab(runs: Runs) -> Draw:
    look_at(
        tr(
            "A model learns by lowering its loss: how surprised it is by the right next token. As "
            "that falls, BLEU, the overlap of its translations with a person's, should rise."
        ),
        tr(
            "NLL is the loss without label smoothing. Validation sentences are never trained on. The "
            "rate climbs through warmup, and jitter in a gradient is normal."
        ),
    )
    if len({str([run.settings.get(name) for name in ("train", "valid")]) for run in runs.values()}) > 1:
        st.caption(tr("These runs read different data, so compare the curves' shapes, not their heights."))
    return _draw_curves


def _draw_curves(runs: Runs, show: Show) -> None:
    log = pd.concat({name: run.metrics for name, run in runs.items()}, names=["run"])
    show(drawn(_curve_grid, runs), "curves", log.dropna(axis="columns", how="all").reset_index())


def _curve_grid(runs: Runs) -> Figure:
    groups = {name: [run] for name, run in runs.items()}
    return curve_grid({metric: curves(groups, metric) for metric in _CURVES})


def saturation_tab(runs: Runs) -> Draw:
    with st.container(horizontal=True, vertical_alignment="center"):
        look_at(
            tr(
                "A head is saturated when one token gets nearly all its weight, and then it hardly "
                "learns. Each strip is one layer over the run."
            )
        )
        labels = {name: measure.label for name, measure in SATURATION_MEASURES.items()}
        measure = widgets.select(tr("Measure"), "measure", labels, label_visibility="collapsed", width=240)
    return partial(_draw_saturation, measure)


def _draw_saturation(measure: str, runs: Runs, show: Show) -> None:
    tables = {name: run.saturation for name, run in runs.items() if not run.saturation.empty}
    if not tables:
        st.info(tr("No saturation has been logged yet."))
        return
    exported = pd.concat(tables, names=["run"]).reset_index("run")
    show(
        saturation_chart(tables, measure),
        "saturation-by-layer",
        exported,
        options=[SATURATION_MEASURES[measure].label],
    )
    for name, run in runs.items():
        if note := saturation_note(run):
            st.info(f"{literal(name)} · {literal(note)}", icon=":material/info:")
