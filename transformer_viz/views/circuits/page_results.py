"""The Circuits page's model work: bounded, done in turn, and remembered."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

import pandas as pd
import streamlit as st
from torch import Tensor

from transformer_viz.analysis import attribution, cutting, decomposition, flow, lens, neurons
from transformer_viz.analysis.attribution import Method
from transformer_viz.analysis.pairs import Pair
from transformer_viz.analysis.patching import By, patch_questions
from transformer_viz.analysis.question import Outcome, Question, next_chances
from transformer_viz.app import jobs
from transformer_viz.app.cache import cached
from transformer_viz.core.edits import CutEdge, Edit
from transformer_viz.core.errors import InputError
from transformer_viz.core.language import tr
from transformer_viz.core.spec import Stack
from transformer_viz.core.trace import Trace
from transformer_viz.generate.model import Model, Target
from transformer_viz.generate.search import Search
from transformer_viz.views.circuits.asked import Asked
from transformer_viz.views.circuits.deletion import deletion_test
from transformer_viz.views.circuits.examples import deletion_pairs
from transformer_viz.views.circuits.parts import Edge, Part, strongest

Both = tuple[Asked, Asked]  # of sentences A and B

_MAX_WORK = 4e12  # passes × tokens × parameters; one pair's heads in gpt2 take 2.5e11
_PATH_PASSES = 150  # integrated gradients: some 50 points, each forwards and backwards
_HEADS_OF_AN_EDGE = 3


@cached(megabytes=16)
def chances_after(model: Model, text: str, lead: tuple[int, ...], edits: tuple[Edit, ...]) -> Tensor:
    with jobs.turn():
        return next_chances(model, text, lead, edits)


def chances(model: Model, asked: Asked) -> list[float]:
    return chances_after(model, asked.text, asked.lead, asked.edits)[list(asked.answers)].tolist()


@cached(megabytes=96)
def trace(model: Model, asked: Asked) -> Trace:
    with _working(model, asked, 1) as question:
        return question.trace()


@cached(megabytes=48)
def route(model: Model, asked: Asked) -> pd.DataFrame:
    traced = trace(model, asked)
    with _working(model, asked, 4) as question:
        return flow.route(model, traced, question.position)


@cached(megabytes=1)
def strongest_parts(model: Model, asked: Asked, count: int) -> dict[Part, float]:
    return strongest(route(model, asked), count)


@cached(megabytes=1)
def route_test(model: Model, asked: Asked) -> cutting.RouteTest:
    table = route(model, asked)
    with _working(model, asked, 7) as question:
        return cutting.try_route(question, table)


@cached(megabytes=1)
def decisive_edges(model: Model, asked: Asked) -> dict[CutEdge, Outcome]:
    with _working(model, asked, 20) as question:
        return cutting.decisive_edges(question)


@cached(megabytes=1)
def heads_of(
    model: Model, asked: Asked, edge: Edge, also: tuple[int, ...]
) -> dict[int, tuple[float, Outcome]]:
    """The heads that carry most along `edge`, and those in `also`: each one's weight, and what a cut does."""
    traced = trace(model, asked)
    with _working(model, asked, 6) as question:
        shares = flow.head_shares(model, traced, edge.kind, edge.layer, [edge.query])[1][
            :, edge.query, edge.key
        ]
        weights = traced.attention[edge.kind][edge.layer, :, edge.query]
        heads = dict.fromkeys([*also, *shares.argsort(descending=True)[:_HEADS_OF_AN_EDGE].tolist()])
        scores = traced.stack(edge.kind, "scores")[edge.layer, :, edge.query]
        seen = (scores.isfinite() & traced.visible(edge.kind)[edge.query]).sum(-1)
        cuttable = [head for head in heads if weights[head, edge.key] > 0 and seen[head] > 1]
        outcomes = question.outcomes([edge.cut(head)] for head in cuttable)
        return {
            head: (weights[head, edge.key].item(), each)
            for head, each in zip(cuttable, outcomes, strict=True)
        }


