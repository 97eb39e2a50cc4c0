"""The views of the Scaling page."""

from collections.abc import Mapping
from dataclasses import replace

import pandas as pd
import streamlit as st

from transformer_viz.app import cache, outputs, widgets
from transformer_viz.app.downloads import show_figure
from transformer_viz.app.edits import write_edits
from transformer_viz.app.frame import look_at
from transformer_viz.app.markdown import literal
from transformer_viz.app.view import View
from transformer_viz.core.edits import ScaleScores
from transformer_viz.core.spec import Kind, ModelSpec
from transformer_viz.core.trace import Trace
from transformer_viz.views.scaling.charts import divided_by, histogram_chart, saturation_chart, sweep_chart
from transformer_viz.views.scaling.scores import (
    DIVISORS,
    rescale,
    saturation_by_head,
    scale_or_start,
    score_histograms,
    spread_within_a_row,
    sweep_d_k,
    trained_divisor,
)
from transformer_viz.views.shared.map_charts import heatmap
from transformer_viz.views.shared.maps import KIND_NAMES, attention_map
from transformer_viz.views.shared.page_twins import (
    shipped_twins,
    show_budget,
    show_curves,
    show_verdict,
    twin_views,
    verdict,
)
from transformer_viz.views.shared.run_logs import SATURATION_MEASURES
from transformer_viz.views.shared.tiles import overview

_QUESTIONS = {
    "start": "Is it the scale, or only the start?",
    "d_k": "Why not divide by d_k?",
    "narrow": "Does it matter in narrow heads?",
}
_sweep = cache.cached(megabytes=1)(sweep_d_k)


def show_trained_pair(view: View) -> None:
    look_at(f"One model trained without √d_k, one with it, and nothing else changed. {verdict('unscaled')}")
    titles = ("Trained with √d_k", "Trained without")
    twins = dict(zip(titles, twin_views(view, ("twin-baseline", "twin-unscaled")), strict=True))
    _show_translations(twins)
    for column, metric in zip(st.columns(3), ("loss", "top_weight", "qk_grad_norm"), strict=True):
        with column:
            show_curves(("baseline", "unscaled"), metric, height=290)
            st.caption(f"No √d_k. {verdict('unscaled', metric)}")
    st.markdown(_gradient_finding())
    show_budget()
    _show_twins_maps(twins)


@cache.cached(megabytes=1)
def _gradient_finding() -> str:
    passed, reached = (
        shipped_twins().compare("unscaled", name) for name in ("jacobian_norm", "qk_grad_norm")
    )
    return (
        f"**Does the gradient vanish?** Without √d_k the softmax passes back "
        f"{passed.value / passed.reference_value:.0%} as much. But what does pass is no longer divided, so "
        f"the query and key weights get {reached.value / reached.reference_value:.1f} times the baseline's."
    )


def _show_twins_maps(twins: Mapping[str, View]) -> None:
    st.subheader("Where each one looks", anchor=False)
    look_at("A saturated row gives one key all the weight, and passes little gradient.")
    with st.container(horizontal=True, vertical_alignment="bottom"):
        kind = widgets.segmented("Attention", "kind", KIND_NAMES, "cross")
        one_head = widgets.segmented("Show", "one_head", {False: "Every head", True: "One head, with words"})
        place = _pick_head(next(iter(twins.values())).model.info, kind) if one_head else None
    if place:
        _show_maps({title: twin.trace() for title, twin in twins.items()}, kind, *place)
        return
    for column, (title, twin) in zip(st.columns(2), twins.items(), strict=True):
        with column:
            trace = twin.trace()
            st.markdown(f"**{title}**: mean top weight {trace.saturation(kind)['top_weight'].mean():.2f}")
            stack = attention_map(trace, kind)
            show_figure(overview(stack, height=400), f"{twin.model.name}-heads", stack.frame)


def show_related_twins() -> None:
    variants: tuple[str, ...]
    match widgets.segmented("Question", "question", _QUESTIONS, label_visibility="collapsed"):
        case "start":
            look_at(
                "A third twin has no √d_k either, but its query weights start √d_k smaller, so its first "
                f"scores equal the baseline's. **{scale_or_start(shipped_twins())}**"
            )
            variants = ("baseline", "unscaled", "small-queries")
            pairs = [("small-queries", "unscaled"), ("small-queries", "baseline")]
        case "d_k":
            look_at("Dividing by d_k starts every head almost uniform. Watch whether it learns to focus.")
            variants = ("baseline", "unscaled", "scale-d_k")
            pairs = [("scale-d_k", "baseline"), ("unscaled", "baseline")]
        case _:
            look_at(
                "Unscaled scores spread by √d_k, so narrow heads should miss the scale less than wide ones."
            )
            variants = ("baseline", "unscaled", "small-d_k", "small-d_k-unscaled")
            pairs = [("small-d_k-unscaled", "small-d_k"), ("unscaled", "baseline")]
    for column, metric in zip(st.columns(2), ("loss", "top_weight"), strict=True):
        with column:
            show_curves(variants, metric, height=380)
    for variant, reference in pairs:
        show_verdict(variant, reference)
    show_budget()


