"""Ask why: the √d_k in softmax(QKᵀ / √d_k) V."""

from transformer_viz.app import widgets
from transformer_viz.app.frame import open_page
from transformer_viz.views.scaling import page_tabs as scaling

TABS = {
    "trained": "Trained each way",
    "related": "Related twins",
    "switch": "Flip the switch",
    "sweep": "Sweep d_k",
}


def show() -> None:
    view = open_page("Scaling", "Why are the scores divided by √d_k before the softmax?")

    match widgets.tabs(TABS):
        case "trained":
            scaling.show_trained_pair(view)
        case "related":
            scaling.show_related_twins()
        case "switch":
            scaling.show_switch(view)
        case "sweep":
            scaling.show_sweep()
