"""What every tool here explains: logit(answer) − logit(rival), or the log-probability of an answer alone."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass

import torch
from torch import Tensor

from transformer_viz.analysis.rerun import Rerun
from transformer_viz.backends.passes import Example
from transformer_viz.core.edits import Edit, Hook
from transformer_viz.core.errors import InputError
from transformer_viz.core.language import tr
from transformer_viz.core.spec import Stack
from transformer_viz.core.trace import Trace
from transformer_viz.generate.model import Model
from transformer_viz.generate.task import Answer, Prefix

Answers = Answer | Sequence[Answer]  # one or two, each words or a token's id


@dataclass(frozen=True)
class Question:
    model: Model
    text: str
    example: Example  # its last rows predict the answer
    answer: tuple[int, ...]  # against a rival, only the first token in which the two differ
    rival: int | None = None
    edits: tuple[Edit, ...] = ()  # they act in every pass

    @property
    def stack(self) -> Stack:
        """The one that answers."""
        return self.model.info.stacks[-1]

    @property
    def rows(self) -> list[int]:
        return self.example.rows[-len(self.answer) :]

    @property
    def position(self) -> int:
        return self.example.rows[-1]

    @property
    def contenders(self) -> list[int]:
        """The tokens that are measured at `position`."""
        return [self.answer[-1]] if self.rival is None else [self.answer[-1], self.rival]

    def trace(self) -> Trace:
        return self.model.trace_examples([self.text], [""], [self.example], self.edits)[0]

    def states(self, edits: Sequence[Edit] = (), copies: int = 1) -> Tensor:
        """`[copy, step, d_model]`: the last stack's output where it predicts each token of the answer."""
        streams = self.model.batch([self.example] * copies)
        return self.model.forward(streams, [*self.edits, *edits])[:, self.rows]

    def measure(self, states: Tensor) -> Tensor:
        """`[..., step]`, from `[..., step, d_model]`. The whole measure is their sum."""
        logits = self.model.project(states)
        if self.rival is None:
            return logits.log_softmax(-1)[..., range(len(self.answer)), self.answer]
        return logits[..., self.answer[0]] - logits[..., self.rival]

    @torch.inference_mode(False)
    @torch.enable_grad()
    def quick_measure(self) -> Callable[[Tensor], Tensor]:
        """`measure` without the whole vocabulary's logits, where it is linear in the states."""
        if self.rival is None:
            return self.measure
        ends = torch.arange(2.0, device=self.model.device)[:, None, None]
        states = (ends * torch.linspace(-1, 1, self.model.info.d_model).to(ends)).requires_grad_()
        values = self.measure(states)
        slopes, offset = torch.autograd.grad(values.sum(), states)[0][:, 0], values[0].item()
        if not torch.allclose(slopes[0], slopes[1], rtol=1e-4, atol=0):
            return self.measure
        return lambda states: states.float() @ slopes[0] + offset

    @torch.inference_mode()
    def chances(self, edits: Sequence[Edit] = ()) -> list[float]:
        """The probabilities of the `contenders`."""
        return self.model.project(self.states(edits)[0, -1]).softmax(-1)[self.contenders].tolist()

    @torch.inference_mode()
    def outcomes(self, trials: Iterable[Sequence[Edit]]) -> Iterator["Outcome"]:
        """What each list of further edits makes of the question."""
        rerun = Rerun(self.model, [self.example], self.edits)
        states = torch.cat([rerun.states, *rerun.each(trials)])[:, self.rows]
        values = self.measure(states).sum(-1)
        chances = self.model.project(states[1:, -1]).softmax(-1)[:, self.contenders]
        return map(Outcome, (values[1:] - values[0]).tolist(), chances.tolist())

    @torch.inference_mode(False)
    @torch.enable_grad()
    def slopes(self, pattern: str) -> dict[str, tuple[Tensor, Tensor]]:
        """At each site that matches: its value, and the measure's gradient there."""
        values: dict[str, Tensor] = {}

        def watch(value: Tensor, site: str) -> Tensor:
            return values.setdefault(str(site), value if value.requires_grad else value.requires_grad_())

        total = self.measure(self.states([Hook(pattern, watch)])).sum()
        found = torch.autograd.grad(total, list(values.values()), materialize_grads=True)
        return {
            site: (value[0].detach().cpu(), slope[0].cpu())
            for (site, value), slope in zip(values.items(), found, strict=True)
        }


@dataclass(frozen=True)
class Outcome:
    change: float  # in the measure
    chances: list[float]  # of the contenders


def ask(
    model: Model, text: str, answers: Answers, prefix: Prefix = "", edits: Sequence[Edit] = ()
) -> Question:
    """About what follows `prefix` in the model's output for `text`."""
    answers = [answers] if isinstance(answers, str | int) else answers
    if not isinstance(answers, Sequence) or len(answers) not in (1, 2):
        raise InputError('answers takes one word or two, as in answers=("Die", "Der").')
    if not model.source_ids(text) or not text.strip(" "):
        raise InputError(tr("There is no sentence to ask about."))
    if len(answers) == 2:
        fork = model.task.fork(text, answers, prefix)
        return Question(model, text, fork.example, fork.ids[:1], fork.ids[1], tuple(edits))
    example = model.task.answer(text, answers[0], prefix)
    answer = tuple(example.target)
    if len(example.ids) > 1:  # a translator's trace labels its decoder by the whole target
        example = model.lay_out(example.ids["encoder"], [*example.ids["decoder"][1:], answer[-1]])
    return Question(model, text, example, answer, None, tuple(edits))


def about_own_output(model: Model, text: str) -> Question:
    """About every token that the model itself gives."""
    if not (output := model.predict(text)).ids:
        raise InputError("The model gives no output for this text, so there is nothing to explain.")
    return Question(model, text, model.task.join(text, output), tuple(output.ids))


@torch.inference_mode()
def next_chances(model: Model, text: str, prefix: Prefix = "", edits: Sequence[Edit] = ()) -> Tensor:
    """The probability of each token that could follow `prefix`."""
    example = model.task.fork(text, (), prefix).example
    states = model.forward(model.batch([example]), edits)
    return model.project(states[0, example.rows[-1]]).softmax(-1).cpu()
