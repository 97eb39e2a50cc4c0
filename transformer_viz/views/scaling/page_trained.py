"""Twins trained with each divisor."""

from collections.abc import Mapping

import streamlit as st

from transformer_viz.app import widgets
from transformer_viz.app.downloads import show_figure
from transformer_viz.app.frame import look_at
from transformer_viz.app.view import View
from transformer_viz.core.language import marked, tr, tr_labels
from transformer_viz.views.scaling.page_switch import pick_head, pick_kind, show_maps, show_outputs
from transformer_viz.views.scaling.scores import scale_or_start
from transformer_viz.views.shared.maps import attention_map
from transformer_viz.views.shared.page_terms import show_terms
from transformer_viz.views.shared.page_twins import (
    shipped_twins,
    show_budget,
    show_curves,
    show_verdict,
    twin_views,
)
from transformer_viz.views.shared.tiles import overview

_QUESTIONS = {
    "start": marked("Is it the scale, or only the start?"),
    "d_k": marked("Why not divide by d_k?"),
    "narrow": marked("Does it matter in narrow heads?"),
}
_CURVES = {
    "loss": marked("How wrong its predictions are."),
    "top_weight": marked("How much of the weight the top key takes. Near 1, attention is saturated."),
    "qk_grad_norm": marked("How much gradient reaches the query and key weights."),
}


def show_trained_pair(view: View) -> None:
    look_at(tr("Does it matter in a real model? We trained the same one **with and without √d_k**."))
    show_terms()
    show_budget()
    titles = (tr("Trained with √d_k"), tr("Trained without √d_k"))
    twins = dict(zip(titles, twin_views(view, ("twin-baseline", "twin-unscaled")), strict=True))
    show_outputs(twins)
    show_verdict("unscaled", "baseline")
    for column, (metric, meaning) in zip(st.columns(3), _CURVES.items(), strict=True):
        with column:
            show_curves(("baseline", "unscaled"), metric, height=290)
            comparison = shipped_twins().compare("unscaled", metric)
            st.caption(tr(meaning), help=f"{comparison.verdict} {comparison.statistics}")
    with st.expander(tr("Does the gradient vanish?")):
        st.markdown(_gradient_finding())
    _show_twins_maps(twins)


def _gradient_finding() -> str:
    passed, reached = (
        shipped_twins().compare("unscaled", name) for name in ("jacobian_norm", "qk_grad_norm")
    )
    return tr(
        "Without √d_k the softmax passes back {passed:.0%} as much. But what does pass is no longer divided, "
        "so the query and key weights get {reached:.1f} times the baseline's.",
        passed=passed.value / passed.reference_value,
        reached=reached.value / reached.reference_value,
    )


def _show_twins_maps(twins: Mapping[str, View]) -> None:
    st.subheader(tr("Where each one looks"), anchor=False)
    look_at(tr("A saturated row gives one key all the weight, and passes little gradient."))
    info = next(iter(twins.values())).model.info
    with st.container(horizontal=True, vertical_alignment="bottom"):
        kind = pick_kind(info)
        shown = {False: tr("Every head"), True: tr("One head, with words")}
        place = pick_head(info, kind) if widgets.segmented(tr("Show"), "one_head", shown) else None
    if place:
        show_maps({title: twin.trace() for title, twin in twins.items()}, kind, *place, [*twins.values()])
        return
    for column, (title, twin) in zip(st.columns(2), twins.items(), strict=True):
        with column:
            trace = twin.trace()
            top = trace.saturation(kind)["top_weight"].mean().item()
            st.markdown(tr("**{title}**: mean top weight {top:.2f}", title=title, top=top))
            stack, name = attention_map(trace, kind), twin.model.name
            show_figure(overview(stack, height=400), f"{name}-heads", stack.frame, views=[twin])


def show_related_twins() -> None:
    variants: tuple[str, ...]
    conclusion = ""
    match widgets.segmented(tr("Question"), "question", tr_labels(_QUESTIONS), label_visibility="collapsed"):
        case "start":
            idea = tr(
                "Could smaller starting weights do the same job? A third twin has no √d_k either, but its "
                "query weights start √d_k smaller, so its first scores equal the baseline's."
            )
            variants = ("baseline", "unscaled", "small-queries")
            pairs = [("small-queries", "unscaled"), ("small-queries", "baseline")]
            conclusion = scale_or_start(shipped_twins())
        case "d_k":
            idea = tr("Dividing by d_k starts every head almost uniform. Watch whether it learns to focus.")
            variants = ("baseline", "unscaled", "scale-d_k")
            pairs = [("scale-d_k", "baseline"), ("unscaled", "baseline")]
        case _:
            idea = tr(
                "Unscaled scores spread by √d_k, so narrow heads should miss the scale less than wide ones."
            )
            variants = ("baseline", "unscaled", "small-d_k", "small-d_k-unscaled")
            pairs = [("small-d_k-unscaled", "small-d_k"), ("unscaled", "baseline")]
    look_at(idea)
    show_terms()
    show_budget()
    for column, metric in zip(st.columns(2), ("loss", "top_weight"), strict=True):
        with column:
            show_curves(variants, metric, height=340)
    if conclusion:
        st.markdown(f"**{conclusion}**")
    for variant, reference in pairs:
        show_verdict(variant, reference)
