"""Twins as evidence: their curves, what those showed, and their weights on a sentence.

Where a function takes `twins`, the default is the shipped ones.
"""

from collections.abc import Sequence
from typing import Any

import streamlit as st

from transformer_viz.app.cache import cached
from transformer_viz.app.downloads import show_figure
from transformer_viz.app.markdown import literal
from transformer_viz.app.models import open_model
from transformer_viz.app.other_models import readable_text
from transformer_viz.app.view import View
from transformer_viz.core.language import tr
from transformer_viz.views.shared.twin_charts import Against, twin_chart, twin_points
from transformer_viz.views.shared.twin_results import SHIPPED_TWINS, Twins, load_twins


@cached(megabytes=1)
def shipped_twins() -> Twins:
    return load_twins()


def show_verdict(variant: str, reference: str, metric: str | None = None, twins: Twins | None = None) -> None:
    """One line on whether `variant` does any differently from `reference`, with the seeds folded away."""
    twins = twins or shipped_twins()
    comparison = twins.compare(variant, metric, reference)
    said = tr(
        "**{twin}** against **{reference}**. {verdict}",
        twin=literal(twins.title(variant)),
        reference=literal(twins.title(reference)),
        verdict=literal(comparison.verdict),
    )
    st.markdown(said, help=comparison.statistics or None)


def show_curves(
    variants: Sequence[str], metric: str, by: Against = "step", twins: Twins | None = None, **layout: Any
) -> None:
    twins = twins or shipped_twins()
    points, name = twin_points(twins, variants, metric, by), f"{variants[-1]}-{metric}"
    figure = twin_chart(points, metric, by, **layout)
    show_figure(figure, name if by == "step" else f"{name}-by-{by}", points, models=[twins.folder.name])


def show_budget(twins: Twins | None = None) -> None:
    """What each twin was trained on. It belongs before the first verdict."""
    twins = twins or shipped_twins()
    details = tr(
        "Same data and budget for all: {budget}. Lines are means over the seeds, and bands their range. "
        "Runs this short cannot tell slower learning from a lower ceiling.",
        budget=literal(twins.budget),
    )
    if twins.folder == SHIPPED_TWINS:
        details += "\n\n" + tr("They learn English → German from Multi30k's photo captions.")
    st.caption(tr("The twins are trained alike, but for one change."), help=details)


def twin_views(view: View, names: Sequence[str]) -> list[View]:
    """The named twins on the visitor's sentence or, where they cannot read it, on an example."""
    twins = [open_model(name) for name in names]
    text = readable_text(view, twins[0], tr("Each twin"))
    if view.edits or view.search.prefix or view.target:
        st.caption(tr("Your edits belong to the loaded model. The twins run here as they were trained."))
    return [View(twin, text) for twin in twins]
