"""Which steps a model has, in the order in which it computes them."""

from collections.abc import Callable, Sequence
from typing import Any

from transformer_viz.core.spec import Stack
from transformer_viz.views.walkthrough import telling_attention, telling_input, telling_output
from transformer_viz.views.walkthrough.equations import equations
from transformer_viz.views.walkthrough.prose import Prose, Telling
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
_OF_THE_LAST_STACK = ("mask", "cross")


def steps(tour: Tour) -> list[dict[str, Any]]:
    """`prose` has what is said of each token that the step can follow, as indices into its `parts`."""
    lines = equations(tour.info)
    tours = {
        stack: [tour.following(stack, row) for row in range(len(stream.ids))]
        for stack, stream in tour.trace.streams.items()
    }

    def step(name: str) -> dict[str, Any]:
        tell, parts = _TELLINGS[name], dict[tuple[str, str], int]()

        def indexed(prose: Prose) -> list[int]:
            return [parts.setdefault(part, len(parts)) for part in prose if part[1]]

        prose = {
            stack: {str(row): indexed(tell(tours[stack][row]).prose) for row in rows}
            for stack, rows in _followable(tour, name).items()
        }
        opening = _opening(tour, name)
        told = tell(opening)
        return {
            "name": name,
            "title": told.title,
            "prose": prose,
            "parts": list(parts),
            "equations": lines[name],
            "followed": opening.followed,
            "link": {"page": told.link, "parameters": told.parameters},
        }

    return list(map(step, _names(tour)))


def _names(tour: Tour) -> list[str]:
    has = {
        "mask": tour.masked,
        "cross": tour.cross,
        "logits": tour.info.classes,
        "next": tour.trace.target.ids and not tour.info.labels,
    }
    names = [name for name in _TELLINGS if has.get(name, True)]
    if tour.task.continues:  # its mask is part of the head that is taken apart
        names.remove("mask")
        names.insert(names.index("softmax"), "mask")
    return names


def _followable(tour: Tour, name: str) -> dict[Stack, Sequence[int]]:
    if name == "next":
        return {tour.last: tour.trace.target_rows}
    if name == "logits":
        return {tour.last: tour.scored_rows}
    own = tour.last if name in _OF_THE_LAST_STACK else tour.first
    stacks = tour.info.stacks if name == "overview" else [own]
    return {stack: range(len(tour.trace.streams[stack].ids)) for stack in stacks}


def _opening(tour: Tour, name: str) -> Tour:
    """Until the visitor picks a token. The last has no future for the mask to hide."""
    if name == "mask" and tour.task.continues and tour.row == len(tour.trace.read.ids) - 1:
        return tour.following(tour.last, tour.row // 2)
    return tour
