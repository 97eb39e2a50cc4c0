"""The logit difference as a sum over everything that wrote to the residual stream (Mickus et al. 2022).

Once its divisor is known, a norm is linear. So the direction that the answer is read along can be carried
back through every norm, and each sub-layer's output measured along it.
"""

from collections.abc import Iterator
from itertools import pairwise
from typing import Any

import pandas as pd
import torch
from torch import Tensor

from transformer_viz.analysis.question import Answers, Question, ask
from transformer_viz.core.spec import Kind, attention_site
from transformer_viz.generate.model import Model


def contributions(model: Model, text: str, answers: Answers, prefix: str = "") -> pd.DataFrame:
    """What the embeddings, each head, each feed-forward block and the biases add, in logits.

    They add up to logit(first answer) − logit(second). These are direct effects at the answer's position: a
    head that acts through later layers, or in a translator's encoder, shows in those and not as itself.
    """
    with torch.inference_mode(False), torch.no_grad():
        walk = _Walk(ask(model, text, answers, prefix))
        rows = [*reversed(list(walk.parts())), ("biases", None, None, None, walk.biases)]
    table = pd.DataFrame(rows, columns=["site", "kind", "layer", "head", "value"])
    return table.astype({"layer": "Int64", "head": "Int64"})


class _Walk:
    """From the logits back to the embeddings."""

    def __init__(self, question: Question) -> None:
        self.question, self.model, self.stack = question, question.model, question.stack
        self.sites = question.trace().sites
        self.biases = 0.0
        self.direction = self._read_out()

    def parts(self) -> Iterator[tuple[str, Kind | None, int | None, int | None, float]]:
        """Site, kind, layer, head and value, last first."""
        info, stack = self.model.info, self.stack
        stream = [
            f"{stack}.input",
            *(s for s in info.sites if s.startswith(stack) and s.endswith(".residual")),
        ]
        if info.norm == "pre":
            self._through_norm(f"{stack}.final_norm", self._at(stream[-1]))
        for before, after in reversed(list(pairwise(stream))):
            block = after.removesuffix(".residual")
            layer, output = int(block.split(".")[1]), self._at(f"{block}.output")
            if info.norm == "post":
                self._through_norm(f"{block}_norm", self._at(before) + output)
            if block.endswith("feed_forward"):
                yield block, None, layer, None, self._along(output) - self._bias(f"{block}.contract")
                continue
            kind = next(k for k in info.attention if attention_site(k, layer, "residual") == after)
            self._bias(f"{block}.output")
            by_head = (self.direction @ self.model.output_weight(kind, layer)).view(info.heads, -1)
            values = (by_head * self._at(f"{block}.heads")).sum(-1).tolist()
            yield from ((block, kind, layer, head, values[head]) for head in reversed(range(info.heads)))
        inputs = [site for site in (f"{stack}.positions", f"{stack}.embeddings") if site in self.sites]
        if info.input_norm:
            self._through_norm(f"{stack}.input_norm", torch.stack([self._at(site) for site in inputs]).sum(0))
        yield from ((site, None, None, None, self._along(self._at(site))) for site in inputs)

    def _read_out(self) -> Tensor:
        parts, states, linear = self.model.parts, self._at(f"{self.stack}.output"), f"{self.stack}.linear"
        if self.question.direction is not None:
            slope, self.biases = self.question.direction
            return slope
        # BERT's head has a hidden layer. Each unit's gain is held still, as a norm's divisor is.
        self.direction = self.question.difference(parts[linear].weight.T)
        self.biases += self.question.difference(parts[linear].bias).item()
        before = parts[f"{linear}.transform"](states)
        after = parts[f"{self.stack}.0.feed_forward.activation"](before)
        self._through_norm(f"{linear}.norm", after)
        self.direction = self.direction * (after / before).nan_to_num()
        self._bias(f"{linear}.transform")
        return self.direction @ parts[f"{linear}.transform"].weight

    def _through_norm(self, name: str, x: Tensor) -> None:
        norm: Any = self.model.parts[name]
        self._bias(name)
        direction = self.direction * norm.weight
        if self.model.info.normaliser == "RMSNorm":
            self.direction = direction / (x.square().mean() + norm.variance_epsilon).sqrt()
        elif self.model.info.normaliser == "BatchNorm":  # its saved mean is one more bias
            self.direction = direction / (norm.running_var + norm.eps).sqrt()
            self.biases -= self._along(norm.running_mean)
        else:
            self.direction = (direction - direction.mean()) / (x.var(correction=0) + norm.eps).sqrt()

    def _bias(self, part: str) -> float:
        """Count the part's bias among the biases, and give it."""
        bias = getattr(self.model.parts[part], "bias", None)
        value = 0.0 if bias is None else self._along(bias)
        self.biases += value
        return value

    def _along(self, vector: Tensor) -> float:
        return (self.direction @ vector).item()

    def _at(self, site: str) -> Tensor:
        return self.sites[site][..., self.question.position, :].to(self.model.backend.device)