@cached(megabytes=2)
def pushing_neurons(
    model: Model, asked: Asked, stack: Stack, layer: int, position: int
) -> list[neurons.Neuron]:
    with _working(model, asked, 60) as question:
        return neurons.pushing_neurons(question, stack, layer, position)


@cached(megabytes=16)
def parts(model: Model, asked: Asked, by: decomposition.Detail) -> pd.DataFrame:
    with _working(model, asked, 3) as question:
        return decomposition.decompose(question, by)


@cached(megabytes=1)
def followed(model: Model, asked: Asked) -> pd.DataFrame:
    with _working(model, asked, 3) as question:
        return lens.follow(question)


@cached(megabytes=4)
def attributed(model: Model, asked: Asked, method: Method) -> pd.DataFrame:
    with _working(model, asked, _passes(asked.of(model), method)) as question:
        return attribution.attribute_answer(question, method)


@cached(megabytes=8)
def attributed_output(
    model: Model, text: str, target: Target, edits: tuple[Edit, ...], method: Method
) -> pd.DataFrame:
    example = model.task.join(text, target)
    question = Question(model, text, example, tuple(example.target), None, edits)
    _check_work(model, _passes(question, method), len(example))
    with jobs.long_job(tr("Running the model…")):
        return attribution.attribute_each_token(question, method)


@cached(megabytes=1)
def deletion(model: Model) -> pd.DataFrame:
    _check_work(model, _PATH_PASSES, sum(len(model.source_ids(text)) for text, _ in deletion_pairs(model)))
    with jobs.long_job(tr("Deleting tokens…")) as progress:
        return deletion_test(model, progress)


@cached(megabytes=8)
def patched(model: Model, pairs: tuple[Both, ...], by: By) -> pd.DataFrame:
    info, questions = model.info, [(a.of(model), b.of(model)) for a, b in pairs]
    lengths, layers = [len(b.example) for _, b in questions], sum(map(info.layers, info.stacks))
    passes = {"position": layers * lengths[0], "block": 3 * layers}
    _check_work(model, passes.get(by, info.heads * sum(map(info.layers, info.attention))), sum(lengths))
    with jobs.long_job(tr("Patching, a layer at a time…")) as progress:
        return patch_questions(questions, by, progress)


def pair(model: Model, both: Both) -> Pair:
    return Pair.of(both[0].of(model), both[1].of(model), (trace(model, both[0]), trace(model, both[1])))


@cached(megabytes=1)
def patched_outcome(
    model: Model, both: Both, search: Search, heads: tuple[tuple[str, int], ...]
) -> tuple[str, list[float]]:
    """B's output from its start on, and the answers' chances, with each (site, head) taken from A."""
    lined_up, asked = pair(model, both), both[1]
    patches = [lined_up.patch(site, head) for site, head in heads]
    search = replace(search, prefix=asked.lead, new_tokens=len(asked.lead) + 4)
    with jobs.turn():
        output = model.predict(asked.text, search, [*asked.edits, *patches])
        return model.task.shown(asked.text, output), lined_up.corrupted.chances(patches)


@contextmanager
def _working(model: Model, asked: Asked, passes: int) -> Iterator[Question]:
    question = asked.of(model)
    _check_work(model, passes, len(question.example))
    with st.spinner(tr("Running the model…")), jobs.turn():
        yield question


def _passes(question: Question, method: Method) -> int:
    if method == "occlusion":
        return sum(map(len, question.example.ids.values()))
    return len(question.answer) * (3 if method == "gradient" else _PATH_PASSES)


def _check_work(model: Model, passes: int, tokens: int) -> None:
    if passes * tokens * model.info.parameters > _MAX_WORK:
        raise InputError(
            tr(
                "With this model, that is too much work for the app. "
                "Use shorter or fewer sentences, or Python."
            )
        )
