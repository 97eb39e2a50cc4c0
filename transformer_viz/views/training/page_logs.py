"""The Training page's views of logged runs, which refresh themselves while a run is in progress."""

from collections.abc import Callable, Mapping
from pathlib import Path

import pandas as pd
import plotly.graph_objects as go
import streamlit as st

from transformer_viz.app import url, widgets
from transformer_viz.app.downloads import Table, show_figure
from transformer_viz.app.frame import contained_errors, look_at
from transformer_viz.app.markdown import literal
from transformer_viz.core.language import marked, tr, tr_labels
from transformer_viz.core.spec import Kind
from transformer_viz.core.trace import Rows
from transformer_viz.generate.model import Model
from transformer_viz.store.runs import is_run, stages
from transformer_viz.views.shared.maps import KIND_NAMES, AttentionMap
from transformer_viz.views.shared.page_runs import saved_runs
from transformer_viz.views.shared.run_charts import curve_grid, replay_chart, saturation_chart
from transformer_viz.views.shared.run_logs import (
    SATURATION_MEASURES,
    Run,
    curves,
    load_run,
    read_status,
)
from transformer_viz.views.training.page_growing_chart import show_growing_figure
from transformer_viz.views.training.page_visitor import own_run
from transformer_viz.views.training.replay import Replay, load_replays, readable
from transformer_viz.views.training.warnings import rules, run_warnings, saturation_note

Runs = Mapping[str, Run]
Show = Callable[[go.Figure, str, Table], object]

_MAX_RUNS = 4
_REFRESH_SECONDS = 3
_TRAINED_PAIR = ("twin-baseline", "twin-unscaled")
_CURVES = ("loss", "valid_nll", "valid_bleu", "lr", "grad_norm", "qk_grad_norm")
_ROWS: dict[Rows, str] = {"predicted": marked("predicted"), "read": marked("read")}
_PANEL_WIDTH = 620
_CLEAREST, _LAST = "clearest", "last"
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


def side_by_side(model: Model, draw: Callable[[Runs, Show], None]) -> None:
    """Let the visitor choose runs, and `draw` them with their warnings."""
    folders = _pick_runs(model)
    running = {folder for folder in folders.values() if read_status(folder) == "running"}
    # A run that ends keeps its bar and its plot, so that nothing moves and the zoom stays.
    seen_running = st.session_state["seen-running"] = running | st.session_state.get("seen-running", set())
    followed = [name for name, folder in folders.items() if folder in seen_running]

    @st.fragment(run_every=_REFRESH_SECONDS if running else None)
    def refreshed() -> None:
        with st.container(key="refreshed"), contained_errors():
            runs = {name: load_run(folder) for name, folder in folders.items()}
            if any(run.folder in running and run.status != "running" for run in runs.values()):
                st.rerun()  # the whole page, which ends the refreshing
            for name, run in runs.items():
                if name in followed:
                    _progress(name, run)
                else:
                    show_warnings(name, run)
            draw(runs, show_growing_figure if followed else show_figure)
            for name in followed:  # these come and go, so they stand below all controls
                show_warnings(name, runs[name])

    refreshed()


def _pick_runs(model: Model) -> dict[str, Path]:
    """By default the run that trained the loaded model from its random start."""
    folders, own = runs_on_offer(), model.info.folder and model.info.folder.resolve()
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


def curves_tab(runs: Runs, show: Show) -> None:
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
    tables = {metric: curves({name: [run] for name, run in runs.items()}, metric) for metric in _CURVES}
    log = pd.concat({name: run.metrics for name, run in runs.items()}, names=["run"])
    show(curve_grid(tables), "curves", log.dropna(axis="columns", how="all").reset_index())


