"""The figures of the Translate page."""

from collections.abc import Mapping, Sequence

from plotly.graph_objects import Figure

from transformer_viz.core.edits import Edit
from transformer_viz.core.errors import InputError
from transformer_viz.core.language import tr
from transformer_viz.core.trace import Trace
from transformer_viz.generate.beam_search import BEAM, Branch
from transformer_viz.generate.model import Model
from transformer_viz.generate.search import Search
from transformer_viz.views.shared.alignment import aligned_words
from transformer_viz.views.shared.choices import listed, one_of
from transformer_viz.views.translate import predictions
from transformer_viz.views.translate.bars import distribution_bars, probability_bars
from transformer_viz.views.translate.beam_tree import beam_tree
from transformer_viz.views.translate.charts import beam_figure, candidate_grid, lens_grid
from transformer_viz.views.translate.ribbons import ribbons


def alignment(trace: Trace) -> Figure:
    """Which word came from which, by the cross heads that agree best."""
    if "cross" not in trace.kinds:
        raise InputError(tr("Only a translator aligns words: this model has no cross-attention."))
    return ribbons(aligned_words(trace)[0])


def confidence(traces: Trace | Mapping[str, Trace]) -> Figure:
    """The probability of each target token, for one trace or several by title."""
    if isinstance(traces, Trace):
        traces = {tr("Translation") if "cross" in traces.kinds else "": traces}
    titled = listed(traces.items(), "traces")
    tables = {title: predictions.token_probabilities(_predicting(trace)) for title, trace in titled}
    return probability_bars(tables, titled[0][1])


def candidates(model: Model, trace: Trace) -> Figure:
    """The likeliest tokens at each step, or at each mask."""
    return candidate_grid(predictions.candidates(_predicting(trace), model), trace)


def distribution(
    model: Model,
    trace: Trace,
    position: int | None = None,
    *,
    temperature: float = 0.0,
    top_k: int = 0,
    top_p: float = 1.0,
) -> Figure:
    """The likeliest tokens at one position: by default a decoder's last, or an encoder's first mask.

    At a temperature above 0, their chances of being drawn stand beside their probabilities.
    """
    positions = range(len(trace.read_tokens))
    if position is None:
        position = positions[-1] if "decoder" in trace.streams else _predicting(trace).target_rows[0]
    search = Search(temperature=temperature, top_k=top_k, top_p=top_p)
    return distribution_bars(
        predictions.distribution(trace, model, one_of(positions, position, "position"), search)
    )


def logit_lens(model: Model, trace: Trace) -> Figure:
    """What the model would predict if it stopped after each layer."""
    return lens_grid(predictions.logit_lens(_predicting(trace), model), trace)


def beam_search(model: Model, text: str, beam: int = BEAM, edits: Sequence[Edit] = ()) -> Figure:
    """The search as a tree, with the branches that it pruned."""
    if not model.task.writes:
        raise InputError(tr("An encoder fills all its masks in one pass, so it has no search."))
    steps: list[list[Branch]] = []
    output = model.predict(text, Search(beam), edits, steps.append)
    if not steps:
        raise InputError(tr("There is no sentence to translate."))
    return beam_figure(beam_tree(steps, output.ids, model.vocabulary))


def _predicting(trace: Trace) -> Trace:
    if not trace.target_ids:
        raise InputError(
            tr("This trace predicts no token. An encoder needs a mask, and a decoder two tokens.")
        )
    return trace
