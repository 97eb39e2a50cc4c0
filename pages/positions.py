"""Ask why: how a model that sees all words at once learns their order."""

from transformer_viz.ui import widgets
from transformer_viz.ui.frame import open_page
from transformer_viz.ui.positions import encoding, sentence

TABS = {
    "encoding": "The encoding",
    "offsets": "Absolute or relative?",
    "sentence": "In this sentence",
    "norms": "Why √d_model?",
    "shuffle": "Shuffle the words",
    "learned": "Learned or sinusoidal?",
}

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
