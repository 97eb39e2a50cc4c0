"""Every head at a glance, and one of them open beside the rest."""

from dataclasses import replace

import streamlit as st

from transformer_viz.app import url, widgets
from transformer_viz.app.downloads import show_figure, show_table
from transformer_viz.app.frame import contained_errors, look_at
from transformer_viz.app.view import View
from transformer_viz.core.language import marked, tr
from transformer_viz.core.spec import Kind
from transformer_viz.core.trace import Trace
from transformer_viz.views.attention.page_focus import (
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
    usual_rows,
)
from transformer_viz.views.attention.page_grid import Grid, Pick, grid_of, send_ahead, show_grid
from transformer_viz.views.attention.page_switch_off import toggle
from transformer_viz.views.shared.cells import places
from transformer_viz.views.shared.head_statistics import STATISTICS, statistics_of
from transformer_viz.views.shared.maps import AttentionMap, head_name, kind_names
from transformer_viz.views.shared.tiles import overview

_IN_PLACE = "place"
_SWITCH_WIDTH = 104
_MOST_AHEAD = 600_000  # weights of all kinds together; past that, a kind is sent when it is asked for
_BEST_AT = {
    "agreement": marked("**{head}** aligns words best in this sentence."),
    "agreement_read": marked("**{head}** aligns the words that it reads best."),
    "previous": marked("**{head}** looks at the previous token most."),
    "next": marked("**{head}** looks at the next token most."),
}


@st.fragment  # nothing outside it changes, so a click redraws the heads alone
@contained_errors()
def show_overview(view: View) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        kind = pick_kind(view)
        order, lowest_first = _pick_order(kind)
        display = pick_display(view, kind)
        st.space("stretch")
        drawing, switch = pick_drawing(), st.container(width=_SWITCH_WIDTH)

    trace, name = view.trace(), order or telling_statistic(kind)
    values = statistics(trace, kind)[name]
    ranking = -values if lowest_first else values
    ranked = ranking.flatten().argsort(descending=True, stable=True).tolist()
    focus = read_focus(view, kind, ranking)
    with switch:
        _offer_switch(focus)
    best = divmod(ranked[0], values.size(1))
    _say_what_to_see(name, head_name(*best), float(values[best]), lowest_first)

    stack, shown = display.map(view, kind), display.map(view, kind, focus.layer, focus.head)
    grid = _grid(focus, stack, name, ranked if order else None, shown if drawing == "heatmap" else None)
    if drawing == "heatmap":
        show_grid(grid, kind, _open)
    else:
        everything, one = st.columns([6, 5], gap="medium")
        with everything:
            show_grid(grid, kind, _open)
        with one:
            st.markdown(f"**{focus.title}**")
            show_maps(shown, drawing, "attention-lines", shown.frame, options=display.options())
    if display.hide_special:
        st.caption(hidden_note(focus.name, shown))
    _offer_figures(shown, stack, display.options())
    _offer_statistics(trace, kind)
    if len(trace.kinds) > 1 and sum(maps.numel() for maps in trace.attention.values()) <= _MOST_AHEAD:
        send_ahead([_on_arrival(view, each, display, drawing) for each in kind_names(view.model.info)])


def _grid(
    focus: Focus, stack: AttentionMap, statistic: str, order: list[int] | None, large: AttentionMap | None
) -> Grid:
    hint = tr("Hover a query word. Click a head or a layer, or use the arrow keys.")
    values, measure = statistics(focus.view.trace(), focus.kind)[statistic], STATISTICS[statistic].title
    return grid_of(focus, stack, hint=hint, values=values, measure=measure, order=order, large=large)


def _on_arrival(view: View, kind: Kind, display: Display, drawing: str) -> Grid:
    """What a click on `kind` opens, which resets the head, the order and the rows."""
    display = replace(display, rows=usual_rows(kind))
    name = telling_statistic(kind, display.rows)
    values = statistics(view.trace(), kind)[name]
    focus = Focus(view, kind, *divmod(int(values.argmax()), values.size(1)))
    large = display.map(view, kind, focus.layer, focus.head) if drawing == "heatmap" else None
    return _grid(focus, display.map(view, kind), name, None, large)


def _pick_order(kind: Kind) -> tuple[str | None, bool]:
    orders = {_IN_PLACE: tr("Order: layer and head")} | {
        name: tr("Order: {statistic}", statistic=each.title.lower())
        for name, each in statistics_of(kind).items()
    }
    resets = ("layer", "head")  # so that the first in the new order opens
    order = widgets.select(
        tr("Order"),
        "order",
        orders,
        resets=(*resets, "rows", "lowest"),
        label_visibility="collapsed",
        width=220,
    )
    if order == _IN_PLACE:
        return None, False
    return order, widgets.toggle(tr("Lowest first"), "lowest", resets=resets)


def _say_what_to_see(name: str, head: str, value: float, lowest_first: bool) -> None:
    statistic = STATISTICS[name]
    if lowest_first:
        best = marked("**{head}** has the lowest “{statistic}”.")
    else:
        best = _BEST_AT.get(name, marked("**{head}** has the highest “{statistic}”."))
    idea = tr("Each tile is a head; each row shows where one token looks.")
    look_at(
        f"{idea} {tr(best, head=head, statistic=statistic.title.lower())}",
        f"**{statistic.title}** {value:.2f}\n\n{statistic.meaning}",
    )


def _open(pick: Pick) -> None:
    url.write(layer=pick.layer, head=MEAN if pick.head is None else pick.head)


def _offer_switch(focus: Focus) -> None:
    label, tip = (
        tr("Switch on") if focus.is_off else tr("Switch off"),
        tr("Does the model need the open head?"),
    )
    if st.button(label, help=tip, disabled=focus.head is None, width="stretch"):
        toggle(focus)
        st.rerun()


def _offer_figures(shown: AttentionMap, stack: AttentionMap, options: list[str]) -> None:
    """The canvases are for the screen. The same heads as figures are sent only when asked for."""
    drawer = st.expander(tr("Download the open head or all heads"), key="all-heads", on_change="rerun")
    if drawer.open:
        everything, one = drawer.columns([6, 5], gap="medium")
        with everything:
            show_figure(overview(stack), "all-heads", stack.frame, title=tr("All heads"), options=options)
        with one:
            show_maps(shown, "heatmap", "attention-head", shown.frame, options=options)


def _offer_statistics(trace: Trace, kind: Kind) -> None:
    drawer = st.expander(tr("Every head's statistics"), key="head-statistics", on_change="rerun")
    if not drawer.open:
        return
    values = statistics(trace, kind)
    table = places(trace.attention[kind].shape[:2], "layer", "head")
    columns = {"layer": st.column_config.Column(tr("Layer")), "head": st.column_config.Column(tr("Head"))}
    for name, statistic in statistics_of(kind).items():
        table[name] = values[name].flatten().numpy()
        columns[name] = st.column_config.NumberColumn(statistic.title, help=statistic.meaning, format="%.2f")
    with drawer:
        show_table(table, f"{kind}-head-statistics", column_config=columns)
