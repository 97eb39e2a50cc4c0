"""The measure as a sum over everything that wrote to the residual stream (Mickus et al. 2022).

Once its divisor is known, a norm is linear. So the direction that the answer is read along can be carried
back through every norm, and each sub-layer's output measured along it.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, Literal

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from transformer_viz.analysis.question import Answers, Question, ask
from transformer_viz.core.errors import InputError
from transformer_viz.core.spec import attention_site
from transformer_viz.generate.model import Model
from transformer_viz.generate.task import Prefix

Detail = Literal["head", "neuron"]
_READ_OUT_POINTS = 16


def contributions(
    model: Model, text: str, answers: Answers, prefix: Prefix = "", by: Detail = "head"
) -> pd.DataFrame:
    """What the embeddings, each head, each feed-forward block (or `by` "neuron") and the biases add.

    They add up to the measure. These are direct effects at the answer's position: a head that acts through
    later layers, or in a translator's encoder, shows in those and not as itself.
    """
    return decompose(ask(model, text, answers, prefix), by)


@torch.inference_mode(False)
@torch.no_grad()
def decompose(question: Question, by: Detail = "head") -> pd.DataFrame:
    if by not in ("head", "neuron"):
        raise InputError(f'Contributions are by "head" or by "neuron", not {by!r}.')
    walk = _Walk(question)
    parts = [*reversed(list(walk.parts(by))), pd.DataFrame({"site": ["biases"], "value": walk.biases})]
    numbers = ["layer", "head", "neuron"] if by == "neuron" else ["layer", "head"]
    table = pd.concat(parts, ignore_index=True)[["site", "kind", *numbers, "value"]]
    return table.astype(dict.fromkeys(numbers, "Int64"))


@dataclass
class _Walk:
    """From the logits back to the embeddings. Vectors are `[step, width]`, for each token of the answer."""

    question: Question

    def __post_init__(self) -> None:
        self.model, self.sites = self.question.model, self.question.trace().sites
        self.biases = 0.0

    def parts(self, by: Detail) -> Iterator[pd.DataFrame]:
        """Last first."""
        info, stack = self.model.info, self.question.stack
        sums = (site for site in info.sites if site.startswith(stack) and site.endswith(".residual"))
        stream, direction = [f"{stack}.input", *sums], self._read_out()
        if info.norm == "pre":
            direction = self._through_norm(direction, f"{stack}.final_norm", self._at(stream[-1]))
        for before, after in reversed(list(pairwise(stream))):
            block = after.removesuffix(".residual")
            if info.norm == "post":
                summed = self._at(before) + self._at(f"{block}.output")
                direction = self._through_norm(direction, f"{block}_norm", summed)
            yield self._block(direction, block, by)
        inputs = [site for site in (f"{stack}.positions", f"{stack}.embeddings") if site in self.sites]
        if info.input_norm:
            summed = torch.stack([self._at(site) for site in inputs]).sum(0)
            direction = self._through_norm(direction, f"{stack}.input_norm", summed)
        for site in inputs:
            yield pd.DataFrame({"site": [site], "value": (direction * self._at(site)).sum().item()})

    def _block(self, direction: Tensor, block: str, by: Detail) -> pd.DataFrame:
        """Both kinds of block end in a linear map, of their neurons or of their heads side by side."""
        info, layer = self.model.info, int(block.split(".")[1])
        kind = next((k for k in info.attention if attention_site(k, layer, "") == f"{block}."), None)
        last = f"{block}.output" if kind else f"{block}.contract"
        units = self._at(f"{block}.heads").transpose(0, 1).flatten(1) if kind else self._at(f"{block}.hidden")
        if info.output_norm:
            direction = self._through_norm(direction, f"{block}.output_norm", self.model.parts[last](units))
        self._count_bias(direction, last)
        values = (direction @ self.model.parts[last].weight * units).sum(0).cpu().double().numpy()
        if kind:
            columns = {
                "kind": kind,
                "head": range(info.heads),
                "value": values.reshape(info.heads, -1).sum(1),
            }
        elif by == "neuron":
            columns = {"neuron": range(len(values)), "value": values}
        else:
            columns = {"value": [values.sum()]}
        return pd.DataFrame({"site": block, "layer": layer} | columns)

    def _read_out(self) -> Tensor:
        """The measure's mean gradient on the way from a zero output to the real one.

        For a difference of logits, that is simply the difference of two rows. It serves a log-probability
        and a head with a hidden layer too. What it leaves over, the measure at zero, is a bias.
        """
        states = self._at(f"{self.question.stack}.output")
        points, weights = (
            torch.tensor(each).to(states) for each in np.polynomial.legendre.leggauss(_READ_OUT_POINTS)
        )
        with torch.enable_grad():
            path = ((points[:, None, None] + 1) / 2 * states).requires_grad_()
            (slopes,) = torch.autograd.grad(self.question.measure(path).sum(), path)
        direction = torch.einsum("p,psd->sd", weights / 2, slopes)
        self.biases += (self.question.measure(states).sum() - (direction * states).sum()).item()
        return direction

    def _through_norm(self, direction: Tensor, name: str, x: Tensor) -> Tensor:
        norm: Any = self.model.parts[name]
        self._count_bias(direction, name)
        direction = direction * norm.weight
        if self.model.info.normaliser == "RMSNorm":
            return direction / (x.square().mean(-1, keepdim=True) + norm.variance_epsilon).sqrt()
        if self.model.info.normaliser == "BatchNorm":  # its saved mean is one more bias
            direction = direction / (norm.running_var + norm.eps).sqrt()
            self.biases -= (direction * norm.running_mean).sum().item()
            return direction
        spread = (x.var(-1, correction=0, keepdim=True) + norm.eps).sqrt()
        return (direction - direction.mean(-1, keepdim=True)) / spread

    def _count_bias(self, direction: Tensor, part: str) -> None:
        if (bias := getattr(self.model.parts[part], "bias", None)) is not None:
            self.biases += (direction * bias).sum().item()

    def _at(self, site: str) -> Tensor:
        return self.sites[site][..., self.question.rows, :].to(self.model.device)
