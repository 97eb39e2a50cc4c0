"""Which steps a model has, in the order in which it computes them."""

from collections.abc import Callable
from typing import Any

from transformer_viz.views.walkthrough import telling_attention, telling_input, telling_output
from transformer_viz.views.walkthrough.equations import equations
from transformer_viz.views.walkthrough.prose import Telling
from transformer_viz.views.walkthrough.tour import Tour

_TELLINGS: dict[str, Callable[[Tour], Telling]] = {  # by the step's name in the URL
    "overview": telling_input.overview,
    "tokens": telling_input.tokens,
    "embeddings": telling_input.embeddings,
    "positions": telling_input.positions,
    "qkv": telling_attention.qkv,
    "scores": telling_attention.scores,
    "scale": telling_attention.scale,
    "softmax": telling_attention.softmax,
    "values": telling_attention.values,
    "heads": telling_attention.heads,
    "add_norm": telling_output.add_norm,
    "feed_forward": telling_output.feed_forward,
    "stack": telling_output.stack,
    "mask": telling_attention.mask,
    "cross": telling_attention.cross,
    "logits": telling_output.logits,
    "next": telling_output.next_token,
}


def steps(tour: Tour) -> list[dict[str, Any]]:
    lines = equations(tour.info)

    def step(name: str) -> dict[str, Any]:
        told = _TELLINGS[name](tour)
        return {
            "name": name,
            "title": told.title,
            "prose": told.prose,
            "equations": lines[name],
            "followed": _followed(tour, name),
            "link": {"page": told.link, "parameters": told.parameters},
        }

    return list(map(step, _names(tour)))


def _names(tour: Tour) -> list[str]:
    has = {"mask": tour.masked, "cross": tour.cross, "logits": tour.info.classes, "next": tour.written}
    names = [name for name in _TELLINGS if has.get(name, True)]
    if tour.info.shape == "decoder":  # its mask is part of the head that is taken apart
        names.remove("mask")
        names.insert(names.index("softmax"), "mask")
    return names


def _followed(tour: Tour, name: str) -> dict[str, int]:
    """In each stack, the token that the step's words are about."""
    rows = {tour.first: tour.main.query, tour.info.stacks[-1]: tour.row}
    if name == "mask" and tour.masked:
        rows["decoder"] = tour.masked.query
    if name == "cross" and tour.cross:
        rows["encoder"] = tour.cross.key
    return {str(stack): row for stack, row in rows.items()}
