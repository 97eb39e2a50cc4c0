"""Two heads, two sentences or two models, side by side on one scale."""

from dataclasses import replace

import pandas as pd
import streamlit as st

from transformer_viz.app import url, widgets
from transformer_viz.app.frame import look_at
from transformer_viz.app.markdown import literal
from transformer_viz.app.model_list import listed_models
from transformer_viz.app.models import open_model
from transformer_viz.app.other_models import readable_text
from transformer_viz.app.view import View
from transformer_viz.core.errors import InputError
from transformer_viz.core.language import tr
from transformer_viz.core.spec import Kind
from transformer_viz.generate.model import Model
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
from transformer_viz.views.shared.maps import kind_names

_SAME = "same"
_HEAD_B = ("layer2", "head2")


def show_comparison(view: View) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        kind, drawing = pick_kind(view), pick_drawing()
        display = pick_display(view, kind)
        st.markdown(tr("Sentence B"), width="content")
        typed = widgets.text_input(
            tr("Sentence B"),
            "text_b",
            placeholder=tr("The same as A, or type another"),
            autocomplete="off",
            label_visibility="collapsed",
        ).strip()
    look_at(tr("A and B share one colour scale. Give B another head, another sentence or another model."))

    left, right = (column.container(horizontal=True, vertical_alignment="center") for column in st.columns(2))
    with left:
        first = pick_head(read_focus(view, kind))
    with right:
        models = {_SAME: tr("The same model")} | listed_models()
        name = widgets.select(
            tr("Other model"), "model2", models, resets=_HEAD_B, label_visibility="collapsed", width=170
        )
    other = _other_view(view, view.model if name == _SAME else open_model(name), typed)
    with right:
        second = _pick_second(first, other, same_model=name == _SAME, same_text=not typed)

    sides = {"A": first, "B": second}
    maps = {
        _title(letter, side, first, second): display.map(side.view, side.kind, side.layer, side.head)
        for letter, side in sides.items()
    }

    def table() -> pd.DataFrame:
        frames = {title: shown.frame() for title, shown in maps.items()}
        return pd.concat(frames, names=["map"]).reset_index("map")

    show_maps(maps, drawing, "two-heads", table, views=[view, other], options=display.options())
    if display.hide_special:
        st.caption(" ".join(map(hidden_note, sides, maps.values())))
    if typed and other.text.split() != typed.split():
        st.caption(tr("B reads “{sentence}”", sentence=literal(other.text)))
    if other is not view and (warnings := other.warnings()):
        st.warning(literal(" ".join(["B:", *warnings])))
    if view.edits and not other.edits:
        st.caption(tr("The edits apply to the first model only."))


def _other_view(view: View, model: Model, typed: str) -> View:
    """Edits belong to the first model, and a forced start or a translation to its sentence too."""
    if model is view.model and not typed:
        return view
    if typed and not model.task.sentences(typed):
        raise InputError(tr("Sentence B has no words. Type some, or clear it."))
    other = view.of_text(typed or readable_text(view, model, tr("The second model")), model)
    ours, theirs = ((each.text, each.task.name, each.model.info.target_language) for each in (view, other))
    # A word at a mask is counted in its model's own tokens, and a label is its model's own.
    return replace(other, target=view.target) if ours == theirs and view.task.writes else other


def _pick_second(first: Focus, other: View, same_model: bool, same_text: bool) -> Focus:
    """With two sentences, B follows A's head unless the visitor or the link has given it one."""
    if same_model and not same_text:
        follows = not any(map(url.text, _HEAD_B))
        if widgets.toggle(tr("Same head as A"), "same_head", follows, resets=_HEAD_B):
            return replace(first, view=other)
    kinds = list(other.model.info.attention)
    kind = first.kind if first.kind in kinds else kinds[0]
    return pick_head(_counterpart(other, kind, same_model and same_text), "2")


def _counterpart(other: View, kind: Kind, second_best: bool) -> Focus:
    """By default the most telling head or, where A opens on that one, the next most telling."""
    ranking = statistics(other.trace(), kind)[telling_statistic(kind)].clone()
    if second_best:
        ranking[divmod(int(ranking.argmax()), ranking.size(1))] = -1
    return read_focus(other, kind, ranking, "2")


def _title(letter: str, side: Focus, first: Focus, second: Focus) -> str:
    parts, model = [letter], side.view.model
    if first.view.model is not second.view.model:
        parts.append(model.name.rsplit("/", 1)[-1])
    if first.kind != second.kind:
        parts.append(kind_names(model.info)[side.kind])
    return " · ".join([*parts, side.title])
