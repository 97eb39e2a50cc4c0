"""Look inside: find the head that matters, see how it computes, and switch it off."""

from transformer_viz.app import widgets
from transformer_viz.app.frame import open_page
from transformer_viz.core.language import marked, tr, tr_labels
from transformer_viz.views.attention.page_bertviz import show_bertviz
from transformer_viz.views.attention.page_compare import show_comparison
from transformer_viz.views.attention.page_inside import show_inside
from transformer_viz.views.attention.page_links import show_links
from transformer_viz.views.attention.page_overview import show_overview
from transformer_viz.views.attention.page_switch_off import show_switch_off

TABS = {
    "overview": marked("All heads"),
    "links": marked("Word to word"),
    "compare": marked("Compare"),
    "inside": marked("Inside a head"),
    "off": marked("Switch heads off"),
    "bertviz": marked("BertViz"),
}


def show() -> None:
    view = open_page(
        tr("Attention"), tr("Each word looks at the others, through many heads at once. See where.")
    )

    match widgets.tabs(tr_labels(TABS)):
        case "overview":
            show_overview(view)
        case "links":
            show_links(view)
        case "compare":
            show_comparison(view)
        case "inside":
            show_inside(view)
        case "off":
            show_switch_off(view)
        case "bertviz":
            show_bertviz(view)
