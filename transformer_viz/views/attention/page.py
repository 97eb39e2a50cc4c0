"""Look inside: find the head that matters, see how it computes, and switch it off."""

from transformer_viz.app import widgets
from transformer_viz.app.frame import open_page
from transformer_viz.views.attention.page_bertviz import show_bertviz
from transformer_viz.views.attention.page_compare import show_comparison
from transformer_viz.views.attention.page_inside import show_inside
from transformer_viz.views.attention.page_overview import show_overview
from transformer_viz.views.attention.page_switch_off import show_switch_off

TABS = {
    "overview": "All heads",
    "compare": "Compare",
    "inside": "Inside a head",
    "off": "Switch heads off",
    "bertviz": "BertViz",
}


def show() -> None:
    view = open_page("Attention", "Find the head that matters, see how it computes, and switch it off.")

    match widgets.tabs(TABS):
        case "overview":
            show_overview(view)
        case "compare":
            show_comparison(view)
        case "inside":
            show_inside(view)
        case "off":
            show_switch_off(view)
        case "bertviz":
            show_bertviz(view)
