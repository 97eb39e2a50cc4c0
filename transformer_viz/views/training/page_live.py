"""Train your own: a small model learns a task whose right alignment is known, while the visitor watches."""

from collections.abc import Callable, Mapping
from operator import itemgetter
from typing import Any

import pandas as pd
import streamlit as st
from plotly.graph_objects import Figure

from transformer_viz.app import serving, url, widgets
from transformer_viz.app.downloads import show_figure
from transformer_viz.app.frame import contained_errors, look_at
from transformer_viz.app.markdown import literal
from transformer_viz.core.language import marked, tr, tr_labels
from transformer_viz.data import synthetic
from transformer_viz.store.runs import is_run
from transformer_viz.training.presets import PRESETS
from transformer_viz.training.variants import VARIANTS, variant_changes
from transformer_viz.views.shared.map_charts import heatmap
from transformer_viz.views.shared.run_charts import curve_grid
from transformer_viz.views.shared.run_logs import Run, curves
from transformer_viz.views.training.page_growing_chart import show_growing_figure
from transformer_viz.views.training.page_logs import LIVE_RUN, read_run, show_warnings
from transformer_viz.views.training.page_visitor import own_run, remember_visitor, start_own_run
from transformer_viz.views.training.processes import KEEP_SECONDS, TRAINING_SECONDS, LiveRun, training_command
from transformer_viz.views.training.replay import Replay, load_replays, readable, right_alignment

_PRESET = PRESETS["reverse"]
_TASKS = {
    "reverse": marked("Reverse"),
    "copy": marked("Copy"),
    "sort": marked("Sort"),
    "recall": marked("Recall"),
}
_SCORE_SCALES = {"sqrt_d_k": "√d_k", "none": "1", "d_k": "d_k"}
_POSITIONS = {"sinusoidal": marked("Sinusoids"), "learned": marked("Learned"), "none": marked("None")}
_SWITCHED = "no-warmup pre-norm no-smoothing no-dropout no-embedding-scale one-head small-d_k"
_SWITCHES = {name: VARIANTS[name].title for name in _SWITCHED.split()}
_SWITCHES["small-queries"] = marked("Queries start √d_k smaller")  # here the scale has a control of its own
_CURVES = ("loss", "valid_accuracy", "top_weight")
_MAP_HEIGHT = 340
_STATUS_HEIGHT = 72  # the slider's, which appears beside the bar when the run ends


def train_your_own() -> None:
    if not serving.training_allowed():
        st.info(
            tr(
                "This server does not let visitors train. Run `transformer-viz` on your own machine, "
                "or ask its operator to add `--allow-training`."
            )
        )
        return
    live = own_run()
    running = live is not None and live.running
    with st.container(horizontal=True, vertical_alignment="bottom"):
        switches = _controls(live.switches if live else {}, locked=running)
        if live and running:
            # Streamlit shows a "Stop" of its own while the page refreshes.
            st.button(
                tr("End run"), icon=":material/stop:", on_click=live.stop, disabled=live.stopped, width=120
            )
        starts = not running and st.button(
            tr("Start"), icon=":material/play_arrow:", type="primary", width=120
        )
    task = switches["task"]
    if starts:
        with contained_errors():
            start_own_run(training_command(task, _changes(switches)), switches)
            url.write(step=None, **switches)
            st.rerun()

    @st.fragment(run_every=1 if running else None)
    def refreshed(live: LiveRun) -> None:
        if running and not live.running:
            st.rerun()  # the whole page, which ends the refreshing and brings Start back
        with st.container(key="refreshed"), contained_errors():
            _watch(live, task)

    if live and live.switches == switches:
        refreshed(live)
    else:
        _invite(task, live)
    model, minutes = _PRESET.model, KEEP_SECONDS // 60
    st.caption(
        tr(
            "{encoder_layers}+{decoder_layers} layers, d_model {d_model}, {steps} steps on random "
            "strings of letters, on one core for at most {training_seconds} seconds. The other tabs "
            "list it as “your live run” until you start another, for up to {minutes} minutes.",
            encoder_layers=model.encoder_layers,
            decoder_layers=model.decoder_layers,
            d_model=model.d_model,
            steps=_PRESET.steps,
            training_seconds=TRAINING_SECONDS,
            minutes=minutes,
        )
    )
    if live:
        remember_visitor()


def _controls(of_run: Mapping[str, Any], locked: bool) -> dict[str, Any]:
    """Values by URL parameter. Where the URL is silent they are the run's, and while it trains always."""

    def control(widget: Callable[..., Any], label: str, name: str, options: object, **extra: Any) -> Any:
        default = {"default": of_run[name]} if of_run else {}
        return widget(
            label, f"locked-{name}" if locked else name, options, disabled=locked, **default, **extra
        )

    task = control(widgets.segmented, tr("Task"), "task", tr_labels(_TASKS))
    scale = control(widgets.segmented, tr("Divide scores by"), "scale", _SCORE_SCALES)
    positions = control(widgets.segmented, tr("Positions"), "positions", tr_labels(_POSITIONS))
    chosen = control(
        widgets.multiselect, tr("Other switches"), "switches", tr_labels(_SWITCHES), placeholder=tr("None")
    )
    switched = [name for name in _SWITCHES if name in chosen]  # so that a small d_k wins over one wide head
    return {"task": task, "scale": scale, "positions": positions, "switches": switched}


