"""Train it: runs side by side, and a small one of the visitor's own."""

from transformer_viz.app import widgets
from transformer_viz.app.frame import open_page
from transformer_viz.core.language import marked, tr, tr_labels
from transformer_viz.views.training import page_live as live
from transformer_viz.views.training import page_logs as logs
from transformer_viz.views.training.page_replay import replay_tab

TABS = {
    "curves": marked("Curves"),
    "saturation": marked("Saturation by layer"),
    "replay": marked("Attention forming"),
    "live": marked("Train your own"),
}


def show() -> None:
    view = open_page(tr("Training"), tr("Watch models learn, from their logs or live."), sentence=False)

    match widgets.tabs(tr_labels(TABS)):
        case "curves":
            logs.side_by_side(view.model, logs.curves_tab)
        case "saturation":
            logs.side_by_side(view.model, logs.saturation_tab)
        case "replay":
            logs.side_by_side(view.model, replay_tab)
        case "live":
            live.train_your_own()
