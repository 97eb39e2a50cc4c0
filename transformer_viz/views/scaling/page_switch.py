"""The loaded model with another divisor than it was trained with."""

from collections.abc import Mapping
from dataclasses import replace

import pandas as pd
import streamlit as st

from transformer_viz.app import outputs, url, widgets
from transformer_viz.app.downloads import show_figure
from transformer_viz.app.edits import spell_edits
from transformer_viz.app.frame import look_at
from transformer_viz.app.markdown import literal
from transformer_viz.app.view import View
from transformer_viz.core.edits import ScaleScores
from transformer_viz.core.language import tr
from transformer_viz.core.spec import Kind, ModelSpec
from transformer_viz.core.trace import Trace
from transformer_viz.views.scaling.charts import divided_by
from transformer_viz.views.scaling.figures import histograms_of, saturation_of
from transformer_viz.views.scaling.scores import (
    DIVISORS,
    rescale,
    saturation_by_head,
    score_histograms,
    trained_divisor,
)
from transformer_viz.views.shared.blocks import own_root
from transformer_viz.views.shared.map_charts import heatmap
from transformer_viz.views.shared.maps import attention_map, kind_names
from transformer_viz.views.shared.run_logs import SATURATION_MEASURES


def show_switch(view: View) -> None:
    info, trained = view.model.info, trained_divisor(view.model.info)
    limit = tr(
        "Switching a trained model **shows its sensitivity only**, not which way is better: its weights "
        "were fitted to one scale."
    )
    look_at(f"{_how_it_was_trained(info)} {limit}")
    with st.container(horizontal=True, vertical_alignment="bottom"):
        others = {divisor: divided_by(divisor) for divisor in DIVISORS if divisor != trained}
        divisor = widgets.segmented(tr("Switch to"), "divisor", others)
        kind = pick_kind(info)
        measures = {name: metric.label for name, metric in SATURATION_MEASURES.items()}
        meaning = tr("A row of attention is saturated when one key takes nearly all of its weight.")
        measure = widgets.select(tr("Saturation"), "measure", measures, width=230, help=meaning)
        # This view sets the scale itself, so a scale edit that is already active must not count twice.
        as_trained = replace(view, edits=tuple(e for e in view.edits if not isinstance(e, ScaleScores)))
        switched = replace(view, edits=(*as_trained.edits, rescale(info, divisor)))
        st.button(
            tr("Keep it on every page"),
            icon=":material/keep:",
            on_click=url.write,
            kwargs={"edits": spell_edits(switched.edits) or None},
        )

    titles = (tr("{division}, as trained", division=divided_by(trained)), divided_by(divisor))
    traces = {trained: as_trained.trace()}
    target = (view.target or as_trained.output()) if view.task.has_output(view.text) else None
    traces[divisor] = outputs.trace(view.model, view.text, target, switched.edits)
    if traces[trained].target_ids:  # an encoder may have no word to predict
        show_outputs(dict(zip(titles, (as_trained, switched), strict=True)))
    left, right = st.columns(2)
    with left:
        figure = histograms_of(traces, kind)
        show_figure(figure, "score-histograms", lambda: score_histograms(traces, kind), views=[as_trained])
    with right:
        figure = saturation_of(traces, kind, measure)
        show_figure(
            figure, "saturation-by-head", lambda: saturation_by_head(traces, kind), views=[as_trained]
        )

    with st.container(horizontal=True):
        layer, head = pick_head(info, kind)
    show_maps(dict(zip(titles, traces.values(), strict=True)), kind, layer, head, [as_trained])
    st.caption(tr("Both passes read the same tokens, so that their rows can be compared."))


def show_outputs(views: Mapping[str, View]) -> None:
    nothing = tr("(nothing)")
    for column, (title, view) in zip(st.columns(len(views), border=True), views.items(), strict=True):
        output = view.output()
        text, unfinished = view.task.shown(view.text, output).strip(), tr("… (stopped at the length limit)")
        said = f"**{literal(text or nothing)}**"
        if view.task.ends and not output.complete:
            said += f" :gray[{unfinished}]"
        column.markdown(f":small[:gray[{title}]]  \n{said}")


def pick_kind(info: ModelSpec) -> Kind:
    kinds = kind_names(info)
    main = list(kinds)[-1]
    return widgets.segmented(tr("Attention"), "kind", kinds, main) if len(kinds) > 1 else main


def pick_head(info: ModelSpec, kind: Kind) -> tuple[int, int]:
    layer = widgets.select(tr("Layer"), "layer", range(info.layers(kind)), info.layers(kind) - 1, width=110)
    return layer, widgets.select(tr("Head"), "head", range(info.heads), width=110)


def show_maps(traces: Mapping[str, Trace], kind: Kind, layer: int, head: int, views: list[View]) -> None:
    maps = {title: attention_map(trace, kind, layer, head) for title, trace in traces.items()}
    show_figure(
        heatmap(maps), "maps", lambda: pd.concat(maps[t].frame().assign(model=t) for t in maps), views=views
    )


def _how_it_was_trained(info: ModelSpec) -> str:
    if info.positions == "relative":
        return tr(
            "T5 has no √d_k: its query weights start that much smaller instead. Here you switch it on, "
            "for the whole score, position bias included."
        )
    if (divisor := trained_divisor(info)) == "nothing":
        return tr("This model was trained with no √d_k.")
    if root := own_root(info.score_divisor, info.d_k):
        divisor = f"√{root}"
    return tr(
        "This model was trained to divide its scores by {divisor} = {value:.3g}.",
        divisor=divisor,
        value=info.score_divisor,
    )
