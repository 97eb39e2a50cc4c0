"""Every head as a tile, and the open one large beside them. `grid.js` and `open_head.js` draw them."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

import streamlit as st
from torch import Tensor

from transformer_viz.core.edits import AblateHead
from transformer_viz.core.trace import Trace
from transformer_viz.core.wording import decimal
from transformer_viz.views.attention.page_focus import Focus, describe_head
from transformer_viz.views.shared.maps import AttentionMap
from transformer_viz.views.shared.theme import ORANGE
from transformer_viz.views.shared.tiles import exact_weights, packed

_HERE = Path(__file__).parent
_SCRIPT = "".join((_HERE / f"{name}.js").read_text("utf-8") for name in ("maps", "open_head", "grid"))
_STYLE = (_HERE / "grid.css").read_text("utf-8")


class Pick(NamedTuple):
    layer: int
    head: int | None  # None is the whole layer
    off: list[AblateHead]  # every head of this kind that is to be off


def head_grid(
    focus: Focus,
    trace: Trace,
    stack: AttentionMap,
    on_pick: Callable[[Pick], None],
    *,
    hint: str,
    values: Tensor | None = None,
    order: Sequence[int] | None = None,
    opens: bool = True,
    large: AttentionMap | None = None,
) -> None:
    """`on_pick` is a callback. `large` is the open head's map, to draw beside the tiles.

    `values`, `[layer, head]`, are printed under the tiles, and `order` lists its flat indices as they are
    to appear. Where a click `opens` a head, so do the arrow keys; otherwise they only move.
    """
    layers, heads = stack.weights.shape[:2]

    def tile(layer: int, head: int) -> dict[str, object]:
        value = "" if values is None else decimal(values[layer, head].item())
        return {
            "layer": layer,
            "head": head,
            "name": f"Layer {layer}, head {head}",
            "caption": value if order is None else f"L{layer} H{head} {value}",
            "statistics": describe_head(trace, focus.kind, layer, head),
        }

    key = "head-grid" if opens else "switch-grid"
    off = [edit for edit in focus.view.edits if isinstance(edit, AblateHead) and edit.kind == focus.kind]
    data = packed(stack) | {
        "tiles": [tile(*divmod(index, heads)) for index in order or range(layers * heads)],
        "ranked": order is not None,
        "opens": opens,
        "hint": hint,
        "accent": ORANGE,
        "large": large is not None,
        "marks": {
            "open": [focus.layer, focus.head],
            "off": [[edit.layer, edit.head] for edit in off],
            "exact": exact_weights(large) if large else None,
            "answers": st.session_state.get(f"{key}-answers"),
        },
    }

    def picked() -> None:
        if pick := st.session_state[key].get("picked"):
            st.session_state[f"{key}-answers"] = pick["id"]
            on_pick(Pick(pick["layer"], pick["head"], [AblateHead(focus.kind, *at) for at in pick["off"]]))

    mount = st.components.v2.component(
        "head_grid", html='<div class="overview"></div>', js=_SCRIPT, css=_STYLE
    )
    mount(key=key, data=data, on_picked_change=picked)
