"""Every head at a glance, and one of them open beside the rest."""

from functools import partial

import streamlit as st

from transformer_viz.app import url, widgets
from transformer_viz.app.downloads import show_figure
from transformer_viz.app.frame import contained_errors, look_at
from transformer_viz.app.view import View
from transformer_viz.core.spec import Kind
from transformer_viz.views.attention.page_focus import (
    MEAN,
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
from transformer_viz.views.attention.page_grid import Pick, head_grid
from transformer_viz.views.attention.page_switch_off import toggle
from transformer_viz.views.shared.head_statistics import STATISTICS, statistics_of
from transformer_viz.views.shared.map_charts import heatmap
from transformer_viz.views.shared.maps import AttentionMap
from transformer_viz.views.shared.tiles import overview

_IN_PLACE = "place"
_SWITCH_WIDTH = 104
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
        st.space("stretch")
        drawing, switch = pick_drawing(), st.container(width=_SWITCH_WIDTH)

    name = order or telling_statistic(kind)
    values = statistics(view.trace(), kind)[name]
    ranking = -values if lowest_first else values
    ranked = ranking.flatten().argsort(descending=True, stable=True).tolist()
    focus = read_focus(view, kind, ranking)
    with switch:
        _offer_switch(focus)
    layer, head = divmod(ranked[0], values.size(1))
    best = f"has the {'lowest' if lowest_first else 'highest'} “{STATISTICS[name].title.lower()}”"
    best = best if lowest_first else _BEST_AT.get(name, best)
    look_at(
        f"**Layer {layer}, head {head}** {best}: {values[layer, head]:.2f}. :gray[{STATISTICS[name].meaning}]"
    )

    stack, shown = display.map(view, kind), display.map(view, kind, focus.layer, focus.head)
    tiles = partial(head_grid, focus, view.trace(), stack, _open, hint=_HINT)
    if order:
        tiles = partial(tiles, values=values, order=ranked)
    if drawing == "heatmap":
        tiles(large=shown)
    else:
        everything, one = st.columns([6, 5], gap="medium")
        with everything:
            tiles()
        with one:
            st.markdown(f"**{focus.title}**")
            show_maps(shown, drawing, "attention-lines", shown.frame)
    if display.hide_special:
        st.caption(f"{focus.name}: {hidden_note(shown)}")
    _offer_figures(shown, stack, kind)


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


def _open(pick: Pick) -> None:
    url.write(layer=pick.layer, head=MEAN if pick.head is None else pick.head)


def _offer_switch(focus: Focus) -> None:
    label, tip = "Switch on" if focus.is_off else "Switch off", "Does the model need the open head?"
    if st.button(label, help=tip, disabled=focus.head is None, width="stretch"):
        toggle(focus)
        st.rerun()


def _offer_figures(shown: AttentionMap, stack: AttentionMap, kind: Kind) -> None:
    """The canvases are for the screen. The same heads as figures are sent only when asked for."""
    drawer = st.expander("Download the open head or all heads", key="all-heads", on_change="rerun")
    if drawer.open:
        everything, one = drawer.columns([6, 5], gap="medium")
        with everything:
            show_figure(overview(stack), f"{kind}-attention", stack.frame)
        with one:
            show_figure(heatmap(shown, numbers=True), "attention-head", shown.frame)
