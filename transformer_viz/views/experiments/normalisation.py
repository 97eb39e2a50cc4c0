"""LayerNorm against BatchNorm (§3.1), on the activations of a real padded batch."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import pandas as pd
import torch
from torch import Tensor

from transformer_viz.backends.passes import Example
from transformer_viz.core.edits import Edit, Hook
from transformer_viz.core.errors import InputError
from transformer_viz.core.language import tr
from transformer_viz.generate.model import Model
from transformer_viz.views.shared.cells import cells

PAD_TOKEN = "<pad>"
_SUMMANDS = ("input", "0.self.output")  # the x and the Sublayer(x) of the first Add & Norm
_EPSILON = 1e-5


def layer_norm(x: Tensor) -> Tensor:
    """Standardise each token of `[sentence, position, feature]` over its own features."""
    return _standardise(x, (2,))


def batch_norm(x: Tensor) -> Tensor:
    """Standardise each feature over every position of every sentence, as BatchNorm does in training."""
    return _standardise(x, (0, 1))


def _standardise(x: Tensor, axes: tuple[int, ...]) -> Tensor:
    variance, mean = torch.var_mean(x, axes, correction=0, keepdim=True)
    return (x - mean) / (variance + _EPSILON).sqrt()


NORMS = {"LayerNorm": layer_norm, "BatchNorm": batch_norm}


@dataclass(frozen=True, eq=False)
class NormExperiment:
    """One sentence run twice: alone, and as the first row of a batch."""

    tokens: list[list[str]]  # of the batch, padding included
    alone: Tensor  # [1, position, feature]
    batch: Tensor  # [sentence, position, feature]

    def outputs(self, norm: str) -> tuple[Tensor, Tensor]:
        """The sentence's normalised `[position, feature]` values, alone and in the batch."""
        return NORMS[norm](self.alone)[0], NORMS[norm](self.batch)[0, : self.alone.size(1)]

    def largest_change(self, norm: str) -> float:
        alone, in_batch = self.outputs(norm)
        return float((in_batch - alone).abs().max())

    def divisors(self) -> Tensor:
        """`[sentence, position]`: the standard deviation that LayerNorm divides each token by."""
        return self.batch.std(-1, correction=0)

    def token_table(self) -> pd.DataFrame:
        """A row for each token of the batch, with its divisor."""
        rows = [(row, at, token) for row, tokens in enumerate(self.tokens) for at, token in enumerate(tokens)]
        table = pd.DataFrame(rows, columns=["sentence", "position", "token"])
        return table.assign(sigma=self.divisors().flatten().numpy())

    def table(self) -> pd.DataFrame:
        """A row for each norm, token and feature of the sentence."""
        by_norm = {}
        for norm in NORMS:
            alone, in_batch = self.outputs(norm)
            table = cells(alone, "position", "feature", "alone")
            by_norm[norm] = table.assign(in_batch=in_batch.flatten().numpy())
        return pd.concat(by_norm, names=["norm"]).reset_index("norm").reset_index(drop=True)


def norm_experiment(
    model: Model, text: str, mates: Sequence[str], padding: int, edits: Sequence[Edit] = ()
) -> NormExperiment:
    """Batch `text` with its `mates`, and pad `padding` positions past the longest of them."""
    sentences = [model.source_ids(sentence) for sentence in (text, *mates)]
    if not all(sentences):
        raise InputError(tr("There is no sentence to normalise."))
    length = max(map(len, sentences)) + padding
    if length > model.info.max_positions:
        raise InputError(
            tr("This model holds {limit} positions; choose less padding.", limit=model.info.max_positions)
        )
    return NormExperiment(
        tokens=[model.vocabulary.tokens(ids) + [PAD_TOKEN] * (length - len(ids)) for ids in sentences],
        alone=_first_sum(model, sentences[:1], len(sentences[0]), edits),
        batch=_first_sum(model, sentences, length, edits),
    )


@torch.no_grad()
def _first_sum(model: Model, sentences: list[list[int]], length: int, edits: Sequence[Edit]) -> Tensor:
    stack, summands = model.info.stacks[0], list[Tensor]()
    readers = [Hook(f"{stack}.{site}", lambda value, _: summands.append(value)) for site in _SUMMANDS]
    filled = [ids + [model.vocabulary.pad_id] * (length - len(ids)) for ids in sentences]
    streams = model.batch([Example(dict.fromkeys(model.info.stacks, ids), [], []) for ids in filled])
    padding = torch.arange(length) >= torch.tensor([len(ids) for ids in sentences])[:, None]
    streams[stack] = replace(streams[stack], padding=padding.to(streams[stack].padding))
    model.forward(streams, [*edits, *readers])
    return torch.stack(summands).sum(0).float().cpu()
