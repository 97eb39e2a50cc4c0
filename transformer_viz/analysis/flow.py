"""How information reaches one token: the information flow routes of Ferrando and Voita (2024).

Each sub-layer ends in a sum: the residual, plus a feed-forward block's output or a vector from each head
and key. A term's share of that sum is how much nearer it is to the sum than nothing would be, in the L1 norm.
"""

from numbers import Integral
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from transformer_viz.core.errors import InputError
from transformer_viz.core.pauses import pause
from transformer_viz.core.spec import ATTENTION, Kind, Stack, attention_site
from transformer_viz.core.trace import Trace
from transformer_viz.generate.model import Model, Target

_AT_ONCE = 2**18  # numbers, so that they stay in the processor's cache


def flow(model: Model, text: str, target: Target = None, position: int = 0) -> pd.DataFrame:
    """Every edge by which something reaches the output's token at `position`, from the token backwards.

    `share` is the edge's part in the node that it enters, and `flow` its part in all that reaches the token.
    `kind` is a kind of attention, "feed_forward" or "residual", and `head` the head that carries most.
    """
    trace = model.trace(text, model.predict(text) if target is None else target)
    if not (rows := trace.target_rows):
        raise InputError("The model gives no output for this text, so there is no token to reach.")
    if not isinstance(position, Integral) or not -len(rows) <= position < len(rows):
        raise InputError(f"position must be from 0 to {len(rows) - 1}, not {position!r}.")
    return route(model, trace, rows[position])


class _Edges(NamedTuple):
    """Those between two sites: `[to position, from position]`, or `[position]` within one token."""

    from_site: str
    to_site: str
    kind: str
    layer: int
    share: Tensor
    flow: Tensor
    head: Tensor | None = None


@torch.inference_mode()
def route(model: Model, trace: Trace, row: int) -> pd.DataFrame:
    """`flow`'s table, for what the last stack gives at position `row`."""
    info, groups = model.info, []
    reach = {site: torch.zeros(value.size(-2)) for site, value in trace.sites.items() if _is_node(site)}
    reach[f"{info.stacks[-1]}.output"][row] = 1

    def link(start: str, end: str, kind: str, layer: int, share: Tensor, head: Tensor | None = None) -> None:
        carried = share * reach[end] if head is None else share * reach[end][:, None]
        reach[start] += carried if head is None else carried.sum(0)
        groups.append(_Edges(start, end, kind, layer, share, carried, head))

    for stack in reversed(info.stacks):
        *stream, output = (site for site in reach if site.startswith(stack))
        link(stream[-1], output, "residual", info.layers(stack) - 1, torch.ones_like(reach[output]))
        for before, after in zip(stream[-2::-1], stream[:0:-1], strict=True):
            pause()
            _, number, sublayer, _ = after.split(".")
            layer, read = int(number), info.input_site(stack, int(number), sublayer)
            if sublayer == "feed_forward":
                terms = torch.stack([trace.sites[before], trace.sites[f"{stack}.{layer}.{sublayer}.output"]])
                kept, added = _shares(_nearness(terms, terms.sum(0)))
                link(read, after, sublayer, layer, added)
            else:
                kind: Kind = "cross" if sublayer == "cross" else stack
                kept, by_head = head_shares(model, trace, kind, layer, reach[after].nonzero()[:, 0].tolist())
                start = "encoder.output" if kind == "cross" else read
                link(start, after, kind, layer, by_head.sum(0), by_head.max(0).indices)
            link(before, after, "residual", layer, kept)
    return _table(groups, trace)


@torch.inference_mode()
def head_shares(
    model: Model, trace: Trace, kind: Kind, layer: int, queries: list[int]
) -> tuple[Tensor, Tensor]:
    """The residual's share, `[query]`, and each `[head, query, key]`'s. Only `queries` are filled in."""
    info, place, sites = model.info, ATTENTION[kind], trace.sites
    weights, values = (sites[attention_site(kind, layer, name)] for name in ("weights", "v"))
    residual = sites[info.input_site(place.queries, layer, place.sublayer)]
    whole = residual + sites[attention_site(kind, layer, "output")]
    by_head = model.output_weight(kind, layer).to(values).T.unflatten(0, (info.heads, -1))
    written = values @ by_head  # [head, key, d_model]: what a key would add at full weight
    if info.output_norm:
        norm: Any = model.parts[attention_site(kind, layer, "output_norm")]
        mean_square = (weights @ written).sum(0).square().mean(-1, keepdim=True)
        weights, written = weights / (mean_square + norm.variance_epsilon).sqrt(), written * norm.weight.cpu()
    near, step = torch.zeros_like(weights), max(1, _AT_ONCE // written.numel())
    for start in range(0, len(queries), step):
        rows = queries[start : start + step]
        keys = slice(rows[-1] + 1 if place.causal else None)
        sums = whole[rows, None]
        apart = torch.addcmul(sums, weights[:, rows, keys, None], written[:, None, keys], value=-1)
        near[:, rows, keys] = sums.abs().sum(-1) - apart.abs_().sum(-1)
    near, kept = near.clamp(min=0) * (weights > 0), _nearness(residual, whole) + 1e-12
    total = kept + near.sum((0, 2))
    return kept / total, near / total[:, None]


def _nearness(terms: Tensor, whole: Tensor) -> Tensor:
    return (whole.abs().sum(-1) - (whole - terms).abs().sum(-1)).clamp(min=0)


def _shares(nearness: Tensor) -> tuple[Tensor, Tensor]:
    """Of the residual and one other term. Where neither is near the sum, the residual takes all."""
    added = nearness[1] / nearness.sum(0).clamp(min=1e-12)
    return 1 - added, added


def _is_node(site: str) -> bool:
    return site.endswith((".input", ".residual", "coder.output"))


def _table(groups: list[_Edges], trace: Trace) -> pd.DataFrame:
    tokens: dict[Stack | str, np.ndarray] = {
        stack: np.array(stream.tokens, dtype=object) for stack, stream in trace.streams.items()
    }
    numbers = []
    for edges in groups:
        at = edges.flow.numpy().nonzero()
        head = np.full(len(at[0]), -1) if edges.head is None else edges.head.numpy()[at]
        start, end = (tokens[site.partition(".")[0]] for site in (edges.from_site, edges.to_site))
        numbers.append(
            (at[-1], start[at[-1]], at[0], end[at[0]], edges.share.numpy()[at], edges.flow.numpy()[at], head)
        )
    start, start_token, end, end_token, share, carried, head = map(np.concatenate, zip(*numbers, strict=True))
    counts = [len(each[0]) for each in numbers]
    from_site, to_site, kind, layer = (
        np.repeat(np.array(column, dtype=object), counts) for column in list(zip(*groups, strict=True))[:4]
    )
    return pd.DataFrame(
        {"from_site": from_site, "from_position": start, "from_token": start_token}
        | {"to_site": to_site, "to_position": end, "to_token": end_token, "share": share, "flow": carried}
        | {"kind": kind, "layer": layer.astype(int), "head": pd.arrays.IntegerArray(head, head < 0)}
    )
