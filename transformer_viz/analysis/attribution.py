"""Which input tokens a choice rests on. Each method asks what happens as a token's embedding fades."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from transformer_viz.analysis.question import Answers, Question, about_own_output, ask
from transformer_viz.analysis.rerun import PASS_TOKENS
from transformer_viz.core.edits import Hook, Site
from transformer_viz.core.errors import InputError
from transformer_viz.core.language import tr
from transformer_viz.core.spec import Kind
from transformer_viz.core.wording import signed
from transformer_viz.generate.model import Model
from transformer_viz.generate.task import Prefix

Method = Literal["occlusion", "gradient", "integrated_gradients"]

FIRST_POINTS, _LATER_POINTS, MOST_STRETCHES = 50, 6, 48  # Gauss-Legendre points in a stretch of the path
# Shares of the change that the scores must add up to, or of one logit if that is more.
_MISSED_IN_ALL, _MISSED_BY_STRETCH = 0.01, 0.1


def attribute(
    model: Model, text: str, answers: Answers | None = None, prefix: Prefix = "", method: Method = "occlusion"
) -> pd.DataFrame:
    """A score for each token read. A positive one speaks for the first answer.

    `side` is "source" for the text, and "target" for what a translator's decoder has read. `attention` is
    the weight that the answering position gives the token, as a mean over all heads and layers.
    Without answers, there is such a table for each `output_position` of the model's own output.
    """
    if answers is not None:
        return attribute_answer(ask(model, text, answers, prefix), method)
    if prefix:
        raise InputError("A prefix stands before an answer. Give answers too, or leave it out.")
    return attribute_each_token(about_own_output(model, text), method)


def attribute_answer(question: Question, method: Method) -> pd.DataFrame:
    (table,) = tokens_read(question, [question.position])
    return table.assign(score=scores(question, method).sum(0).numpy())


def attribute_each_token(question: Question, method: Method) -> pd.DataFrame:
    found, labels = scores(question, method), question.model.output_tokens(question.answer)
    tables = []
    for step, table in enumerate(tokens_read(question, question.rows)):
        table = table.assign(score=found[step].numpy(), output_position=step, output_token=labels[step])
        if question.stack == "decoder":  # it has not yet read the tokens that follow
            table = table[(table.side != table.side.iloc[-1]) | (table.position <= question.rows[step])]
        tables.append(table)
    return pd.concat(tables, ignore_index=True)


@torch.inference_mode(False)
def scores(question: Question, method: Method) -> Tensor:
    """`[step, token]`"""
    if method not in METHODS:
        raise InputError(f"The method is one of {', '.join(METHODS)}, not {method!r}.")
    return METHODS[method](question)


def tokens_read(question: Question, rows: list[int]) -> list[pd.DataFrame]:
    """For each of these rows of the last stack, `attribute`'s table without its scores."""
    trace, sides, attention = question.trace(), [], []
    for side, (stack, stream) in zip(("source", "target"), trace.streams.items(), strict=False):
        kind: Kind = stack if stack == question.stack else "cross"
        attention.append(trace.attention[kind].mean((0, 1))[rows])
        hidden = [id_ == question.model.vocabulary.mask_id for id_ in stream.ids]
        columns = {"side": side, "position": range(len(stream.ids)), "token": stream.tokens}
        sides.append(pd.DataFrame(columns).assign(special=np.logical_or(stream.special, hidden)))
    table = pd.concat(sides, ignore_index=True)
    return [table.assign(attention=weights.numpy()) for weights in torch.cat(attention, 1)]


