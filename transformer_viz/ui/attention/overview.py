"""Every head at a glance, and one of them open beside the rest."""

import time

import streamlit as st

from transformer_viz.analysis.head_statistics import STATISTICS, statistics_of
from transformer_viz.analysis.maps import AttentionMap
from transformer_viz.charts.overview import overview
from transformer_viz.probe import Kind
from transformer_viz.ui import url, widgets
from transformer_viz.ui.attention.focus import (
    MEAN,
    Display,
    Focus,
    hidden_note,
    pick_display,
    pick_drawing,
    pick_kind,
    read_focus,
    show_maps,
    statistics,
    telling_statistic,
)
from transformer_viz.ui.attention.grid import head_grid
from transformer_viz.ui.attention.switch_off import toggle
from transformer_viz.ui.downloads import show_figure
from transformer_viz.ui.frame import contained_errors, look_at
from transformer_viz.ui.view import View

_IN_PLACE = "place"
_MANY_LABELS = 30
_PAINT_SECONDS = 0.15
_HINT = "Hover a query word. Click a head or a layer, or use the arrow keys."
_BEST_AT = {
    "agreement": "aligns words best in this sentence",
    "agreement_read": "aligns words best in this sentence, counting the token that each row reads",
    "previous": "looks at the previous token most",
    "next": "looks at the next token most",
}


@st.fragment  # nothing outside it changes, so a click redraws the heads alone
@contained_errors()
def show_overview(view: View) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        kind = pick_kind()
        order, lowest_first = _pick_order(kind)
        display = pick_display(kind)

    name = order or telling_statistic(kind)
    values = statistics(view.trace(), kind)[name]
    ranking = -values if lowest_first else values
    ranked = ranking.flatten().argsort(descending=True, stable=True).tolist()
    focus = read_focus(view, kind, ranking)
    layer, head = divmod(ranked[0], values.size(1))
    best = f"has the {'lowest' if lowest_first else 'highest'} “{STATISTICS[name].title.lower()}”"
    best = best if lowest_first else _BEST_AT.get(name, best)
    look_at(
        f"**Layer {layer}, head {head}** {best}: {values[layer, head]:.2f}. :gray[{STATISTICS[name].meaning}]"
    )

    everything, one = st.columns([6, 5], gap="medium")
    stack = display.map(view, kind)
    with everything:
        head_grid(
            focus, stack, _open, hint=_HINT, values=values if order else None, order=ranked if order else None
        )
    with one:
        _let_new_tiles_paint(stack, (view.model.name, view.text, kind, display, order))
        _show_head(focus, display)
    _offer_figure(stack, kind)


def _pick_order(kind: Kind) -> tuple[str | None, bool]:
    orders = {_IN_PLACE: "Order: layer and head"}
    orders |= {name: f"Order: {each.title.lower()}" for name, each in statistics_of(kind).items()}
    resets = ("layer", "head")  # so that the first in the new order opens
    order = widgets.select(
        "Order", "order", orders, resets=(*resets, "rows", "lowest"), label_visibility="collapsed", width=250
    )
    if order == _IN_PLACE:
        return None, False
    return order, widgets.toggle("Lowest first", "lowest", resets=resets)


def _open(layer: int, head: int | None) -> None:
    url.write(layer=layer, head=MEAN if head is None else head)


def _let_new_tiles_paint(stack: AttentionMap, content: object) -> None:
    """The browser paints what arrives together at once, and plotly takes long to lay out many labels."""
    is_new, st.session_state["tiles"] = st.session_state.get("tiles") != content, content
    if is_new and max(stack.weights.shape[2:]) > _MANY_LABELS:
        time.sleep(_PAINT_SECONDS)


def _show_head(focus: Focus, display: Display) -> None:
    shown = display.map(focus.view, focus.kind, focus.layer, focus.head)
    with st.container(horizontal=True, vertical_alignment="center"):
        st.markdown(f"**{focus.name}**" + " :orange-badge[off]" * focus.is_off, width="stretch")
        drawing = pick_drawing()
        label = "Switch on" if focus.is_off else "Switch off"
        if focus.head is not None and st.button(label, help="Does the model need this head?"):
            toggle(focus, focus.layer, focus.head)
            st.rerun()
    show_maps(shown, drawing, "attention-head", shown.frame, numbers=True)
    if display.hide_special:
        st.caption(hidden_note(shown))


def _offer_figure(stack: AttentionMap, kind: Kind) -> None:
    """The canvas is for the screen. The same heads as a figure are sent only when asked for."""
    drawer = st.expander("Download all heads as one figure", key="all-heads", on_change="rerun")
    if drawer.open:
        with drawer:
            show_figure(overview(stack), f"{kind}-attention", stack.frame)
