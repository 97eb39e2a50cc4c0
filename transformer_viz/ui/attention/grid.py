"""Every head as a tile on a canvas, with the sentences above them. `grid.js` draws it."""

from collections.abc import Callable, Sequence
from pathlib import Path

import streamlit as st
from torch import Tensor

from transformer_viz.analysis.maps import AttentionMap
from transformer_viz.charts.overview import packed
from transformer_viz.charts.theme import ORANGE
from transformer_viz.probe import AblateHead
from transformer_viz.ui.attention.focus import Focus, describe_head

_SOURCES = {part: Path(__file__).with_suffix(f".{part}").read_text("utf-8") for part in ("js", "css")}


def head_grid(
    focus: Focus,
    stack: AttentionMap,
    on_pick: Callable[[int, int | None], None],
    *,
    hint: str,
    values: Tensor | None = None,
    order: Sequence[int] | None = None,
    opens: bool = True,
) -> None:
    """`on_pick(layer, head)` is a callback; `head` is None for a whole layer.

    `values`, `[layer, head]`, are printed under the tiles, and `order` lists its flat indices as they are
    to appear. Where a click `opens` a head, so do the arrow keys; otherwise they only move.
    """
    trace, (layers, heads) = focus.view.trace(), stack.weights.shape[:2]

    def tile(layer: int, head: int) -> dict[str, object]:
        value = "" if values is None else f"{values[layer, head].item():z.2f}".replace("-", "−")
        return {
            "layer": layer,
            "head": head,
            "name": f"Layer {layer}, head {head}",
            "caption": value if order is None else f"L{layer} H{head} {value}",
            "statistics": describe_head(trace, focus.kind, layer, head),
        }

    off = [edit for edit in focus.view.edits if isinstance(edit, AblateHead) and edit.kind == focus.kind]
    data = packed(stack) | {
        "tiles": [tile(*divmod(index, heads)) for index in order or range(layers * heads)],
        "ranked": order is not None,
        "opens": opens,
        "hint": hint,
        "accent": ORANGE,
        "marks": {"open": [focus.layer, focus.head], "off": [[edit.layer, edit.head] for edit in off]},
    }
    key = "head-grid" if opens else "switch-grid"

    def picked() -> None:
        if pick := st.session_state[key].get("picked"):
            on_pick(pick["layer"], pick["head"])

    mount = st.components.v2.component(
        "head_grid", html='<div class="overview"></div>', js=_SOURCES["js"], css=_SOURCES["css"]
    )
    mount(key=key, data=data, on_picked_change=picked)
