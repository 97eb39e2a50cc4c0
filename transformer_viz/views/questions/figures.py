"""The Questions page's figures."""

from plotly.graph_objects import Figure

from transformer_viz.views.questions.answers import ANSWERS
from transformer_viz.views.shared.choices import one_of


def idea(question: str) -> Figure:
    """The picture for "norm", "scale", "rnn", "embedding", "heads", "mask", "positions", "warmup",
    "smoothing", "distance", "data", "cache" or "results"."""
    return ANSWERS[one_of(ANSWERS, question, "question")].picture()
