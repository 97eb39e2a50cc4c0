"""The numbers that the browser draws. `browser/tensors.js` reads them."""

import base64
from typing import Any

import torch
from torch import Tensor

from transformer_viz.core.spec import ATTENTION, Stack
from transformer_viz.core.trace import Trace
from transformer_viz.views.walkthrough.tour import Look, Tour, clarity, labels

SHOWN_NUMBERS = 96  # of each vector; more would not fit across the picture
CANDIDATES = 8
_SHOWN_PER_LAYER = 24
_LINKS = 2  # of each token in each layer


def arrays(tour: Tour) -> dict[str, Any]:
    trace, looks = tour.trace, {"main": tour.main, "masked": tour.masked, "cross": tour.cross}
    return {
        "tokens": {stack: _tokens(trace, stack) for stack in trace.streams},
        "vectors": {name: vectors(each) for name, each in _along_the_way(tour).items()}
        | {"hidden": _busiest_units(tour)},
        "looks": {name: _look(look) for name, look in looks.items() if look},
        "heads": {
            "weights": weights(tour.site("self.weights")),
            "outputs": vectors(tour.site("self.heads"), max(2, 2 * SHOWN_NUMBERS // tour.info.heads)),
        },
        "layers": {stack: _layers(tour, stack) for stack in trace.streams},
        "positions": _positions_within_attention(tour),
        "candidates": _candidates(tour),
        "written": [{"label": label, "probability": p} for label, p in map(tour.written, trace.target_rows)],
        "partners": {
            stack: [tour.following(stack, row).followed for row in range(len(stream.ids))]
            for stack, stream in trace.streams.items()
        },
        "writtenRows": trace.target_rows,
    }


def every_head(trace: Trace) -> list[dict[str, Any]]:
    return [
        {"kind": kind, "queries": ATTENTION[kind].queries, "keys": ATTENTION[kind].keys}
        | {"weights": weights(stack)}
        for kind, stack in trace.attention.items()
    ]


def exact(tensor: Tensor) -> dict[str, Any]:
    return _packed(tensor.shape, "float32", tensor.float().numpy(force=True).astype("<f4").tobytes())


def weights(tensor: Tensor) -> dict[str, Any]:
    """Numbers from 0 to 1, in a byte each."""
    levels = (tensor.clamp(0, 1) * 255).round().byte()
    return _packed(tensor.shape, "uint8", levels.numpy(force=True).tobytes())


def vectors(tensor: Tensor, shown: int = SHOWN_NUMBERS) -> dict[str, Any]:
    """The first numbers of each, and how many there are in all."""
    return exact(tensor[..., :shown]) | {"length": tensor.size(-1)}


def _packed(shape: torch.Size, number_type: str, content: bytes) -> dict[str, Any]:
    return {"shape": list(shape), "type": number_type, "base64": base64.b64encode(content).decode()}


def _tokens(trace: Trace, stack: Stack) -> list[dict[str, Any]]:
    stream = trace.streams[stack]
    each = zip(labels(stream), stream.ids, stream.special, strict=True)
    return [{"label": label, "id": id_, "special": special} for label, id_, special in each]


def _along_the_way(tour: Tour) -> dict[str, Tensor]:
    sites, first = tour.trace.sites, tour.first
    x, attended = tour.states(first)[tour.main.layer], tour.site("self.output")
    found = {
        "embedding": sites[f"{first}.embeddings"],
        "input": sites[f"{first}.input"],
        "x": x,
        "attended": attended,
        "sum": x + attended,
        "residual": tour.site("self.residual"),
        "fed": tour.site("feed_forward.output"),
        "passed": tour.site("feed_forward.residual"),
        "output": sites[f"{tour.last}.output"],
    }
    if f"{first}.positions" in sites:
        found["position"] = sites[f"{first}.positions"]
    if tour.info.norm == "pre":
        found["normed"] = tour.model.normalised(f"{first}.{tour.main.layer}.self_norm", x)
    if tour.cross:
        found["memory"] = sites["encoder.output"]
    return found


def _busiest_units(tour: Tour) -> dict[str, Any]:
    """After a ReLU nearly all are zero, so the first ones would often show nothing."""
    hidden = tour.site("feed_forward.hidden")
    activity = hidden.abs().mean(0) + hidden[tour.main.query].abs() / 4
    units = activity.topk(min(SHOWN_NUMBERS, len(activity))).indices.sort().values
    return exact(hidden[:, units]) | {"length": len(activity)}


def _look(look: Look) -> dict[str, Any]:
    attention, scores = ATTENTION[look.kind], look.site("scores")
    cut = scores.isinf()  # by an edit
    return (
        {"kind": look.kind, "layer": look.layer, "head": look.head}
        | {"queries": attention.queries, "keys": attention.keys}
        | {name: vectors(look.site(name)) for name in ("q", "k", "v", "heads")}
        | {name: exact(look.site(name)) for name in ("raw_scores", "weights")}
        | {"scores": exact(scores.masked_fill(cut, 0)), "cut": cut.nonzero().tolist()}
    )


def _layers(tour: Tour, stack: Stack) -> dict[str, Any]:
    """The vectors between the layers, and each token's strongest links in each layer's clearest head."""
    maps = tour.trace.attention[stack]
    heads = clarity(tour.trace, stack).amax(-1).mean(-1).argmax(-1)
    if stack == tour.first:
        heads[tour.main.layer] = tour.main.head
    strongest = maps[torch.arange(len(maps)), heads].topk(min(_LINKS, maps.size(-1)))
    return {
        "states": vectors(torch.stack(tour.states(stack)), _SHOWN_PER_LAYER),
        "heads": heads.tolist(),
        "keys": strongest.indices.tolist(),
        "weights": weights(strongest.values),
    }


def _positions_within_attention(tour: Tour) -> dict[str, Any] | None:
    """Rotary positions' `[position, pair]` angles, or the main head's `[query, key]` relative bias."""
    length = len(tour.trace.source.ids)
    if tour.info.positions == "relative":
        return exact(tour.model.position_bias(tour.first, length)[tour.main.head])
    if tour.info.positions == "rotary" and (angles := tour.model.position_table(tour.main.layer)) is not None:
        return exact(angles[:length])
    return None


def _candidates(tour: Tour) -> list[list[dict[str, Any]]]:
    """Each row's likeliest tokens. The one chosen is among them, however unlikely."""
    found: list[list[dict[str, Any]]] = []
    for row, logits in enumerate(() if tour.trace.logits is None else tour.trace.logits):
        if row not in tour.scored_rows:
            found.append([])
            continue
        ids, chosen = logits.topk(min(CANDIDATES, len(logits))).indices.tolist(), tour.chosen(row)
        if chosen is not None and chosen not in ids:
            ids[-1] = chosen
        each = zip(ids, logits[ids].tolist(), logits.softmax(-1)[ids].tolist(), strict=True)
        found.append(
            [
                {"label": tour.label_of(id_), "logit": logit, "probability": share, "chosen": id_ == chosen}
                for id_, logit, share in each
            ]
        )
    return found
