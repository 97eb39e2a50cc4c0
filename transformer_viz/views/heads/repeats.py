"""Random tokens, read twice. Only a head that goes by repetition can make anything of them."""

import random
import re

import torch
from torch import Tensor

from transformer_viz.core.language import marked
from transformer_viz.core.spec import Kind, Stack
from transformer_viz.core.trace import Trace
from transformer_viz.generate.model import Model
from transformer_viz.views.shared.head_statistics import SELF_KINDS, Statistic

REPEAT_STATISTICS = {
    "induction": Statistic(
        marked("Induction"),
        marked(
            "When random tokens are read twice, the weight on what followed the same token the first time."
        ),
        SELF_KINDS,
    ),
    "duplicate": Statistic(
        marked("Duplicate token"),
        marked("When random tokens are read twice, the weight on the same token's first copy."),
        SELF_KINDS,
    ),
}
RUNS, RUN_LENGTH = 4, 20
_DRAWN = 2000  # ids to choose from; spelling a whole vocabulary would take longer than the pass


def repeat_scores(model: Model) -> dict[Kind, dict[str, Tensor]]:
    """Each of `REPEAT_STATISTICS` as `[layer, head]`. Nothing for a model too small to read a run twice."""
    runs = [_scores(*found) for seed in range(RUNS) if (found := repeated_trace(model, RUN_LENGTH, seed))]
    return {
        stack: {name: torch.stack([run[stack][name] for run in runs]).mean(0) for name in REPEAT_STATISTICS}
        for stack in (model.info.stacks if runs else ())
    }


def repeated_trace(
    model: Model, length: int, seed: int = 0, legible: bool = False
) -> tuple[Trace, list[int]] | None:
    """A pass in which every stack reads one run of at most `length` different tokens twice, and that run.

    A `legible` one prefers whole words in letters that every font has.
    """
    opening, closing = _marks(model)
    room = (model.info.max_positions - len(opening) - len(closing) - 2) // 2
    drawn = _random_words(model, seed, legible)[: min(length, room) + 1]
    if len(drawn) < 3:
        return None
    lead, *run = drawn  # heads rest on a first token, which would pass for finding its copy
    ids = [lead, *run, *run]
    target = [*ids, model.vocabulary.eos_id] if model.task.translates else None
    (trace,) = model.trace_examples([""], [""], [model.lay_out([*opening, *ids, *closing], target)], ())
    return trace, run


def _scores(trace: Trace, run: list[int]) -> dict[Stack, dict[str, Tensor]]:
    scores = {}
    for stack, stream in trace.streams.items():
        second = torch.arange(len(run)) + _second_start(stream.ids, run)
        weights, first = trace.attention[stack], second - len(run)
        scores[stack] = {
            "induction": weights[..., second, first + 1].mean(-1),
            "duplicate": weights[..., second, first].mean(-1),
        }
    return scores


def _second_start(ids: list[int], run: list[int]) -> int:
    """Counted from the end, since a task's prefix may hold the same token."""
    return max(position for position, id_ in enumerate(ids) if id_ == run[0])


def _random_words(model: Model, seed: int, legible: bool) -> list[int]:
    """Ids of letters and digits, so that none is a mark, a mask or a stray byte."""
    size = model.info.classes or model.info.vocab_size
    ids = random.Random(seed).sample(range(size), min(size, _DRAWN))
    tokens = dict(zip(ids, model.vocabulary.tokens(ids), strict=True))
    if legible:
        ids.sort(key=lambda id_: not re.fullmatch("▁[A-Za-z]{3,}", tokens[id_]))
    return [id_ for id_ in ids if tokens[id_].removeprefix("▁").isalnum()]


def _marks(model: Model) -> tuple[list[int], list[int]]:
    """The special tokens that the model expects before and after a text."""
    ids = model.vocabulary.encode("a")
    text = [position for position, special in enumerate(model.vocabulary.special(ids)) if not special]
    return ids[: text[0]], ids[text[-1] + 1 :]
