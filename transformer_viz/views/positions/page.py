"""Ask why: how a model that sees all words at once learns their order."""

from transformer_viz.app import widgets
from transformer_viz.app.frame import open_page
from transformer_viz.views.positions import page_encoding as encoding
from transformer_viz.views.positions import page_sentence as sentence

TABS = {
    "encoding": "The encoding",
    "offsets": "Absolute or relative?",
    "sentence": "In this sentence",
    "norms": "Why √d_model?",
    "shuffle": "Shuffle the words",
    "learned": "Learned or sinusoidal?",
}


def show() -> None:
    view = open_page("Positions", "Attention sees a bag of words. How does the model know their order?")

    match widgets.tabs(TABS):
        case "encoding":
            encoding.show_encoding(view.model)
        case "offsets":
            encoding.show_offsets(view.model)
        case "sentence":
            sentence.show_sentence(view)
        case "norms":
            sentence.show_norms(view)
        case "shuffle":
            sentence.show_shuffle(view)
        case "learned":
            encoding.show_learned()
