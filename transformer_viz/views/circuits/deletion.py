"""The deletion test: if a method has found the tokens that a choice rests on, it falls fastest without them.

Tokens are taken out of the text. Zeroing their embeddings would hand occlusion its own definition.
"""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from difflib import SequenceMatcher

import numpy as np
import pandas as pd
import torch

from transformer_viz.analysis.attribution import METHODS, scores, tokens_read
from transformer_viz.analysis.question import Question, ask, next_chances
from transformer_viz.core.errors import InputError
from transformer_viz.generate.model import Model
from transformer_viz.generate.search import Search
from transformer_viz.views.circuits.asked import parting
from transformer_viz.views.circuits.examples import Two, deletion_pairs

MOST_DELETED = 3
_RANDOM_ORDERS = 5


def deletion_test(
    model: Model, on_progress: Callable[[int, int], None] = lambda done, total: None
) -> pd.DataFrame:
    """By `method` and tokens `deleted`, means over built-in sentences, each one word away from a partner.

    `difference` is the logit difference that is left, and `found` the share of sentences that have lost
    that word. Attention and a random order are ranked beside the methods.
    """
    pairs, rows, scored = deletion_pairs(model), [], 0
    for done, texts in enumerate(pairs, start=1):
        with suppress(InputError):  # where integrated gradients are refused, no method is scored
            chance = np.random.default_rng(done)
            rows += _one_sentence(_contrast(model, texts), _differing(model, texts), chance)
            scored += 1
        on_progress(done, len(pairs))
    table = pd.DataFrame(rows, columns=["method", "deleted", "difference", "found"])
    return table.groupby(["method", "deleted"], sort=False).mean().reset_index().assign(sentences=scored)


def _contrast(model: Model, texts: Two) -> Question:
    """Where two whole outputs part; or else the next tokens whose probabilities differ most."""
    if model.task.ends:
        own, other = (model.predict(text, Search(1)).ids for text in texts)
        if found := parting(texts[0], own, other):
            return found.of(model)
    gain = next_chances(model, texts[0]) - next_chances(model, texts[1])
    return ask(model, texts[0], (int(gain.argmax()), int(gain.argmin())))


def _one_sentence(
    question: Question, cause: set[int], chance: np.random.Generator
) -> list[tuple[str, int, float, bool]]:
    (tokens,) = tokens_read(question, [question.position])
    tokens = tokens.assign(**{method: scores(question, method)[0].numpy() for method in METHODS})
    # Without its last token, a text that is to be continued asks for something else.
    length = len(question.model.source_ids(question.text)) - question.model.task.continues
    tokens = tokens[(tokens["side"] == "source") & ~tokens["special"] & (tokens["position"] < length)]
    orders = [(name, tokens.sort_values(name, ascending=False).position) for name in (*METHODS, "attention")]
    orders += [("random", tokens.position.sample(frac=1, random_state=chance)) for _ in range(_RANDOM_ORDERS)]
    deletions = [
        (name, count, frozenset(order.iloc[:count]))
        for name, order in orders
        for count in range(MOST_DELETED + 1)
    ]
    distinct = list(dict.fromkeys(gone for *_, gone in deletions))
    left = dict(zip(distinct, _without(question, distinct), strict=True))
    return [(name, count, left[gone], bool(gone & cause)) for name, count, gone in deletions]


@torch.inference_mode()
def _without(question: Question, deletions: Sequence[frozenset[int]]) -> list[float]:
    """The logit difference with each set of the text's positions taken out."""
    example, first = question.example, question.model.info.stacks[0]
    examples, answering = [], []
    for gone in deletions:
        kept = [id_ for position, id_ in enumerate(example.ids[first]) if position not in gone]
        examples.append(replace(example, ids=example.ids | {first: kept}))
        moved = sum(position < question.position for position in gone) if first == question.stack else 0
        answering.append(question.position - moved)
    states = question.model.forward(question.model.batch(examples))
    return question.measure(states[range(len(examples)), answering, None])[:, 0].tolist()


def _differing(model: Model, texts: Two) -> set[int]:
    """The positions of the first text that the second lacks."""
    clean, corrupted = map(model.source_ids, texts)
    runs = SequenceMatcher(None, clean, corrupted, autojunk=False).get_opcodes()
    return {position for tag, start, end, *_ in runs if tag != "equal" for position in range(start, end)}
