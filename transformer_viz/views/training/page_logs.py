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
from transformer_viz.core.spec import Kind
from transformer_viz.core.trace import Rows
from transformer_viz.generate.translator import Translator
from transformer_viz.store.runs import is_run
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
from transformer_viz.views.training.warnings import RULES, run_warnings, saturation_note

Runs = Mapping[str, Run]
Show = Callable[[go.Figure, str, Table], object]

_MAX_RUNS = 4
_REFRESH_SECONDS = 3
_TRAINED_PAIR = ("twin-baseline", "twin-unscaled")
_CURVES = ("loss", "valid_nll", "valid_bleu", "lr", "grad_norm", "qk_grad_norm")
_ROWS: tuple[Rows, ...] = ("predicted", "read")
_PANEL_WIDTH = 620
_CLEAREST, _LAST = "clearest", "last"
_STATES = {"running": "is in progress", "finished": "has finished", "killed": "was killed"}


def runs_on_offer() -> dict[str, Path]:
    live = {"your live run": run.folder} if (run := own_run()) and is_run(run.folder) else {}
    return live | saved_runs()


def side_by_side(model: Translator, draw: Callable[[Runs, Show], None]) -> None:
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


def _pick_runs(model: Translator) -> dict[str, Path]:
    """By default the run that made the loaded model."""
    folders, own = runs_on_offer(), model.info.folder and model.info.folder.resolve()
    if own and is_run(own) and own not in folders.values():
        folders = {model.name: own} | folders
    default = [name for name, folder in folders.items() if folder == own]
    with st.container(horizontal=True, vertical_alignment="center"):
        st.markdown("**Runs to compare**", width="content")
        names = widgets.multiselect(
            "Runs to compare",
            "runs",
            folders.keys(),
            default or _TRAINED_PAIR,
            max_selections=_MAX_RUNS,
            label_visibility="collapsed",
            resets=("step",),
        )
        with st.popover("When a run gets a warning", type="tertiary"):
            st.markdown("\n".join(f"- **{name}.** {rule.condition}" for name, rule in RULES.items()))
    if not default and not url.text("runs"):
        st.caption(f"{literal(model.name)} comes without a training log.")
    if not names:
        st.info("Choose a run above. Yours are listed when they are in `./runs` or a `--checkpoints` folder.")
        st.stop()
    return {name: folders[name] for name in names}


def _progress(name: str, run: Run) -> None:
    steps = run.settings.get("steps", run.step)
    text = f"{literal(name)} {_STATES.get(run.status, 'has stopped')}: step {run.step:,} of {steps:,}"
    if warnings := run_warnings(run):
        text += f" · :orange[**{', '.join(warnings)}**] (see below)"
    st.progress(min(1.0, run.step / max(1, steps)), text)


def show_warnings(name: str, run: Run) -> None:
    for title, message in run_warnings(run).items():
        st.warning(f"**{title}** · {literal(name)} · {literal(message)}", icon=":material/warning:")


def curves_tab(runs: Runs, show: Show) -> None:
    look_at(
        "Losses should fall as BLEU rises. The rate climbs through warmup; jitter in a gradient is normal."
    )
    tables = {metric: curves({name: [run] for name, run in runs.items()}, metric) for metric in _CURVES}
    log = pd.concat({name: run.metrics for name, run in runs.items()}, names=["run"])
    show(curve_grid(tables), "curves", log.dropna(axis="columns", how="all").reset_index())


def saturation_tab(runs: Runs, show: Show) -> None:
    tables = {name: run.saturation for name, run in runs.items() if not run.saturation.empty}
    if not tables:
        st.info("No saturation has been logged yet.")
        return
    with st.container(horizontal=True, vertical_alignment="center"):
        look_at(
            "Each strip is one layer's heads over the run. A top weight near 1 leaves the softmax no "
            "gradient."
        )
        labels = {name: measure.label for name, measure in SATURATION_MEASURES.items()}
        measure = widgets.select("Measure", "measure", labels, label_visibility="collapsed", width=240)
    exported = pd.concat(tables, names=["run"]).reset_index("run")
    show(saturation_chart(tables, measure), "saturation-by-layer", exported)
    for name, run in runs.items():
        if note := saturation_note(run):
            st.info(f"{literal(name)} · {literal(note)}", icon=":material/info:")


def replay_tab(runs: Runs, show: Show) -> None:
    by_run = {name: load_replays(run) for name, run in runs.items()}
    sentences = list(dict.fromkeys(sentence for replays in by_run.values() for sentence in replays))
    if not sentences:
        st.info("These runs have kept no snapshots of their attention.")
        return
    with st.container(horizontal=True, vertical_alignment="center", gap="medium"):
        sentence = widgets.select("Watched sentence", "watched", sentences, resets=("step",), width=270)
        replays = {name: found[sentence] for name, found in by_run.items() if sentence in found}
        kind = widgets.segmented("Attention", "kind", KIND_NAMES, "cross")
        heads = _pick_heads(replays, kind)
        rows = widgets.segmented("Rows show the token", "rows", _ROWS, disabled=kind == "encoder")
        steps = sorted({step for replay in replays.values() for step in replay.steps})
        step = _pick_step(steps)

    def frame(step: int) -> dict[str, AttentionMap]:
        right = (
            next(iter(replays.values())).right_alignment() if (kind, rows) == ("cross", "predicted") else None
        )
        maps = {"The right alignment": right} if right else {}
        for name, replay in replays.items():
            layer, head = heads[name]
            title = f"{name}\nlayer {layer}, head {head} · step {replay.at(step).step:,}"
            maps[title] = replay.maps(step, kind, rows).select(layer, head)
        return maps

    look_at("Move the step back, or press Play: see when each query finds its key.")
    frames = [frame(earlier) for earlier in steps if earlier <= step]
    cells = pd.concat({title: shown.frame() for title, shown in frames[-1].items()}, names=["map"])
    with st.container(width=_PANEL_WIDTH * len(frames[-1])):
        show(replay_chart(frames, height=430), "replay", cells.reset_index("map"))
    for name in runs:
        if name in replays:
            shot = replays[name].at(step)
            written = literal(readable(shot.translation, 120)) or "nothing"
            st.markdown(f":gray[{literal(name)} at step {shot.step:,} writes] {written}")
        else:
            st.caption(f"{literal(name)} did not watch this sentence.")


def _pick_step(steps: list[int]) -> int:
    """The last stop keeps its name as a run grows. Streamlit would take a new number for a move."""
    stops = {str(step): f"{step:,}" for step in steps[:-1]} | {_LAST: "Last"}
    chosen = widgets.select_slider("Step", "step", stops, _LAST)
    return steps[-1] if chosen == _LAST else int(chosen)


def _pick_heads(replays: Mapping[str, Replay], kind: Kind) -> dict[str, tuple[int, int]]:
    """One head that all the runs have, or each run's clearest."""
    shapes = [replay.snapshots[0].attention[kind].shape for replay in replays.values()]
    layers, heads = (min(shape[axis] for shape in shapes) for axis in (0, 1))
    shared = {f"{layer}.{head}": (layer, head) for layer in range(layers) for head in range(heads)}
    labels = {key: "Layer {}, head {}".format(*place) for key, place in shared.items()}
    chosen = widgets.select("Head", "head", {_CLEAREST: "Clearest at the end"} | labels, width=190)
    return {name: shared.get(chosen) or replay.clearest_head(kind) for name, replay in replays.items()}
