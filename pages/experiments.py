"""Ask why: what each of the paper's choices is worth, and three questions settled by experiment."""

from transformer_viz.ui import widgets
from transformer_viz.ui.experiments import questions
from transformer_viz.ui.experiments.twins import all_twins, one_twin, pick_twins
from transformer_viz.ui.frame import open_page

view = open_page("Experiments", "What each of the paper's choices is worth, settled by running it both ways.")

TABS = {
    "twins": "All twins",
    "norm": "LayerNorm or BatchNorm",
    "smoothing": "Label smoothing",
    "recurrence": "Attention or recurrence",
}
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
