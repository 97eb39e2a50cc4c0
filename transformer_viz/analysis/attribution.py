"""Which input tokens a choice rests on. Each method asks what happens as a token's embedding goes to zero."""

from collections.abc import Callable
from typing import Literal

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from transformer_viz.analysis.question import Answers, Question, ask
from transformer_viz.core.edits import Hook, Site
from transformer_viz.core.errors import InputError
from transformer_viz.core.spec import Kind
from transformer_viz.generate.model import Model

Method = Literal["occlusion", "gradient", "integrated_gradients"]
_PATH_POINTS = 50


def attribute(
    model: Model, text: str, answers: Answers, prefix: str = "", method: Method = "occlusion"
) -> pd.DataFrame:
    """A score in logits for each token read. A positive one speaks for the first answer.

    `side` is "source" for the text, and "target" for what a translator's decoder has read. `attention` is
    the weight that the answering position gives the token, as a mean over all heads and layers.
    """
    if method not in METHODS:
        raise InputError(f"The method is one of {', '.join(METHODS)}, not {method!r}.")
    question = ask(model, text, answers, prefix)
    with torch.inference_mode(False):
        scores = METHODS[method](question).cpu().numpy()
    return tokens_read(question).assign(score=scores)


def tokens_read(question: Question) -> pd.DataFrame:
    """`attribute`'s table without its scores."""
    trace, sides = question.trace(), []
    for side, (stack, stream) in zip(("source", "target"), trace.streams.items(), strict=False):
        kind: Kind = stack if stack == question.stack else "cross"
        attention = trace.attention[kind][:, :, question.position].mean((0, 1)).numpy()
        hidden = [id_ == question.model.vocabulary.mask_id for id_ in stream.ids]
        columns = {"side": side, "position": range(len(stream.ids)), "token": stream.tokens}
        sides.append(
            pd.DataFrame(columns).assign(special=np.logical_or(stream.special, hidden), attention=attention)
        )
    return pd.concat(sides, ignore_index=True)


@torch.no_grad()
def _occlusion(question: Question) -> Tensor:
    """What is lost when one token's embedding is zero. Its position stays."""
    tokens = _token_count(question)
    strengths = torch.cat([torch.ones(1, tokens), 1 - torch.eye(tokens)])
    found = torch.cat([_differences(question, rows) for rows in strengths.split(question.rows_per_pass)])
    return found[0] - found[1:]


def _gradient(question: Question) -> Tensor:
    """Gradient × input: the slope at the sentence as it is."""
    return _slopes(question, torch.ones(1))[0]


def _integrated_gradients(question: Question) -> Tensor:
    """The mean slope on the way from all-zero embeddings (Sundararajan et al. 2017), by Gauss-Legendre."""
    points, weights = (
        torch.tensor(each, dtype=torch.float32) for each in np.polynomial.legendre.leggauss(_PATH_POINTS)
    )
    stretches = ((points + 1) / 2).split(max(1, question.rows_per_pass // 4))  # a graph takes far more memory
    return weights / 2 @ torch.cat([_slopes(question, stretch) for stretch in stretches])


@torch.enable_grad()
def _slopes(question: Question, strengths: Tensor) -> Tensor:
    """`[row, token]`: how the difference changes with each token's strength, with all at the row's."""
    each = strengths[:, None].repeat(1, _token_count(question)).requires_grad_()
    return torch.autograd.grad(_differences(question, each).sum(), each)[0]


def _differences(question: Question, strengths: Tensor) -> Tensor:
    """`[row]`, with each token's embedding multiplied by its entry in `[row, token]`."""
    ids = question.example.ids
    by_site = dict(
        zip(
            (f"{stack}.embeddings" for stack in ids),
            strengths.split([*map(len, ids.values())], 1),
            strict=True,
        )
    )

    def scale(embeddings: Tensor, site: Site) -> Tensor:
        return embeddings * by_site[site][..., None].to(embeddings)

    return question.differences(len(strengths), [Hook("*.embeddings", scale)])


def _token_count(question: Question) -> int:
    return sum(map(len, question.example.ids.values()))


METHODS: dict[Method, Callable[[Question], Tensor]] = {
    "occlusion": _occlusion,
    "gradient": _gradient,
    "integrated_gradients": _integrated_gradients,
}
