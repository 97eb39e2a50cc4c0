"""The parts of a route that can be opened, and their spelling in the address."""

from typing import NamedTuple

import pandas as pd

from transformer_viz.core.edits import CutEdge
from transformer_viz.core.spec import ATTENTION, KINDS, Kind, ModelSpec, Stack
from transformer_viz.core.trace import Trace


class Edge(NamedTuple):
    """From one token to another, in all heads of a layer."""

    kind: Kind
    layer: int
    query: int
    key: int

    @classmethod
    def of(cls, cut: CutEdge) -> "Edge":
        return cls(cut.kind, cut.layer, cut.query, cut.key)

    def cut(self, head: int) -> CutEdge:
        return CutEdge(self.kind, self.layer, head, self.query, self.key)


class Block(NamedTuple):
    """A feed-forward block, at one position."""

    stack: Stack
    layer: int
    position: int


Part = Edge | Block


def spell(part: Part) -> str:
    return ".".join(map(str, part))


def parse(spelling: str, info: ModelSpec, trace: Trace) -> Part | None:
    """None for a part that this pass does not have."""
    name, *rest = spelling.split(".")
    kind = next((each for each in info.attention if each == name), None)
    if (
        kind is None
        or len(rest) not in (2, 3)
        or not all(each.isdecimal() and len(each) < 5 for each in rest)
    ):
        return None
    (layer, *places), visible = map(int, rest), trace.visible(kind)
    if layer >= info.layers(kind) or any(at >= size for at, size in zip(places, visible.shape, strict=False)):
        return None
    if len(places) == 1:
        return Block(ATTENTION[kind].queries, layer, places[0])
    return Edge(kind, layer, *places) if visible[places[0], places[1]] else None


def strongest(route: pd.DataFrame, count: int) -> dict[Part, float]:
    """The `count` strongest edges between tokens, with their flow. Blocks join them if they are as strong,
    or stand at the position that answers."""
    crossing = (route["kind"] == "cross") | (route["from_position"] != route["to_position"])
    edges = route[route["kind"].isin(KINDS) & crossing].nlargest(count, "flow")
    blocks = route[(route["kind"] == "feed_forward") & (route["flow"] >= edges["flow"].min())]
    last = route.iloc[0]  # into the last stack's output, at the position that answers
    found: dict[Part, float] = {
        Edge(row["kind"], row["layer"], row["to_position"], row["from_position"]): row["flow"]
        for row in edges.to_dict("records")
    }
    for layer in range(last["layer"] + 1):
        block = Block(last["to_site"].partition(".")[0], layer, int(last["to_position"]))
        found[block] = flow_of(route, block)
    for row in blocks.to_dict("records"):
        found[Block(row["to_site"].partition(".")[0], row["layer"], row["to_position"])] = row["flow"]
    return found


def flow_of(route: pd.DataFrame, part: Part) -> float:
    if isinstance(part, Edge):
        own = (route["kind"] == part.kind) & (route["from_position"] == part.key)
    else:
        own = (route["kind"] == "feed_forward") & route["to_site"].str.startswith(part.stack)
    return route.loc[own & (route["layer"] == part.layer) & (route["to_position"] == part[2]), "flow"].sum()
