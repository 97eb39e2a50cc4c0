"""Activation patching: run the corrupted sentence with one value of the clean run, and see what returns."""

import math
from collections.abc import Callable, Iterator, Sequence
from typing import Any, Literal, get_args

import pandas as pd
import torch

from transformer_viz.analysis.pairs import Pair
from transformer_viz.analysis.question import Question, ask
from transformer_viz.analysis.rerun import Rerun, entering
from transformer_viz.core.errors import InputError
from transformer_viz.core.language import tr
from transformer_viz.core.patches import Patch
from transformer_viz.core.spec import attention_site
from transformer_viz.generate.model import Model

By = Literal["head", "position", "block", "q", "k", "v"]
Prefixes = str | tuple[str, str]  # one for both runs, or the clean and the corrupted run's own
Progress = Callable[[int, int], None]
_LEAST_GAP = 1e-3  # in logits; a share of less is noise


def patch(
    model: Model,
    clean: str | Sequence[Any],
    corrupted: str | Sequence[str] | None = None,
    answers: str | Sequence[Any] = (),
    prefix: Prefixes | list[Prefixes] = "",
    by: By = "head",
    *,
    on_progress: Progress = lambda done, total: None,
) -> pd.DataFrame:
    """The share of the measure that each head restores; or each block, position, or head's q, k or v.

    `restored` is (patched − corrupted) / (clean − corrupted). Given two lists of sentences, or one list of
    pairs, it is their mean and `spread` their standard deviation. `answers` and `prefix` may be lists too.
    """
    questions = []
    for one, other, own, start in _listed(clean, corrupted, answers, prefix):
        first, second = (start, start) if isinstance(start, str) else start
        questions.append((ask(model, one, own, first), ask(model, other, own, second)))
    return patch_questions(questions, by, on_progress)


def patch_questions(
    questions: Sequence[tuple[Question, Question]], by: By, on_progress: Progress
) -> pd.DataFrame:
    if by not in get_args(By):
        raise InputError(f"Patch by one of {', '.join(get_args(By))}, not {by!r}.")
    if by == "position" and len({tuple(map(len, each.example.ids.values())) for _, each in questions}) > 1:
        raise InputError("A map by position needs corrupted sentences of one length. Patch these by head.")
    rows: list[dict[str, Any]] = []
    for number, both in enumerate(questions, start=1):
        try:
            pair = Pair.of(*both)
            places = list(_places(pair, by))
            for (place, _), share in zip(places, _restored(pair, [edit for _, edit in places]), strict=True):
                rows.append(place | {"restored": share})
                on_progress(len(rows), len(places) * len(questions))
        except InputError as error:
            if len(questions) == 1:
                raise
            raise InputError(tr("Pair {number}: {error}", number=number, error=error)) from error
    summary = {
        "restored": ("restored", "mean"),
        "spread": ("restored", "std"),
        "pairs": ("restored", "count"),
    }
    labels = {name: (name, "first") for name in ("token", "clean_token")} if by == "position" else {}
    place_names = ["kind", "layer", by if by in ("position", "block") else "head"]
    return pd.DataFrame(rows).groupby(place_names, sort=False).agg(**labels, **summary).reset_index()


def _places(pair: Pair, by: By) -> Iterator[tuple[dict[str, Any], Patch | None]]:
    """Each row of the table, and its edit. A token without a partner has none."""
    info, (clean, corrupted) = pair.clean.model.info, pair.traces
    for kind in info.stacks if by in ("position", "block") else info.attention:
        for layer in range(info.layers(kind)):
            place = {"kind": kind, "layer": layer}
            if by not in ("position", "block"):
                site = attention_site(kind, layer, "heads" if by == "head" else by)
                yield from ((place | {"head": head}, pair.patch(site, head)) for head in range(info.heads))
                continue
            assert kind != "cross"
            if by == "block":
                for block in info.sublayers(kind):
                    yield place | {"block": block}, pair.patch(f"{kind}.{layer}.{block}.output")
                continue
            for at, token in enumerate(corrupted.streams[kind].tokens):
                origin = pair.origins[kind].get(at)
                donor = None if origin is None else clean.streams[kind].tokens[origin]
                edit = None if origin is None else pair.patch(entering(kind, layer), position=at)
                yield place | {"position": at, "token": token, "clean_token": donor}, edit


@torch.inference_mode()
def _restored(pair: Pair, patches: list[Patch | None]) -> Iterator[float]:
    question, start, measure = pair.corrupted, _same_opening(pair), pair.corrupted.quick_measure()
    rerun = Rerun(question.model, [question.example], question.edits, start)
    rows = [row - start for row in question.rows]
    clean = pair.traces[0].sites[f"{question.stack}.output"][pair.clean.rows]
    floor = measure(rerun.states[0, rows]).sum().item()
    if abs(gap := pair.clean.measure(clean).sum().item() - floor) < _LEAST_GAP:
        raise InputError(
            tr("The model weighs the answers alike in both sentences, so there is nothing to restore.")
        )
    acting = dict.fromkeys(edit for edit in patches if edit and max(edit.positions or [-1]) >= start)
    states = rerun.each([edit] for edit in acting)
    for edit in patches:
        if edit in acting:
            yield (measure(next(states)[0, rows]).sum().item() - floor) / gap
        else:
            yield 0.0 if edit else math.nan


def _same_opening(pair: Pair) -> int:
    """Where a causal model's two texts open alike, no patch can change anything."""
    if pair.clean.model.info.stacks != ("decoder",):
        return 0
    clean, corrupted = (trace.read.ids for trace in pair.traces)
    first, origins = pair.corrupted.rows[0], pair.origins["decoder"]
    return next((at for at in range(first) if origins.get(at) != at or clean[at] != corrupted[at]), first)


def _listed(clean: Any, corrupted: Any, answers: Any, prefix: Any) -> list[tuple[Any, ...]]:
    """For each pair: its two sentences, its answers and its prefix."""
    try:
        if isinstance(clean, str) or isinstance(corrupted, str):
            texts = [(clean, corrupted)]
        else:
            texts = list(clean if corrupted is None else zip(clean, corrupted, strict=True))
        own_answers = isinstance(answers, list | tuple) and answers and isinstance(answers[0], list | tuple)
        each_answers = answers if own_answers else [answers] * len(texts)
        own_prefixes = isinstance(prefix, list) and not isinstance(clean, str)
        prefixes = prefix if own_prefixes else [prefix] * len(texts)
        if not texts or not all(isinstance(each, str) or len(each) == 2 for each in prefixes):
            raise ValueError
        return [(a, b, c, d) for (a, b), c, d in zip(texts, each_answers, prefixes, strict=True)]
    except (TypeError, ValueError) as error:
        raise InputError(
            "patch takes a clean and a corrupted sentence, or lists of them with one entry for each pair."
        ) from error
