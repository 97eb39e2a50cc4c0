"""Two heads, of one model or of two, side by side on one scale."""

from dataclasses import replace

import pandas as pd
import streamlit as st

from transformer_viz.probe import Kind
from transformer_viz.ui import widgets
from transformer_viz.ui.attention.focus import (
    Focus,
    hidden_note,
    pick_display,
    pick_drawing,
    pick_head,
    pick_kind,
    read_focus,
    show_maps,
    statistics,
    telling_statistic,
)
from transformer_viz.ui.frame import look_at
from transformer_viz.ui.markdown import literal
from transformer_viz.ui.models import listed_models, open_model
from transformer_viz.ui.view import View

_SAME = "same"


def show_comparison(view: View) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        kind, drawing = pick_kind(), pick_drawing()
        display = pick_display(kind)
    look_at("Both maps share one colour scale. On the right, choose another head or another model.")

    left, right = (column.container(horizontal=True) for column in st.columns(2))
    with left:
        first = pick_head(read_focus(view, kind))
    with right:
        labels = {_SAME: "The same model"} | listed_models()
        name = widgets.select(
            "Other model",
            "model2",
            labels,
            resets=("layer2", "head2"),
            label_visibility="collapsed",
            width=215,
        )
    # Edits and a forced start belong to the first model's heads and vocabulary.
    other = view if name == _SAME else replace(view, model=open_model(name), edits=(), prefix=())
    with right:
        second = pick_head(_counterpart(first, other, kind), "2")

    sides = {"A": first, "B": second}
    maps = {
        _title(letter, side, name != _SAME): display.map(side.view, kind, side.layer, side.head)
        for letter, side in sides.items()
    }

    def table() -> pd.DataFrame:
        return pd.concat({title: shown.frame() for title, shown in maps.items()}, names=["map"]).reset_index(
            0
        )

    show_maps(maps, drawing, "two-heads", table)
    if display.hide_special:
        st.caption(
            " ".join(
                f"{side}: {hidden_note(shown)}" for side, shown in zip(sides, maps.values(), strict=True)
            )
        )
    if unseen := other is not view and other.model.backend.unseen_characters(view.text):
        st.warning(f"The second model never saw {literal(' '.join(unseen[:12]))} in training.")
    if other is not view and view.edits:
        st.caption("The edits apply to the first model only.")


def _counterpart(first: Focus, other: View, kind: Kind) -> Focus:
    """By default the other model's most telling head or, in the same model, the next most telling."""
    ranking = statistics(other.trace(), kind)[telling_statistic(kind)].clone()
    if other is first.view and first.head is not None:
        ranking[first.layer, first.head] = -1
    return read_focus(other, kind, ranking, "2")


def _title(letter: str, side: Focus, with_model: bool) -> str:
    model = f"{side.view.model.name.rsplit('/', 1)[-1]} · " * with_model
    return f"{letter} · {model}{side.name}" + " (off)" * side.is_off
