"""Every head as a tile, and the open one large beside them. `grid.js` and `open_head.js` draw them."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import streamlit as st
from torch import Tensor

from transformer_viz.core.edits import AblateHead
from transformer_viz.core.language import marked, tr_labels
from transformer_viz.core.spec import Kind
from transformer_viz.core.wording import decimal
from transformer_viz.views.attention.page_focus import Focus
from transformer_viz.views.shared.maps import AttentionMap
from transformer_viz.views.shared.theme import ORANGE
from transformer_viz.views.shared.tiles import exact_weights, packed

Grid = dict[str, Any]

_HERE = Path(__file__).parent
_SCRIPT = "".join((_HERE / f"{name}.js").read_text("utf-8") for name in ("maps", "open_head", "grid"))
_KINDS = (_HERE / "kinds.mjs").read_text("utf-8")
_STYLE = (_HERE / "grid.css").read_text("utf-8")
_WORDING = {  # the scripts fill in the fields
    "name": marked("Layer {layer}, head {head}"),
    "mean": marked("Layer {layer}, mean of its heads"),
    "isOff": marked("{name} (off)"),
    "off": marked("off"),
    "head": marked("head {head}"),
    "layer": marked("layer {layer}"),
    "openLayer": marked("Open the mean of this layer's heads"),
    "switchLayer": marked("Switch this whole layer off or on"),
    "attends": marked("{name}: “{query}” attends most to “{key}”."),
    "zoomIn": marked("Drag over a part to zoom in."),
    "zoomOut": marked("Double-click to zoom out."),
}


class Pick(NamedTuple):
    layer: int
    head: int | None  # None is the whole layer
    off: list[AblateHead]  # every head of this kind that is to be off


def grid_of(
    focus: Focus,
    stack: AttentionMap,
    *,
    hint: str,
    values: Tensor,
    measure: str,
    order: Sequence[int] | None = None,
    opens: bool = True,
    large: AttentionMap | None = None,
) -> Grid:
    """`large` is the open head's map, to draw beside the tiles.

    `values`, `[layer, head]`, are each head's `measure`, and `order` lists its flat indices as they are
    to appear. Where a click `opens` a head, so do the arrow keys; otherwise they only move.
    """
    off = [edit for edit in focus.view.edits if isinstance(edit, AblateHead) and edit.kind == focus.kind]
    return packed(stack) | {
        "values": [decimal(value) for value in values.flatten().tolist()],
        "valueName": measure,
        "order": order,
        "opens": opens,
        "hint": hint,
        "wording": tr_labels(_WORDING),
        "accent": ORANGE,
        "large": large is not None,
        "marks": {
            "open": [focus.layer, focus.head],
            "off": [[edit.layer, edit.head] for edit in off],
            "exact": exact_weights(large) if large else None,
        },
    }


def show_grid(grid: Grid, kind: Kind, on_pick: Callable[[Pick], None]) -> None:
    """`on_pick` is a callback."""
    key = "head-grid" if grid["opens"] else "switch-grid"

    def picked() -> None:
        if pick := st.session_state[key].get("picked"):
            st.session_state[f"{key}-answers"] = pick["id"]
            on_pick(Pick(pick["layer"], pick["head"], [AblateHead(kind, *at) for at in pick["off"]]))

    mount = st.components.v2.component(
        "head_grid", html='<div class="overview"></div>', js=_SCRIPT, css=_STYLE
    )
    marks = grid["marks"] | {"answers": st.session_state.get(f"{key}-answers")}
    mount(key=key, data=grid | {"marks": marks}, on_picked_change=picked)


def send_ahead(grids: Sequence[Grid]) -> None:
    """One for each kind of attention. They stay the same from click to click, so they are sent once."""
    st.components.v2.component("every_kind", js=_KINDS)(key="every-kind", data=list(grids))
