"""Two small experiments on the loaded model: how its heads differ, and what its mask keeps out."""

from collections.abc import Sequence

import pandas as pd
import plotly.graph_objects as go
import torch
from torch import Tensor

from transformer_viz.backends.passes import Example
from transformer_viz.core.edits import Edit, Hook
from transformer_viz.core.language import tr
from transformer_viz.core.spec import Stack
from transformer_viz.core.trace import Trace
from transformer_viz.core.words import token_label
from transformer_viz.generate.model import Model
from transformer_viz.views.shared.theme import BLUE, ORANGE, styled, token_axis


def unlike_heads(weights: Tensor, count: int = 3) -> tuple[int, list[int]]:
    """Of `[layer, head, query, key]`, the layer whose heads differ most, and its most unlike heads."""
    distances = torch.cdist(weights.flatten(2), weights.flatten(2), p=1)
    layer = int(distances.mean((1, 2)).argmax())
    heads = [int(distances[layer].sum(1).argmax())]
    while len(heads) < min(count, weights.size(1)):
        nearest = distances[layer, heads].amin(0)
        nearest[heads] = -1
        heads.append(int(nearest.argmax()))
    return layer, sorted(heads)


@torch.no_grad()
def blanking_effect(model: Model, trace: Trace, stack: Stack, edits: Sequence[Edit] = ()) -> pd.DataFrame:
    """Blank the stack's middle token. Each token's `change` is how far its output moves, over its length."""
    tokens = trace.streams[stack].tokens
    middle = len(tokens) // 2
    streams = model.batch([Example({name: stream.ids for name, stream in trace.streams.items()}, [], [])])

    def blank(embeddings: Tensor, site: str) -> Tensor:
        return embeddings.index_fill(1, torch.tensor([middle], device=embeddings.device), 0)

    def output(*more: Edit) -> Tensor:
        seen: list[Tensor] = []
        model.forward(streams, [*edits, *more, Hook(f"{stack}.output", lambda value, _: seen.append(value))])
        return seen[0][0].float().cpu()

    before, after = output(), output(Hook(f"{stack}.embeddings", blank))
    change = (after - before).norm(dim=-1) / before.norm(dim=-1)
    blanked = [position == middle for position in range(len(tokens))]
    return pd.DataFrame({"token": tokens, "blanked": blanked, "change": change.numpy()})


def blanking_chart(effect: pd.DataFrame) -> go.Figure:
    bars = go.Bar(
        y=effect["change"],
        marker_color=[ORANGE if blanked else BLUE for blanked in effect["blanked"]],
        text=["0" if change == 0 else "" for change in effect["change"]],
        textposition="outside",
        hovertemplate="%{x}: %{y:.2%}<extra></extra>",
    )
    return styled(
        go.Figure(bars),
        height=280,
        margin_t=8,
        xaxis=token_axis([token_label(token) for token in effect["token"]], tr("Token read"), tickangle=-45),
        yaxis={"title": tr("Change in its output"), "tickformat": ".0%", "rangemode": "tozero"},
    )
