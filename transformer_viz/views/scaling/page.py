"""Ask why: the √d_k in softmax(QKᵀ / √d_k) V."""

from transformer_viz.app import widgets
from transformer_viz.app.frame import open_page
from transformer_viz.core.language import marked, tr, tr_labels
from transformer_viz.views.scaling.page_idea import show_idea
from transformer_viz.views.scaling.page_switch import show_switch
from transformer_viz.views.scaling.page_trained import show_related_twins, show_trained_pair

TABS = {
    "sweep": marked("The reason"),
    "switch": marked("Flip the switch"),
    "trained": marked("Trained each way"),
    "related": marked("Follow-up questions"),
}


def show() -> None:
    view = open_page(tr("Scaling"), tr("Why are the scores divided by √d_k before the softmax?"))

    match widgets.tabs(tr_labels(TABS)):
        case "sweep":
            show_idea()
        case "switch":
            show_switch(view)
        case "trained":
            show_trained_pair(view)
        case "related":
            show_related_twins()
