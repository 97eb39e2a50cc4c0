"""Find the bug: the solution with one faulty line, and what became of it in training."""

from typing import NamedTuple

from transformer_viz.core.language import marked
from transformer_viz.views.build.source import Slip


class Bug(NamedTuple):
    slip: Slip
    cause: str
    sign: str  # what such a run looks like, which rules the cause in or out
    explanation: str


BUGS = {  # in the paper's order
    "unshifted": Bug(
        Slip("target[:, :-1], target[:, 1:]", "target[:, :-1], target[:, :-1]"),
        marked("The targets are not shifted"),
        marked("Then the loss would reach its floor early, and every answer would be <s> over and over."),
        marked(
            "The decoder is asked for the very token that it has just read, so it learns to copy its input "
            "and has no use for the source. Given <s> to start from, it copies that for ever. Figure 1 "
            "says “shifted right”: position i reads token i and predicts token i + 1."
        ),
    ),
    "no-residuals": Bug(
        Slip("x + sublayer_output", "sublayer_output"),
        marked("There are no residual connections"),
        marked("Then the loss would stay high, and all the rows of a map would look alike."),
        marked(
            "Each sub-layer replaces its input where it should add to it. Untrained attention is nearly an "
            "average, so after one layer every position holds nearly the same vector, and the words and "
            "their places are lost. The residual of §3.1 carries them past it."
        ),
    ),
    "no-mask": Bug(
        Slip("causal_mask(target.size(1))", "None"),
        marked("The decoder has no causal mask"),
        marked("Then the loss would be low and the answers wrong, with weight above the decoder's diagonal."),
        marked(
            "In training the decoder reads the whole target, and comes to rely on the part that lies ahead: "
            "its own maps have weight above the diagonal. The loss looks fine. But when it writes, that part "
            "does not exist yet. The mask of §3.2.3 makes training as hard as writing."
        ),
    ),
    "no-source": Bug(
        Slip("self.cross(y, memory, source_mask)", "self.cross(y, y, target_mask)"),
        marked("Cross-attention never reads the encoder"),
        marked("Then every word would get the same answer."),
        marked(
            "Cross-attention takes its keys and values from the decoder, so the source never reaches the "
            "output. Little is left to learn but how long words tend to be. In §3.2.3 "
            "only the queries come from the decoder."
        ),
    ),
    "padding": Bug(
        Slip("(source != PAD)[:, None, None, :]", "None"),
        marked("Padding is not masked"),
        marked("Then <pad> would draw weight, and a word's answer would change with the batch around it."),
        marked(
            "Almost every word in training is padded to the length of its batch, and the model comes to rely "
            "on those pads. A word that comes alone has none. Hide padded keys, in the encoder and in "
            "cross-attention, and the batch no longer matters."
        ),
    ),
    "no-positions": Bug(
        Slip("words + positions(ids.size(1), self.d_model)", "words"),
        marked("No positions are added"),
        marked("Then the answers would use the word's letters, but in no useful order."),
        marked(
            "Attention treats its keys as a set. The model learns which letters the word has, but nothing "
            "tells it their order. That is why §3.5 adds the sinusoids."
        ),
    ),
}
CASES = ("no-mask", "no-positions", "padding", "unshifted", "no-residuals", "no-source")  # as they are posed
