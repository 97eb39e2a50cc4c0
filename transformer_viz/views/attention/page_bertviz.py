"""The same attention in BertViz's two views."""

import streamlit as st

from transformer_viz.app import widgets
from transformer_viz.app.frame import look_at
from transformer_viz.app.markdown import literal
from transformer_viz.app.view import View
from transformer_viz.core.errors import InputError
from transformer_viz.core.language import marked, tr, tr_labels
from transformer_viz.views.attention import bertviz
from transformer_viz.views.attention.page_focus import pick_kind, read_focus, read_rows

_VIEWS: dict[bertviz.View, str] = {"head": marked("Head view"), "model": marked("Model view")}
_HINTS = {
    "head": marked(
        "Each colour is a head, not a weight. Hover a token, or double-click a colour for one head."
    ),
    "model": marked("Each colour is a layer. Click a cell to see its tokens."),
}
_ROWS = {
    "read": marked("Queries, on the left, are the tokens read."),
    "predicted": marked("Queries, on the left, are the tokens predicted."),
}


def show_bertviz(view: View) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        kind = pick_kind(view)
        which = widgets.segmented(
            tr("BertViz view"), "bertviz", tr_labels(_VIEWS), label_visibility="collapsed"
        )
    rows = read_rows(kind) if kind == "cross" else "read"
    trace, layer, dark = view.trace(), read_focus(view, kind).layer, st.context.theme.type == "dark"
    try:
        with st.spinner(tr("Drawing…")):
            page = bertviz.bertviz_page(trace, kind, which, layer=layer, rows=rows, dark=dark)
    except InputError as too_long:
        st.info(literal(too_long), icon=":material/straighten:")
        return
    look_at(tr(_HINTS[which]), None if kind == "encoder" else tr(_ROWS[rows]))
    st.iframe(page)
    st.caption(tr("Drawn by BertViz (Jesse Vig, 2019)."))
