"""Attention forming: one sentence's maps over the steps of each run."""

from collections.abc import Mapping
from functools import partial

import pandas as pd
import streamlit as st

from transformer_viz.app import widgets
from transformer_viz.app.frame import look_at
from transformer_viz.app.markdown import literal
from transformer_viz.core.language import marked, tr, tr_labels
from transformer_viz.core.spec import Kind
from transformer_viz.core.trace import Rows
from transformer_viz.views.shared.maps import KIND_NAMES, AttentionMap
from transformer_viz.views.shared.run_charts import replay_chart
from transformer_viz.views.training.page_logs import Draw, Runs, Show
from transformer_viz.views.training.replay import Replay, load_replays, readable

Head = tuple[int, int]  # a layer, and a head of it

_ROWS: dict[Rows, str] = {"predicted": marked("predicted"), "read": marked("read")}
_PANEL_WIDTH = 620
_CLEAREST, _LAST = "clearest", "last"


def replay_tab(runs: Runs) -> Draw:
    by_run = {name: load_replays(run) for name, run in runs.items()}
    sentences = list(dict.fromkeys(sentence for replays in by_run.values() for sentence in replays))
    if not sentences:
        return _await_snapshots
    with st.container(horizontal=True, vertical_alignment="center", gap="medium"):
        sentence = widgets.select(tr("Watched sentence"), "watched", sentences, resets=("step",), width=270)
        replays = {name: found[sentence] for name, found in by_run.items() if sentence in found}
        kind = widgets.segmented(tr("Attention"), "kind", tr_labels(KIND_NAMES), "cross")
        head = _pick_head(replays, kind)
        rows = widgets.segmented(
            tr("Rows show the token"), "rows", tr_labels(_ROWS), disabled=kind == "encoder"
        )
        stops = _steps(replays)
        step = _pick_step(stops)
    look_at(tr("Move the step back, or press Play: see when each query finds its key."))
    return partial(_draw, sentence, kind, head, rows, step, len(stops))


def _await_snapshots(runs: Runs, show: Show) -> None:
    if any(load_replays(run) for run in runs.values()):
        st.rerun()
    st.info(tr("These runs have kept no snapshots of their attention."))


def _draw(
    sentence: str,
    kind: Kind,
    head: Head | None,
    rows: Rows,
    chosen: int | None,
    stops: int,
    runs: Runs,
    show: Show,
) -> None:
    replays = {name: found for name, run in runs.items() if (found := load_replays(run).get(sentence))}
    steps = _steps(replays)
    if not stops / 2 < len(steps) < 2 * stops:
        st.rerun()  # the slider is far out of date
    step = steps[-1] if chosen is None else max(chosen, steps[0])
    heads = {name: head or replay.clearest_head(kind) for name, replay in replays.items()}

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

    frames = [frame(earlier) for earlier in steps if earlier <= step]
    cells = pd.concat({title: shown.frame() for title, shown in frames[-1].items()}, names=["map"])
    with st.container(width=_PANEL_WIDTH * len(frames[-1])):
        options = [tr(KIND_NAMES[kind]), f"“{sentence}”"]
        show(replay_chart(frames, height=430), "replay", cells.reset_index("map"), options=options)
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


def _steps(replays: Mapping[str, Replay]) -> list[int]:
    return sorted({step for replay in replays.values() for step in replay.steps})


def _pick_step(steps: list[int]) -> int | None:
    """None for the last stop, which follows a run as it grows."""
    stops = {str(step): f"{step:,}" for step in steps[:-1]} | {_LAST: tr("Last")}
    chosen = widgets.select_slider(tr("Step"), "step", stops, _LAST)
    return None if chosen == _LAST else int(chosen)


def _pick_head(replays: Mapping[str, Replay], kind: Kind) -> Head | None:
    """One head that all the runs have, or None for each run's clearest."""
    shapes = [replay.snapshots[0].attention[kind].shape for replay in replays.values()]
    layers, heads = (min(shape[axis] for shape in shapes) for axis in (0, 1))
    shared = {f"{layer}.{head}": (layer, head) for layer in range(layers) for head in range(heads)}
    labels = {
        key: tr("Layer {layer}, head {head}", layer=layer, head=head) for key, (layer, head) in shared.items()
    }
    chosen = widgets.select(tr("Head"), "head", {_CLEAREST: tr("Clearest at the end")} | labels, width=190)
    return shared.get(chosen)