def show_switch(view: View) -> None:
    info, trained = view.model.info, trained_divisor(view.model.info)
    look_at(
        f"{_how_it_was_trained(info)} **Switching a trained model shows its sensitivity only**, not which "
        "way is better: its weights were fitted to one scale. For that, see the twins trained each way."
    )
    with st.container(horizontal=True, vertical_alignment="bottom"):
        divisor = widgets.segmented("Divide instead by", "divisor", [d for d in DIVISORS if d != trained])
        kind = widgets.segmented("Attention", "kind", KIND_NAMES, "cross")
        measures = {name: metric.label for name, metric in SATURATION_MEASURES.items()}
        measure = widgets.select("Saturation", "measure", measures, width=230)
        # This view sets the scale itself, so a scale edit that is already active must not count twice.
        as_trained = replace(view, edits=tuple(e for e in view.edits if not isinstance(e, ScaleScores)))
        switched = replace(view, edits=(*as_trained.edits, rescale(info, divisor)))
        st.button(
            "Keep it on every page", icon=":material/keep:", on_click=write_edits, args=(switched.edits,)
        )

    titles = (f"{divided_by(trained)}, as trained", divided_by(divisor))
    _show_translations(dict(zip(titles, (as_trained, switched), strict=True)))
    target = view.target or as_trained.output()
    traces = {
        trained: as_trained.trace(),
        divisor: outputs.trace(view.model, view.text, target, switched.edits),
    }
    left, right = st.columns(2)
    with left:
        histograms = score_histograms(traces, kind)
        show_figure(histogram_chart(histograms), "score-histograms", histograms)
    with right:
        by_head = saturation_by_head(traces, kind)
        show_figure(saturation_chart(by_head, measure), "saturation-by-head", by_head)

    with st.container(horizontal=True):
        layer, head = _pick_head(info, kind)
    _show_maps(dict(zip(titles, traces.values(), strict=True)), kind, layer, head)
    st.caption("Both passes read the same translation, so that their rows can be compared.")


def show_sweep() -> None:
    look_at(
        "With components of variance 1, q·k has variance d_k. Dividing by √d_k makes that variance "
        "1, and **only that line stays flat** as heads get wider."
    )
    keys = widgets.select_slider("Keys", "keys", (2, 5, 10, 20, 50, 100), 20, width=320)
    sweep = _sweep(keys)
    widest = sweep[sweep["d_k"] == sweep["d_k"].max()].set_index("divisor")
    spread, top, jacobian = widest["score_spread"], widest["top_weight"], widest["jacobian_norm"]
    captions = {
        "score_spread": f"The standard deviation within a row. At d_k {sweep['d_k'].max():,} it is "
        f"{spread['nothing']:.1f} undivided, {spread['√d_k']:.2f} by √d_k and {spread['d_k']:.2f} by d_k. "
        f"Measured about the mean of only {keys} keys, a variance of 1 should give "
        f"{spread_within_a_row(keys):.2f}.",
        "top_weight": f"Undivided, one key takes {top['nothing']:.2f} of the row there. By d_k the top key "
        f"gets {top['d_k']:.2f}, where a uniform row gives {1 / keys:.2f}; by √d_k, {top['√d_k']:.2f}.",
        "jacobian_norm": "How much gradient the softmax passes back to its scores: "
        f"{jacobian['nothing']:.2f} undivided, against {jacobian['√d_k']:.2f} by √d_k.",
    }
    for column, (measure, caption) in zip(st.columns(3), captions.items(), strict=True):
        with column:
            show_figure(sweep_chart(sweep, measure), f"sweep-{measure}", sweep)
            st.caption(caption)
    st.caption("No model is involved: queries and keys are drawn from N(0, 1), as in the paper's footnote 4.")


def _how_it_was_trained(info: ModelSpec) -> str:
    if info.positions == "relative":
        return (
            "T5 has no √d_k: its query weights start that much smaller instead. Here you switch it on, "
            "for the whole score, position bias included."
        )
    divisor = trained_divisor(info)
    if divisor == "nothing":
        return "This model was trained with no √d_k."
    return f"This model was trained to divide its scores by {divisor} = {info.score_divisor:.3g}."


def _show_translations(views: Mapping[str, View]) -> None:
    for column, (title, view) in zip(st.columns(len(views), border=True), views.items(), strict=True):
        translation = view.output()
        unfinished = "" if translation.complete else " :gray[… (stopped at the length limit)]"
        column.markdown(
            f":small[:gray[{title}]]  \n**{literal(translation.text or '(nothing)')}**{unfinished}"
        )


def _pick_head(info: ModelSpec, kind: Kind) -> tuple[int, int]:
    layer = widgets.select("Layer", "layer", range(info.layers(kind)), info.layers(kind) - 1, width=110)
    return layer, widgets.select("Head", "head", range(info.heads), width=110)


def _show_maps(traces: Mapping[str, Trace], kind: Kind, layer: int, head: int) -> None:
    maps = {title: attention_map(trace, kind, layer, head) for title, trace in traces.items()}
    show_figure(heatmap(maps), "maps", lambda: pd.concat(maps[t].frame().assign(model=t) for t in maps))
