"""Ask why: what each of the paper's choices is worth, and three questions settled by experiment."""

from transformer_viz.app import widgets
from transformer_viz.app.frame import open_page
from transformer_viz.core.language import marked, tr, tr_labels
from transformer_viz.views.experiments.page_norm import layer_norm_or_batch_norm
from transformer_viz.views.experiments.page_recurrence import attention_or_recurrence
from transformer_viz.views.experiments.page_results import all_twins, chosen_twins
from transformer_viz.views.experiments.page_smoothing import label_smoothing

TABS = {
    "twins": marked("All twins"),
    "norm": marked("LayerNorm or BatchNorm"),
    "smoothing": marked("Label smoothing"),
    "recurrence": marked("Attention or recurrence"),
}


def show() -> None:
    lead = tr("What each of the paper's choices is worth, settled by running it both ways.")
    view = open_page(tr("Experiments"), lead)

    match widgets.tabs(tr_labels(TABS)):
        case "twins":
            all_twins()
        case "norm":
            layer_norm_or_batch_norm(view, chosen_twins())
        case "smoothing":
            label_smoothing(view, chosen_twins())
        case "recurrence":
            attention_or_recurrence(chosen_twins())