def _changes(switches: Mapping[str, Any]) -> dict[str, object]:
    """The twins' switches as changes to the settings."""
    changes: dict[str, object] = {}
    for name in switches["switches"]:
        changes |= variant_changes(name, _PRESET)
    return changes | {"score_scale": switches["scale"], "positions": switches["positions"]}


def _invite(task: str, last: LiveRun | None) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        look_at(
            tr(
                "Press **Start**. Cross-attention should come to match this map, though nobody shows "
                "it to the model."
            )
        )
        if last:
            st.button(
                tr("Back to your last run"),
                icon=":material/undo:",
                type="tertiary",
                on_click=url.write,
                kwargs=dict(last.switches),
            )
    _right_alignment_alone(task)


def _watch(live: LiveRun, task: str) -> None:
    """Whatever comes and goes is drawn last, so that the figures keep their places."""
    run = read_run(tr(LIVE_RUN), live.folder) if is_run(live.folder) else None
    replay = next(iter(load_replays(run).values()), None) if run else None
    status = st.container(height=_STATUS_HEIGHT, border=False, vertical_alignment="center")
    if run is None or replay is None:
        if failure := live.failure:
            status.error(
                tr("The run ended early. {failure}", failure=literal(failure)), icon=":material/error:"
            )
        elif live.timed_out and not live.stopped:
            status.progress(0.0, tr("Out of time before the first step: the machine is too busy."))
        else:
            status.progress(0.0, tr("Starting…") if live.running else tr("Stopped before the first step."))
        _right_alignment_alone(task)
        return

    progress, scrubber = status.columns(2, gap="large", vertical_alignment="center")
    progress.progress(
        run.step / _PRESET.steps,
        tr("{state}: step {step} of {steps}", state=_state(live, run), step=run.step, steps=_PRESET.steps),
    )
    with scrubber:
        step = replay.steps[-1]
        if not live.running:
            step = widgets.select_slider(tr("Look back at step"), "step", replay.steps, step)
    _forming_maps(live, replay, step)
    _curves(live, run)
    if failure := live.failure:
        st.error(tr("The run ended early. {failure}", failure=literal(failure)), icon=":material/error:")
    show_warnings(tr(LIVE_RUN), run)


def _state(live: LiveRun, run: Run) -> str:
    if live.running:
        return tr("Stopping") if live.stopped else tr("Training")
    if run.status == "finished":
        return tr("Finished")
    if live.failure:
        return tr("Failed")
    return tr("Out of time") if run.status == "stopped" and not live.stopped else tr("Stopped")


def _forming_maps(live: LiveRun, replay: Replay, step: int) -> None:
    right, agreement, shot = replay.right_alignment(), replay.agreement(step), replay.at(step)
    assert right is not None and agreement is not None  # the watched pair is the task's own example
    best = float(agreement.max())
    written = readable(shot.translation, 20)
    written = f"“{literal(written)}”" if written else tr("nothing yet")
    look_at(
        tr(
            "At step {step} the best head puts **{best:.0%}** of its weight on the right letter, and "
            "the model turns “{source_text}” into {written}.",
            step=step,
            best=best,
            source_text=literal(shot.source_text),
            written=written,
        )
    )
    heads = replay.maps(step, "cross")
    maps = {tr("The right alignment"): right}
    maps |= {
        tr("Cross-attention, head {head}", head=head): heads.select(0, head)
        for head in range(agreement.size(1))
    }
    cells = pd.concat({title: shown.frame() for title, shown in maps.items()}, names=["map"])
    _show_live(live, heatmap(maps, height=_MAP_HEIGHT), "live-attention", cells.reset_index("map"))


def _curves(live: LiveRun, run: Run) -> None:
    tables = {metric: curves({tr(LIVE_RUN): [run]}, metric) for metric in _CURVES}
    figure = curve_grid(tables).update_layout(showlegend=False, height=210, margin_t=28)
    _show_live(live, figure, "live-curves", run.metrics[list(_CURVES)].reset_index())


def _show_live(live: LiveRun, figure: Figure, name: str, table: pd.DataFrame) -> None:
    """Its slide names the run and its switches, and not the model in the header."""
    task, scale, positions, switched = itemgetter("task", "scale", "positions", "switches")(live.switches)
    options = [
        tr(_TASKS[task]),
        " ".join([tr("Divide scores by"), _SCORE_SCALES[scale]]),
        " ".join([tr("Positions"), tr(_POSITIONS[positions])]),
        *(tr(_SWITCHES[switch]) for switch in switched),
    ]
    show_growing_figure(figure, name, table, models=[tr(LIVE_RUN)], options=options)


def _right_alignment_alone(task: str) -> None:
    source, answer = synthetic.example(task)
    right = right_alignment(task, source)
    shown, suggestions = st.columns([2, 3], gap="large")
    with shown:
        show_figure(
            heatmap({tr("The right alignment"): right}, height=_MAP_HEIGHT),
            "right-alignment",
            right.frame,
            models=[],
            options=[tr(_TASKS[task])],
        )
    with suggestions:
        if task == "recall":
            st.markdown(
                tr("The number says how far back to look. The answer is that number, and the letter there.")
            )
        st.markdown(
            tr(
                "The model learns to turn strings such as `{source}` into `{answer}`. Then try again:",
                source=source,
                answer=answer,
            )
        )
        st.markdown(
            tr(
                "- **Positions: None.** Which of the tasks can be done without knowing the "
                "order?\n- **Divide scores by 1.** Is a map that starts sharp any help?\n- **No "
                "warmup**, with and without **Pre-norm.** Which gets there sooner?"
            )
        )