class _Fading:
    """The measure, as each token's embedding goes from a baseline (strength 0) to its own (strength 1)."""

    def __init__(self, question: Question, baseline: Tensor | float = 0.0) -> None:
        self.question, self.baseline, self.measure = question, baseline, question.quick_measure()
        self.lengths = {f"{stack}.embeddings": len(ids) for stack, ids in question.example.ids.items()}
        self.tokens, self.rows = sum(self.lengths.values()), max(1, PASS_TOKENS // len(question.example))
        self.least = torch.zeros(self.tokens)  # 1 for a token that `slopes` keeps at full strength

    @torch.no_grad()
    def values(self, strengths: Tensor) -> Tensor:
        """`[row, step]`, from `[row, token]`, or from `[row, 1]` for all tokens alike."""
        return torch.cat([self._run(rows) for rows in strengths.expand(-1, self.tokens).split(self.rows)])

    @torch.enable_grad()
    def slopes(self, strengths: Tensor) -> Tensor:
        """`[row, step, token]`: how the measure changes with each token's strength, with all at the row's."""
        found = []
        for rows in strengths.split(max(1, self.rows // 2)):  # a graph takes far more memory
            each = rows[:, None].maximum(self.least).requires_grad_()
            steps = self._run(each).sum(0)
            found.append(torch.stack([torch.autograd.grad(s, each, retain_graph=True)[0] for s in steps], 1))
        return torch.cat(found) * (1 - self.least)

    def _run(self, strengths: Tensor) -> Tensor:
        by_site = dict(zip(self.lengths, strengths.split(list(self.lengths.values()), 1), strict=True))

        def fade(embeddings: Tensor, site: Site) -> Tensor:
            return self.baseline + (embeddings - self.baseline) * by_site[site][..., None].to(embeddings)

        return self.measure(self.question.states([Hook("*.embeddings", fade)], len(strengths))).cpu()


def _occlusion(question: Question) -> Tensor:
    """What is lost when one token's embedding is zero. Its position stays."""
    fading = _Fading(question)
    found = fading.values(torch.cat([torch.ones(1, fading.tokens), 1 - torch.eye(fading.tokens)]))
    return (found[0] - found[1:]).T


def _gradient(question: Question) -> Tensor:
    """Gradient × input: the slope at the sentence as it is."""
    return _Fading(question).slopes(torch.ones(1))[0]


@dataclass(frozen=True, eq=False)
class _Stretch:
    start: float
    end: float
    scores: Tensor  # [step, token]
    change: Tensor  # [step]: what they should add up to

    @property
    def miss(self) -> Tensor:
        return self.scores.sum(-1) - self.change


def _integrated_gradients(question: Question) -> Tensor:
    """The mean slope on the way from a baseline (Sundararajan et al. 2017).

    The scores must add up to the measure's change, and not because errors on the way cancel. Until they
    do, the stretch of the way that misses most is halved.
    """
    fading = _Fading(question, baseline(question))
    ahead = torch.zeros(len(question.answer), fading.tokens)
    if isinstance(fading.baseline, Tensor) and question.model.info.stacks == ("decoder",):
        # Spare attention rests on the first token, and the way is full of cliffs while all tokens are alike.
        # So that one goes its whole way first, and its score is simply the change.
        fading.least[0] = 1
        ahead[:, 0] = fading.values(torch.stack([0 * fading.least, fading.least])).diff(dim=0)[0]

    def stretches(start: float, end: float, count: int, size: int) -> list[_Stretch]:
        points, weights = (torch.tensor(each).float() for each in np.polynomial.legendre.leggauss(size))
        ends, half = torch.linspace(start, end, count + 1), (end - start) / count / 2
        slopes = fading.slopes((ends[:-1, None] + half * (points + 1)).flatten()).unflatten(0, (count, -1))
        found = torch.einsum("p,cpst->cst", half * weights, slopes)
        changes = fading.values(ends[:, None].maximum(fading.least)).diff(dim=0)
        return list(map(_Stretch, ends[:-1].tolist(), ends[1:].tolist(), found, changes))

    path = stretches(0, 1, 1, FIRST_POINTS)
    change = path[0].change + ahead[:, 0]
    while True:
        found = ahead + torch.stack([each.scores for each in path]).sum(0)
        misses = torch.stack([each.miss for each in path]) / change.abs().clamp(min=1)  # [stretch, step]
        off = torch.maximum(misses.sum(0).abs() / _MISSED_IN_ALL, misses.abs().sum(0) / _MISSED_BY_STRETCH)
        if off.max() <= 1:
            return found
        if len(path) >= MOST_STRETCHES:
            raise InputError(
                tr(
                    "Integrated gradients do not converge here: the scores add up to {found}, where the "
                    "measure changes by {change}. Use occlusion.",
                    found=signed(found[off.argmax()].sum().item()),
                    change=signed(change[off.argmax()].item()),
                )
            )
        worst = path.pop(int(misses.abs().amax(1).argmax()))
        path += stretches(worst.start, worst.end, 2 if path else 8, _LATER_POINTS)


def baseline(question: Question) -> Tensor | float:
    """Zero, where a vector for the position remains. Elsewhere the first norm would undo the fading until
    the very end, so it is the vocabulary's mean embedding."""
    info = question.model.info
    if info.positions in ("sinusoidal", "learned"):
        return 0.0
    return question.model.parts[f"{info.stacks[0]}.embedding"].weight.detach().mean(0) * info.embedding_scale


METHODS: dict[Method, Callable[[Question], Tensor]] = {
    "occlusion": _occlusion,
    "gradient": _gradient,
    "integrated_gradients": _integrated_gradients,
}
