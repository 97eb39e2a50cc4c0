"""Equation 1 for one query of one head, one step at a time."""

from dataclasses import dataclass, field, replace

import pandas as pd
import torch
from torch import Tensor

from transformer_viz.backends.rotary import rotate
from transformer_viz.core.spec import ATTENTION, Kind, attention_site
from transformer_viz.core.trace import Trace
from transformer_viz.generate.model import Model
from transformer_viz.views.shared.maps import Axis, attention_map


@dataclass(frozen=True, eq=False)
class HeadSteps:
    """A head's inputs. Every step is worked out from them, so changing one shows what depends on it."""

    kind: Kind
    layer: int
    head: int
    query: int
    sharing: range  # the heads that have these keys and values
    key_axis: Axis
    q: Tensor  # [d_k]
    keys: Tensor  # [key, d_k]
    values: Tensor  # [key, d_v]
    visible: Tensor  # [key]
    divisor: float
    bias: Tensor | None = None  # [key]: T5's relative positions
    angles: Tensor | None = None  # [key, pair]: by which rotary positions have turned q and the keys
    factor: float = 1.0  # of any ScaleScores edits
    divide_late: bool = False  # divide the softmax's result instead of its input
    edited: dict[str, Tensor] = field(default_factory=dict)  # by site: what stands in for a step's result

    @property
    def products(self) -> Tensor:
        return self.edited.get("raw_scores", self.keys @ self.q)

    @property
    def divided(self) -> Tensor:
        return self.products if self.divide_late else self.products / self.divisor

    @property
    def scores(self) -> Tensor:
        biased = self.divided if self.bias is None else self.divided + self.bias
        return self.edited.get("scores", biased * self.factor)

    @property
    def masked(self) -> Tensor:
        return self.scores.masked_fill(~self.visible, -torch.inf)

    @property
    def weights(self) -> Tensor:
        return self.edited.get("weights", self.masked.softmax(-1) / (self.divisor if self.divide_late else 1))

    @property
    def output(self) -> Tensor:
        return self.edited.get("heads", self.weights @ self.values)

    def with_other_values(self) -> "HeadSteps":
        """The same head with random values of the same size."""
        noise = torch.randn(self.values.shape, generator=torch.Generator().manual_seed(0))
        return replace(self, values=noise * self.values.square().mean().sqrt())

    def unrotated(self) -> "HeadSteps":
        """The same head before rotary positions turned its query and keys."""
        if self.angles is None:
            return self
        q, keys = _turned(self.q, -self.angles[self.query]), _turned(self.keys, -self.angles)
        return replace(self, q=q, keys=keys, angles=None)

    def frame(self) -> pd.DataFrame:
        """A row for the query, one for each key and one for the output."""
        unrotated = None if self.angles is None else self.unrotated().products
        steps = {"q_dot_k_unrotated": unrotated, "q_dot_k": self.products}
        steps |= {"divided": self.divided, "position_bias": self.bias}
        steps |= {"score": self.scores, "masked": self.masked, "weight": self.weights}
        by_key = pd.DataFrame(
            {"row": "key", "token": self.key_axis.labels}
            | {name: step.numpy() for name, step in steps.items() if step is not None}
        ).join([_components(self.keys, "qk"), _components(self.values, "v")])
        query = _components(self.q[None], "qk").assign(row="query")
        output = _components(self.output[None], "v").assign(row="output")
        return pd.concat([query, by_key, output], ignore_index=True)[by_key.columns]


def head_steps(model: Model, trace: Trace, kind: Kind, layer: int, head: int, query: int) -> HeadSteps:
    """`model` is the one that made `trace`."""
    info, key_axis = model.info, attention_map(trace, kind).keys

    def site(name: str) -> Tensor:
        return trace.sites[attention_site(kind, layer, name)][head]

    edited = {
        name: site(name)[query]
        for name in ("raw_scores", "scores", "weights", "heads")
        if attention_site(kind, layer, name) in trace.edited_sites
    }
    # After a hook on the scores, the factor cannot be told from what the hook did.
    factor = 1.0 if "scores" in edited else trace.score_factor
    bias = angles = None
    if info.positions == "relative" and kind != "cross":
        bias = model.position_bias(ATTENTION[kind].queries, len(key_axis.labels))[head, query].cpu()
    if info.positions == "rotary" and (table := model.position_table(layer)) is not None:
        angles = table[: len(key_axis.labels)].cpu()
    group = info.heads // info.key_heads
    return HeadSteps(
        kind=kind,
        layer=layer,
        head=head,
        query=query,
        sharing=range(head - head % group, head - head % group + group),
        key_axis=key_axis,
        q=site("q")[query],
        keys=site("k"),
        values=site("v"),
        visible=trace.visible(kind)[query] & ~site("scores")[query].isneginf(),  # an edge may be cut
        divisor=info.score_divisor,
        bias=bias,
        angles=angles,
        factor=factor,
        edited=edited,
    )


def _turned(vectors: Tensor, angles: Tensor) -> Tensor:
    return rotate(vectors, angles.cos(), angles.sin())


def _components(vectors: Tensor, prefix: str) -> pd.DataFrame:
    return pd.DataFrame(vectors.numpy()).add_prefix(f"{prefix}_")
