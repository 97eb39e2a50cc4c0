"""The Circuits page's model work: bounded, done in turn, and remembered."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import pandas as pd
import streamlit as st

from transformer_viz.analysis.attribution import Method, attribute
from transformer_viz.analysis.decomposition import contributions
from transformer_viz.analysis.patching import patch
from transformer_viz.analysis.question import Question, likeliest
from transformer_viz.app import jobs
from transformer_viz.app.cache import cached
from transformer_viz.core.edits import Edit
from transformer_viz.core.errors import InputError
from transformer_viz.core.language import tr
from transformer_viz.core.trace import Trace
from transformer_viz.generate.model import Model
from transformer_viz.generate.search import Search
from transformer_viz.views.circuits import contrast as contrasts
from transformer_viz.views.circuits.contrast import Contrast, Two
from transformer_viz.views.circuits.deletion import deletion_test
from transformer_viz.views.circuits.examples import deletion_pairs
from transformer_viz.views.circuits.patch_charts import Head

MAX_PAIRS = 8
MAX_TOKENS = 48
_MAX_WORK = 4e12  # passes × tokens × parameters; one pair's heads in gpt2 take 2.5e11
_PATH_PASSES = 150  # integrated gradients: 50 points, each forwards and backwards


@dataclass(frozen=True)
class Outcome:
    text: str
    chances: list[float]  # of the two answers


def check_length(tokens: int) -> None:
    if tokens > MAX_TOKENS:
        raise InputError(
            tr(
                "This page takes texts of up to {limit} tokens, and one has {tokens:,}. Shorten it.",
                limit=MAX_TOKENS,
                tokens=tokens,
            )
        )


@cached(megabytes=1)
def holds(model: Model, contrast: Contrast) -> bool:
    with jobs.turn():
        return contrast.holds_for(model)


@cached(megabytes=1)
def suggested(model: Model, texts: Two, prefixes: Two | None) -> Contrast:
    with jobs.turn():
        return contrasts.suggested(model, texts, prefixes)


@cached(megabytes=1)
def candidates(model: Model, text: str, prefix: str) -> dict[str, float]:
    with jobs.turn():
        return likeliest(model, text, prefix)


@cached(megabytes=1)
def chances(model: Model, contrast: Contrast) -> list[list[float]]:
    """Of the two answers, in each sentence."""
    pair = contrast.pair(model)
    with jobs.turn():
        return [pair.clean.chances(), pair.corrupted.chances()]


@cached(megabytes=64)
def traces(model: Model, contrast: Contrast) -> tuple[Trace, Trace]:
    with jobs.turn():
        return contrast.pair(model).traces


@cached(megabytes=8)
def patched(model: Model, pairs: tuple[Contrast, ...], by: Literal["head", "position"]) -> pd.DataFrame:
    info, lengths = model.info, [len(each.pair(model).corrupted.example) for each in pairs]
    heads, layers = info.heads * sum(map(info.layers, info.attention)), sum(map(info.layers, info.stacks))
    _check_work(model, heads if by == "head" else layers * lengths[0], sum(lengths))
    with jobs.long_job(tr("Patching, a layer at a time…")) as progress:
        return patch(
            model,
            [each.texts for each in pairs],
            answers=[each.answers for each in pairs],
            prefix=[each.prefixes for each in pairs],
            by=by,
            on_progress=progress,
        )


@cached(megabytes=1)
def outcome(model: Model, contrast: Contrast, clean: bool, heads: tuple[Head, ...] = ()) -> Outcome:
    """What the model makes of one sentence, with these heads taken from the clean one."""
    pair = contrast.pair(model)
    with jobs.turn():
        return _outcome(pair.clean if clean else pair.corrupted, [pair.head_patch(*head) for head in heads])


@cached(megabytes=4)
def parts(model: Model, text: str, answers: Two, prefix: str) -> pd.DataFrame:
    with jobs.turn():
        return contributions(model, text, answers, prefix)


@cached(megabytes=4)
def attributed(model: Model, text: str, answers: Two, prefix: str, method: Method) -> pd.DataFrame:
    tokens = len(model.source_ids(text)) + len(model.target_ids(prefix))
    _check_work(
        model, {"occlusion": tokens, "gradient": 3, "integrated_gradients": _PATH_PASSES}[method], tokens
    )
    with st.spinner(tr("Running the model…")), jobs.turn():
        return attribute(model, text, answers, prefix, method)


@cached(megabytes=1)
def deletion(model: Model) -> pd.DataFrame:
    _check_work(model, _PATH_PASSES, sum(len(model.source_ids(text)) for text, _ in deletion_pairs(model)))
    with jobs.long_job(tr("Deleting tokens…")) as progress:
        return deletion_test(model, progress)


def _outcome(question: Question, edits: Sequence[Edit]) -> Outcome:
    lead = tuple(question.example.target[:-1])
    search = Search(beam=1, prefix=lead, new_tokens=len(lead) + 4)
    return Outcome(
        question.model.predict(question.text.rstrip(" "), search, edits).text, question.chances(edits)
    )


def _check_work(model: Model, passes: int, tokens: int) -> None:
    if passes * tokens * model.info.parameters > _MAX_WORK:
        raise InputError(
            tr(
                "With this model, that is too much work for the app. "
                "Use shorter or fewer sentences, or Python."
            )
        )
