"""The page's question as a plain value, and how the page comes by one that the model itself raises."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import torch
from torch import Tensor

from transformer_viz.analysis.question import Question, ask
from transformer_viz.core.edits import Edit
from transformer_viz.core.errors import InputError
from transformer_viz.core.language import tr
from transformer_viz.core.trace import Trace
from transformer_viz.core.words import follows_break, token_label
from transformer_viz.generate.joining import shared_length
from transformer_viz.generate.model import Model
from transformer_viz.generate.task import Answer

LIKELY = 0.05  # an answer with less is not one that the model considers
_LEAST_SWING = 1.0  # in logits; shares of less are mostly noise


@dataclass(frozen=True)
class Asked:
    text: str
    lead: tuple[int, ...]  # the output before the token in question
    answers: tuple[int, ...]  # that token, and its rival if it has one
    edits: tuple[Edit, ...] = ()

    @classmethod
    def in_words(
        cls,
        model: Model,
        text: str,
        answers: Sequence[Answer],
        start: str | Sequence[int],
        edits: tuple[Edit, ...],
    ) -> "Asked":
        """At the first token in which two answers differ."""
        fork = model.task.fork(text, answers, start)
        lead = start if not (model.task.writes or isinstance(start, str)) else fork.example.target[:-1]
        asked = cls(text, tuple(lead), fork.ids, edits)
        if asked.of(model).example.ids != fork.example.ids:
            raise InputError(
                tr("These answers change how the text itself is read. Choose words of one token.")
            )
        return asked

    def of(self, model: Model) -> Question:
        return ask(model, self.text, self.answers, self.lead, self.edits)

    def labels(self, model: Model, ids: Sequence[int] = ()) -> list[str]:
        """Of the answers, or of other tokens in their place. A chat's first token continues no word."""
        read = (
            model.task.fork(self.text, (), self.lead).example.ids["decoder"] if model.task.continues else []
        )
        opens = bool(read) and follows_break(
            model.vocabulary.tokens(read), model.vocabulary.special(read), len(read)
        )
        return [token_label(token, opens) for token in model.output_tokens(ids or self.answers)]

    def turned(self) -> "Asked":
        return replace(self, answers=self.answers[::-1])


def closest_call(trace: Trace) -> int:
    """The place in the output at which another token was likeliest. An end token is the last resort."""
    assert trace.logits is not None
    chances = trace.logits[trace.target_rows].softmax(-1)
    chances[range(len(chances)), trace.target_ids] = 0
    return int((chances.amax(-1) - torch.tensor(trace.target_special).float()).argmax())


def likeliest_but(chances: Tensor, other: int | None) -> int:
    return next(id_ for id_ in chances.topk(2).indices.tolist() if id_ != other)


def parting(text: str, own: list[int], other: list[int], edits: tuple[Edit, ...] = ()) -> Asked | None:
    """About the first token in which the output for `text` differs from another."""
    if (at := shared_length([own, other])) == min(len(own), len(other)):
        return None
    return Asked(text, tuple(own[:at]), (own[at], other[at]), edits)


def own_start(asked: Asked, output: list[int]) -> tuple[int, ...]:
    """Where another sentence's output faces the same choice: before the rival, if it has that."""
    places = [at for at, id_ in enumerate(output) if id_ in asked.answers[1:]]
    return tuple(output[: min(places, key=lambda at: abs(at - len(asked.lead)))]) if places else asked.lead


def tells_apart(in_a: Sequence[float], in_b: Sequence[float]) -> bool:
    """From the answers' probabilities: whether each sentence calls for its own, or only A for the one."""

    def measure(chances: Sequence[float]) -> float:
        return math.log(chances[0] + 1e-30) - sum(math.log(each + 1e-30) for each in chances[1:])

    own = in_a[0] >= max(LIKELY, *in_a) and (len(in_b) == 1 or in_b[1] >= max(LIKELY, *in_b))
    return own and measure(in_a) - measure(in_b) >= _LEAST_SWING
