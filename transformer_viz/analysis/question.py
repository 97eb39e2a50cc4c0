"""A choice between two answers, which every tool here explains: logit(first) − logit(second)."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice

import torch
from torch import Tensor

from transformer_viz.backends.passes import Example
from transformer_viz.core.edits import Edit
from transformer_viz.core.errors import InputError
from transformer_viz.core.language import tr
from transformer_viz.core.spec import Stack
from transformer_viz.core.trace import Trace
from transformer_viz.core.words import spell
from transformer_viz.generate.model import Model

Answers = Sequence[str] | Sequence[int]  # two plain words, or two token ids
_JOINS_WITHOUT_SPACE = re.compile(r"['’\-\s\u3000-\u9fff]$")
_PASS_TOKENS = 1024
_CONSIDERED = 200  # of the likeliest tokens, in search of some that are words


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

    @cached_property
    @torch.inference_mode(False)
    @torch.enable_grad()
    def direction(self) -> tuple[Tensor, float] | None:
        """Where the logits are linear in the last stack's output: the difference's slope, and its offset."""
        if f"{self.stack}.linear.transform" in self.model.parts:
            return None
        zero = torch.zeros(self.model.info.d_model, device=self.model.backend.device, requires_grad=True)
        offset = self.difference(self.model.project(zero))
        return torch.autograd.grad(offset, zero)[0], offset.item()

    def read_out(self, states: Tensor) -> Tensor:
        """The difference from the last stack's output, if possible without the whole vocabulary's logits."""
        if self.direction is None:
            return self.difference(self.model.project(states))
        slope, offset = self.direction
        return states.float() @ slope + offset

    @torch.inference_mode()
    def chances(self, edits: Sequence[Edit] = ()) -> list[float]:
        """The probabilities of the two answers."""
        return _next_token(self.model, self.example, edits)[list(self.answers)].tolist()

    def differences(self, rows: int, edits: Sequence[Edit]) -> Tensor:
        """`[row]`: of that many copies of the question, which the edits may treat differently."""
        states = self.model.forward(self.model.batch([self.example] * rows), edits)
        return self.read_out(states[:, self.position])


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
        raise InputError(
            tr(
                "The answers need a token in which they differ, but they read as “{first}” and “{second}”. "
                "If one begins the other, add the word that follows.",
                first=" ".join(model.vocabulary.tokens(first)),
                second=" ".join(model.vocabulary.tokens(second)),
            )
        )
    return Question(model, text, model.asking(source, first[:shared]), (first[shared], second[shared]))


@torch.inference_mode()
def likeliest(model: Model, text: str, prefix: str = "", count: int = 8) -> dict[str, float]:
    """The model's own candidates for an answer, with their probabilities, likeliest first.

    Only tokens that can be typed as an answer count: words, their first pieces and punctuation.
    """
    prefix = prefix.strip()
    lead = _lead(model, prefix)
    chances = _next_token(model, model.asking(_source(model, text), lead))
    ids = chances.topk(min(_CONSIDERED, len(chances))).indices.tolist()
    words = (
        (word, chances[id_].item())
        for id_, token in zip(ids, model.vocabulary.tokens(ids), strict=True)
        if (word := spell([token]).strip()) and _spelt(model, prefix, word) == [*lead, id_]
    )
    return dict(islice(words, count))


def _next_token(model: Model, example: Example, edits: Sequence[Edit] = ()) -> Tensor:
    return model.project(model.forward(model.batch([example]), edits)[0, example.rows[-1]]).softmax(-1)


def _source(model: Model, text: str) -> list[int]:
    # A space at the end would stand before the one that the answer brings.
    if not (source := model.source_ids(text.rstrip(" ") if isinstance(text, str) else text)):
        raise InputError(tr("There is no sentence to ask about."))
    return source


def _lead(model: Model, prefix: str) -> list[int]:
    return [id_ for id_ in model.target_ids(prefix) if id_ != model.vocabulary.eos_id]


def _spelt(model: Model, prefix: str, answer: str | int) -> list[int]:
    if isinstance(answer, int) and model.can_predict(answer):
        return [*_lead(model, prefix), answer]
    if not isinstance(answer, str) or not (word := answer.strip()):
        raise InputError(tr("An answer is a word, not {answer}.", answer=repr(answer)))
    spaced = prefix and word[0].isalnum() and not _JOINS_WITHOUT_SPACE.search(prefix)
    return _lead(model, f"{prefix} {word}" if spaced else prefix + word)
