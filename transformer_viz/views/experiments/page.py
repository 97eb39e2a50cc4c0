"""Ask why: what each of the paper's choices is worth, and three questions settled by experiment."""

from transformer_viz.app import widgets
from transformer_viz.app.frame import open_page
from transformer_viz.views.experiments import page_questions as questions
from transformer_viz.views.experiments.page_results import all_twins, one_twin, pick_twins

TABS = {
    "twins": "All twins",
    "norm": "LayerNorm or BatchNorm",
    "smoothing": "Label smoothing",
    "recurrence": "Attention or recurrence",
}


def show() -> None:
    view = open_page(
        "Experiments", "What each of the paper's choices is worth, settled by running it both ways."
    )

    match widgets.tabs(TABS):
        case "twins":
            twins = pick_twins()
            measure = all_twins(twins)
            one_twin(twins, measure)
        case "norm":
            questions.layer_norm_or_batch_norm(view)
        case "smoothing":
            questions.label_smoothing(view)
        case "recurrence":
            questions.attention_or_recurrence()
