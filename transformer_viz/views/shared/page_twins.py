"""The shipped twins as evidence: their curves, what those showed, and their weights on a sentence."""

from collections.abc import Sequence
from typing import Any

import pandas as pd
import streamlit as st

from transformer_viz.app.cache import cached
from transformer_viz.app.downloads import show_figure
from transformer_viz.app.markdown import literal
from transformer_viz.app.models import open_model
from transformer_viz.app.other_models import readable_text
from transformer_viz.app.view import View
from transformer_viz.views.shared.curve_charts import curve_chart
from transformer_viz.views.shared.twin_results import Twins, load_twins


@cached(megabytes=1)
def shipped_twins() -> Twins:
    return load_twins()


@cached(megabytes=4)
def twin_curves(variants: tuple[str, ...], metric: str) -> pd.DataFrame:
    return shipped_twins().curves(variants, metric)


@cached(megabytes=1)
def verdict(variant: str, metric: str | None = None, reference: str | None = None) -> str:
    return literal(shipped_twins().compare(variant, metric, reference).verdict)


def show_verdict(variant: str, reference: str) -> None:
    """One line on whether `variant` translates any differently from `reference`."""
    title = shipped_twins().title
    pair = f"**{literal(title(variant))}** against **{literal(title(reference))}**"
    st.markdown(f"{pair}. {verdict(variant, None, reference)}")


def show_curves(variants: tuple[str, ...], metric: str, **layout: Any) -> None:
    table = twin_curves(variants, metric)
    if metric == "top_weight":  # on its whole range, a small gap looks small
        layout["yaxis_range"] = [0, 1]
    show_figure(curve_chart(table, metric, **layout), f"{variants[-1]}-{metric}", table)


def show_budget() -> None:
    st.caption(
        f"Twins learn Multi30k English → German and differ in one setting: {shipped_twins().budget}. "
        "Lines are means over the seeds, and bands their range. Runs this short cannot tell slower learning "
        "from a lower ceiling."
    )


def twin_views(view: View, names: Sequence[str]) -> list[View]:
    """The named twins on the visitor's sentence or, where they cannot read it, on an example."""
    twins = [open_model(name) for name in names]
    text = readable_text(view, twins[0], "Each twin")
    if view.edits or view.search.prefix or view.target:
        st.caption("Your edits belong to the loaded model. The twins run here as they were trained.")
    return [View(twin, text) for twin in twins]
