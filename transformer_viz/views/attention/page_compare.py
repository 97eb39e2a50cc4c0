"""Two heads, of one model or of two, side by side on one scale."""

from dataclasses import replace

import pandas as pd
import streamlit as st

from transformer_viz.app import widgets
from transformer_viz.app.frame import look_at
from transformer_viz.app.markdown import literal
from transformer_viz.app.models import listed_models, open_model
from transformer_viz.app.other_models import readable_text
from transformer_viz.app.view import View
from transformer_viz.core.spec import Kind
from transformer_viz.generate.translator import Translator
from transformer_viz.views.attention.page_focus import (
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
    other = view if name == _SAME else _other_view(view, open_model(name))
    with right:
        second = pick_head(_counterpart(other, kind, name == _SAME), "2")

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
    if unseen := other is not view and other.model.vocabulary.unseen_characters(other.text):
        st.warning(f"The second model never saw {literal(' '.join(unseen[:12]))} in training.")
    if other is not view and view.edits:
        st.caption("The edits apply to the first model only.")


def _other_view(view: View, model: Translator) -> View:
    """Edits and a forced start belong to the first model, and a translation to its sentence and language."""
    text = readable_text(view, model, "The second model")
    fits = text == view.text and model.info.target_language == view.model.info.target_language
    other = replace(view, model=model, text=text, edits=(), target=view.target if fits else "")
    return other.searching(prefix=())


def _counterpart(other: View, kind: Kind, same_model: bool) -> Focus:
    """By default the other model's most telling head or, in the same model, the next most telling."""
    ranking = statistics(other.trace(), kind)[telling_statistic(kind)].clone()
    if same_model:
        ranking[divmod(int(ranking.argmax()), ranking.size(1))] = -1
    return read_focus(other, kind, ranking, "2")


def _title(letter: str, side: Focus, with_model: bool) -> str:
    model = [side.view.model.name.rsplit("/", 1)[-1]] if with_model else []
    return " · ".join([letter, *model, side.title])