def saturation_tab(runs: Runs, show: Show) -> None:
    tables = {name: run.saturation for name, run in runs.items() if not run.saturation.empty}
    if not tables:
        st.info(tr("No saturation has been logged yet."))
        return
    with st.container(horizontal=True, vertical_alignment="center"):
        look_at(
            tr(
                "A head is saturated when one token gets nearly all its weight, and then it hardly "
                "learns. Each strip is one layer over the run."
            )
        )
        labels = {name: measure.label for name, measure in SATURATION_MEASURES.items()}
        measure = widgets.select(tr("Measure"), "measure", labels, label_visibility="collapsed", width=240)
    exported = pd.concat(tables, names=["run"]).reset_index("run")
    show(saturation_chart(tables, measure), "saturation-by-layer", exported)
    for name, run in runs.items():
        if note := saturation_note(run):
            st.info(f"{literal(name)} · {literal(note)}", icon=":material/info:")


def replay_tab(runs: Runs, show: Show) -> None:
    by_run = {name: load_replays(run) for name, run in runs.items()}
    sentences = list(dict.fromkeys(sentence for replays in by_run.values() for sentence in replays))
    if not sentences:
        st.info(tr("These runs have kept no snapshots of their attention."))
        return
    with st.container(horizontal=True, vertical_alignment="center", gap="medium"):
        sentence = widgets.select(tr("Watched sentence"), "watched", sentences, resets=("step",), width=270)
        replays = {name: found[sentence] for name, found in by_run.items() if sentence in found}
        kind = widgets.segmented(tr("Attention"), "kind", tr_labels(KIND_NAMES), "cross")
        heads = _pick_heads(replays, kind)
        rows = widgets.segmented(
            tr("Rows show the token"), "rows", tr_labels(_ROWS), disabled=kind == "encoder"
        )
        steps = sorted({step for replay in replays.values() for step in replay.steps})
        step = _pick_step(steps)

    def frame(step: int) -> dict[str, AttentionMap]:
        right = (
            next(iter(replays.values())).right_alignment() if (kind, rows) == ("cross", "predicted") else None
        )
        maps = {tr("The right alignment"): right} if right else {}
        for name, replay in replays.items():
            layer, head = heads[name]
            title = (
                name
                + "\n"
                + tr(
                    "layer {layer}, head {head} · step {step:,}",
                    layer=layer,
                    head=head,
                    step=replay.at(step).step,
                )
            )
            maps[title] = replay.maps(step, kind, rows).select(layer, head)
        return maps

    look_at(tr("Move the step back, or press Play: see when each query finds its key."))
    frames = [frame(earlier) for earlier in steps if earlier <= step]
    cells = pd.concat({title: shown.frame() for title, shown in frames[-1].items()}, names=["map"])
    with st.container(width=_PANEL_WIDTH * len(frames[-1])):
        show(replay_chart(frames, height=430), "replay", cells.reset_index("map"))
    for name in runs:
        if name in replays:
            shot = replays[name].at(step)
            written = literal(readable(shot.translation, 120)) or tr("nothing")
            st.markdown(
                tr(
                    ":gray[{name} at step {step:,} writes] {written}",
                    name=literal(name),
                    step=shot.step,
                    written=written,
                )
            )
        else:
            st.caption(tr("{name} did not watch this sentence.", name=literal(name)))


def _pick_step(steps: list[int]) -> int:
    """The last stop keeps its name as a run grows. Streamlit would take a new number for a move."""
    stops = {str(step): f"{step:,}" for step in steps[:-1]} | {_LAST: tr("Last")}
    chosen = widgets.select_slider(tr("Step"), "step", stops, _LAST)
    return steps[-1] if chosen == _LAST else int(chosen)


def _pick_heads(replays: Mapping[str, Replay], kind: Kind) -> dict[str, tuple[int, int]]:
    """One head that all the runs have, or each run's clearest."""
    shapes = [replay.snapshots[0].attention[kind].shape for replay in replays.values()]
    layers, heads = (min(shape[axis] for shape in shapes) for axis in (0, 1))
    shared = {f"{layer}.{head}": (layer, head) for layer in range(layers) for head in range(heads)}
    labels = {
        key: tr("Layer {layer}, head {head}", layer=layer, head=head) for key, (layer, head) in shared.items()
    }
    chosen = widgets.select(tr("Head"), "head", {_CLEAREST: tr("Clearest at the end")} | labels, width=190)
    return {name: shared.get(chosen) or replay.clearest_head(kind) for name, replay in replays.items()}
