"""Train it: runs side by side, and a small one of the visitor's own."""

from transformer_viz.ui import widgets
from transformer_viz.ui.frame import open_page
from transformer_viz.ui.training import live, logs

view = open_page("Training", "Watch models learn, from their logs or live.", sentence=False)

TABS = {
    "curves": "Curves",
    "saturation": "Saturation by layer",
    "replay": "Attention forming",
    "live": "Train your own",
}
match widgets.tabs(TABS):
    case "curves":
        logs.side_by_side(view.model, logs.curves_tab)
    case "saturation":
        logs.side_by_side(view.model, logs.saturation_tab)
    case "replay":
        logs.side_by_side(view.model, logs.replay_tab)
    case "live":
        live.train_your_own()
