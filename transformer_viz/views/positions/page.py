"""Ask why: how a model that sees all words at once learns their order."""

from transformer_viz.app import widgets
from transformer_viz.app.frame import open_page
from transformer_viz.core.language import marked, tr, tr_labels
from transformer_viz.views.positions import page_encoding as encoding
from transformer_viz.views.positions import page_sentence as sentence

TABS = {
    "encoding": marked("The encoding"),
    "norms": marked("Why multiply by √d_model?"),
    "sentence": marked("In this sentence"),
    "shuffle": marked("Shuffle the words"),
    "offsets": marked("Absolute or relative?"),
    "learned": marked("Learned or sinusoidal?"),
}


def show() -> None:
    view = open_page(
        tr("Positions"), tr("Attention sees a bag of words. How does the model know their order?")
    )

    match widgets.tabs(tr_labels(TABS)):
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
