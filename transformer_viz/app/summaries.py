"""A model's one-line summary, in the reader's language where it is one of ours."""

from transformer_viz.core.language import marked, tr
from transformer_viz.core.spec import ModelSpec

# These come as data, with the shipped checkpoints. Naming them here puts them into the catalogues.
SHIPPED = (
    marked("Good at short everyday sentences and photo captions; poor at news, names and technical text."),
    marked("The twins' baseline, briefly trained on photo captions alone; poor at anything else."),
    marked(
        "The baseline trained without positions, on photo captions. It cannot see the source's word order."
    ),
    marked("The baseline trained without √d_k, on photo captions. It translates badly, which is the point."),
    marked("Fair at short everyday sentences; poor at anything long, formal or technical."),
)


def summary_of(info: ModelSpec) -> str:
    return tr(info.summary)
