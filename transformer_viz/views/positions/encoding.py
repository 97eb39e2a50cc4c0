"""§3.5: what a table of positions holds, and what it adds to a sentence."""

from collections.abc import Sequence

import pandas as pd
import torch
import torch.nn.functional as F
from torch import Tensor

from transformer_viz.core.errors import InputError
from transformer_viz.core.language import tr
from transformer_viz.core.trace import Trace
from transformer_viz.generate.model import Model
from transformer_viz.model.embeddings import sinusoids
from transformer_viz.store.checkpoint import load_tensors
from transformer_viz.store.runs import POSITIONS_FILE
from transformer_viz.views.shared.cells import cells
from transformer_viz.views.shared.choices import one_of
from transformer_viz.views.shared.twin_results import Twins


def frequencies(d_model: int) -> Tensor:
    """The radians by which each pair of a sine and a cosine turns from one position to the next."""
    return 10_000 ** -(torch.arange(0, d_model, 2, dtype=torch.float64) / d_model)


def rotation(offset: int, d_model: int) -> Tensor:
    """The one matrix R with R · PE(p) = PE(p + offset) for every position p."""
    angles = offset * frequencies(d_model)
    cos, sin = angles.cos(), angles.sin()
    return torch.block_diag(*torch.stack([cos, sin, -sin, cos], dim=-1).view(-1, 2, 2)).float()


def rotation_error(offset: int, d_model: int, positions: int) -> float:
    """The largest difference between R · PE(p) and PE(p + offset), over the first `positions` values of p."""
    table = sinusoids(positions + offset, d_model)
    return (table[:positions] @ rotation(offset, d_model).T - table[offset:]).abs().max().item()


def similarity_by_offset(table: Tensor, positions: Sequence[int], reach: int) -> pd.DataFrame:
    """PE(p) · PE(p + k) for each p in `positions`, and each k up to ±`reach` that stays inside the table."""
    rows = [
        (position, other - position, (table[position] @ table[other]).item())
        for position in positions
        for other in range(max(position - reach, 0), min(position + reach + 1, len(table)))
    ]
    return pd.DataFrame(rows, columns=["position", "offset", "dot_product"])


def cosine_similarities(table: Tensor) -> Tensor:
    """`[position, position]`."""
    directions = F.normalize(table, dim=-1)
    return directions @ directions.T


def learned_table(twins: Twins) -> Tensor:
    """The `[position, d_model]` table that the first seed of the learned-positions twin ended with."""
    return load_tensors(twins.folders("learned-positions")[0] / POSITIONS_FILE)["positions"].float()


def own_table(model: Model) -> Tensor:
    """`[position, dimension]`: the vectors that it adds or, where it rotates, each pair's cosine."""
    table = model.position_table()
    if table is None or model.info.positions == "relative":
        raise InputError(tr("{model} adds no position vectors to its embeddings.", model=model.name))
    return table.detach().cpu().cos() if model.info.positions == "rotary" else table.detach().cpu()


def own_vectors(model: Model) -> Tensor:
    """The same but, where it rotates, what becomes of a vector whose pairs all start as (1, 0)."""
    if model.info.positions != "rotary" or (angles := model.position_table()) is None:
        return own_table(model)
    return torch.cat([angles.cos(), angles.sin()], dim=-1).cpu()


def own_bias(model: Model) -> Tensor | None:
    """`[head, offset]`, if its positions are relative."""
    table = model.position_table()
    return table.detach().cpu() if table is not None and model.info.positions == "relative" else None


def speeds(d_model: int, model: Model | None = None) -> Tensor:
    """The radians a position of each pair: a rotary model's own, or else the paper's at `d_model`."""
    angles = model.position_table() if model and model.info.positions == "rotary" else None
    return frequencies(d_model) if angles is None else angles[1].double().cpu()


def own_similarity(model: Model, position: int | None = None) -> pd.DataFrame:
    """`similarity_by_offset` at three of the model's positions, of which `position` is the first."""
    table = own_vectors(model)[:256]
    step = min(len(table), 128) // 4
    first = step if position is None else one_of(range(len(table)), position, "position")
    at = [each for each in (first, first + step, first + 2 * step) if each < len(table)]
    return similarity_by_offset(table, sorted(set(at)), reach=30)


def input_terms(trace: Trace) -> dict[str, Tensor]:
    """The two terms that the first stack adds up, and their sum, each `[token, d_model]`."""
    stack = next(iter(trace.streams))
    embeddings, positions = trace.sites[f"{stack}.embeddings"], trace.sites[f"{stack}.positions"]
    return {"embedding": embeddings, "position": positions, "sum": embeddings + positions}


@torch.no_grad()
def turned_queries(model: Model, trace: Trace, head: int) -> dict[str, Tensor]:
    """One first-layer head's queries before and after their rotation, each `[token, d_k]`."""
    stack = model.info.stacks[0]
    read = model.normalised(f"{stack}.0.self_norm", trace.sites[f"{stack}.input"])
    queries = model.parts[f"{stack}.0.self.query"](read).unflatten(-1, (model.info.heads, -1))[:, head]
    queries = model.normalised(f"{stack}.0.self.query_norm", queries).cpu()
    turned = trace.sites[f"{stack}.0.self.q"][head]
    return {"query": queries, "turned": turned, "change": turned - queries}


def input_norms(trace: Trace, embedding_scale: float) -> pd.DataFrame:
    """The length of each source token's `stored` embedding, of its `scaled` one and of its `position`."""
    stack = next(iter(trace.streams))
    scaled = trace.sites[f"{stack}.embeddings"].norm(dim=-1)
    positions = trace.sites.get(f"{stack}.positions", torch.zeros(len(scaled), 1))  # T5 and Llama add none
    norms = {"stored": scaled / embedding_scale, "scaled": scaled, "position": positions.norm(dim=-1)}
    return pd.DataFrame({"token": trace.source_tokens} | {name: x.numpy() for name, x in norms.items()})


def initial_norms(d_model: int) -> dict[str, float]:
    """The same three lengths before training: means over rows drawn from N(0, 1/d_model), and sinusoids."""
    rows = torch.randn(1000, d_model, generator=torch.Generator().manual_seed(0)) / d_model**0.5
    stored = rows.norm(dim=-1).mean().item()
    position = sinusoids(100, d_model).norm(dim=-1).mean().item()
    return {"stored": stored, "scaled": stored * d_model**0.5, "position": position}


def bias_by_offset(table: Tensor, reach: int) -> pd.DataFrame:
    """A `[head, offset]` table out to ±`reach`, with the columns `head`, `offset` and `bias`."""
    bias = cells(table, "head", "offset", "bias")
    bias["offset"] -= table.size(1) // 2
    return bias[bias["offset"].abs() <= reach]
