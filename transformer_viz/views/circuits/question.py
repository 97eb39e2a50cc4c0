"""A choice between two answers, which every tool here explains: logit(first) − logit(second)."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor

from transformer_viz.backends.passes import Example
from transformer_viz.core.edits import Edit
from transformer_viz.core.errors import InputError
from transformer_viz.core.spec import Stack
from transformer_viz.core.trace import Trace
from transformer_viz.generate.model import Model

Answers = Sequence[str] | Sequence[int]  # two plain words, or two token ids
_JOINS_WITHOUT_SPACE = re.compile(r"['’\-\s\u3000-\u9fff]$")
_PASS_TOKENS = 1024


@dataclass(frozen=True)
class Question:
    model: Model
    text: str
    example: Example
    answers: tuple[int, int]  # the first tokens in which the two differ

    @property
    def stack(self) -> Stack:
        """The one that answers."""
        return self.model.info.stacks[-1]

    @property
    def position(self) -> int:
        return self.example.rows[-1]

    @property
    def rows_per_pass(self) -> int:
        return max(1, _PASS_TOKENS // len(self.example))

    def trace(self, edits: Sequence[Edit] = ()) -> Trace:
        return self.model.trace_examples([self.text], [""], [self.example], edits)[0]

    def difference(self, logits: Tensor) -> Tensor:
        return logits[..., self.answers[0]] - logits[..., self.answers[1]]

    def differences(self, rows: int, edits: Sequence[Edit]) -> Tensor:
        """`[row]`: of that many copies of the question, which the edits may treat differently."""
        states = self.model.forward(self.model.batch([self.example] * rows), edits)
        return self.difference(self.model.project(states[:, self.position]))


def ask(model: Model, text: str, answers: Answers, prefix: str = "") -> Question:
    """The choice after `prefix` in a translation, at the end of a decoder's text, or at an encoder's mask."""
    if isinstance(answers, str) or not isinstance(answers, Sequence) or len(answers) != 2:
        raise InputError('answers takes two words, as in answers=("Die", "Der").')
    if not isinstance(prefix, str):
        raise InputError("prefix takes the text that stands before the answer.")
    source = _source(model, text)
    first, second = (_spelt(model, prefix.strip(), answer) for answer in answers)
    shared = next((at for at, ids in enumerate(zip(first, second, strict=False)) if len(set(ids)) > 1), None)
    if shared is None:
        spellings = " and ".join(str(model.vocabulary.tokens(ids)) for ids in (first, second))
        raise InputError(f"The answers need a token in which they differ. They read as {spellings}.")
    return Question(model, text, model.asking(source, first[:shared]), (first[shared], second[shared]))


@torch.inference_mode()
def likeliest(model: Model, text: str, prefix: str = "", count: int = 8) -> dict[int, float]:
    """The model's own candidates for an answer: token ids with their probabilities, likeliest first."""
    example = model.asking(_source(model, text), _lead(model, prefix.strip()))
    states = model.forward(model.batch([example]))[0, example.rows[-1]]
    top = model.project(states).softmax(-1).topk(count)
    return dict(zip(top.indices.tolist(), top.values.tolist(), strict=True))


def _source(model: Model, text: str) -> list[int]:
    # A space at the end would stand before the one that the answer brings.
    if not (source := model.source_ids(text.rstrip(" ") if isinstance(text, str) else text)):
        raise InputError("There is no sentence to ask about.")
    return source


def _lead(model: Model, prefix: str) -> list[int]:
    return [id_ for id_ in model.target_ids(prefix) if id_ != model.vocabulary.eos_id]


def _spelt(model: Model, prefix: str, answer: str | int) -> list[int]:
    if isinstance(answer, int) and model.can_predict(answer):
        return [*_lead(model, prefix), answer]
    if not isinstance(answer, str) or not (word := answer.strip()):
        raise InputError(f"An answer is a word, not {answer!r}.")
    spaced = prefix and word[0].isalnum() and not _JOINS_WITHOUT_SPACE.search(prefix)
    return model.target_ids(f"{prefix} {word}" if spaced else prefix + word)
