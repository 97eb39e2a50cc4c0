"""The figures of the Translate page."""

from collections.abc import Mapping, Sequence

from plotly.graph_objects import Figure

from transformer_viz.core.edits import Edit
from transformer_viz.core.errors import InputError
from transformer_viz.core.trace import Trace
from transformer_viz.data.languages import language_name
from transformer_viz.generate.beam_search import BEAM, Branch
from transformer_viz.generate.translator import Translator
from transformer_viz.views.shared.alignment import align
from transformer_viz.views.shared.choices import listed
from transformer_viz.views.translate import predictions
from transformer_viz.views.translate.beam_tree import beam_tree
from transformer_viz.views.translate.charts import beam_figure, probability_bars, token_grid
from transformer_viz.views.translate.ribbons import ribbons


def alignment(trace: Trace) -> Figure:
    """Which word came from which, by the cross heads that agree best."""
    return ribbons(align(trace).words(trace))


def confidence(traces: Trace | Mapping[str, Trace]) -> Figure:
    """The probability of each target token, for one trace or several by title."""
    titled = {"Translation": traces} if isinstance(traces, Trace) else traces
    tables = {
        title: predictions.token_probabilities(trace) for title, trace in listed(titled.items(), "traces")
    }
    return probability_bars(tables, _language(next(iter(titled.values()))))


def candidates(model: Translator, trace: Trace) -> Figure:
    """The likeliest tokens at each step."""
    table = predictions.candidates(trace, model)
    return token_grid(table, "place", "Candidates, likeliest first", trace.target_tokens, _language(trace))


def logit_lens(model: Translator, trace: Trace) -> Figure:
    """What the model would predict if the decoder stopped after each layer."""
    table = predictions.logit_lens(trace, model)
    return token_grid(table, "layer", "After decoder layer", trace.target_tokens, _language(trace))


def beam_search(model: Translator, text: str, beam: int = BEAM, edits: Sequence[Edit] = ()) -> Figure:
    """The search as a tree, with the branches that it pruned."""
    steps: list[list[Branch]] = []
    translation = model.translate(text, beam, edits, on_step=steps.append)
    if not steps:
        raise InputError("There is no sentence to translate.")
    return beam_figure(beam_tree(steps, translation.ids, model.vocabulary))


def _language(trace: Trace) -> str:
    return language_name(trace.target_language, "Target")
