"""Every head of every layer at once, as one figure or as bytes for a canvas."""

import base64

import numpy as np
import plotly.graph_objects as go
import torch.nn.functional as F
from plotly.colors import hex_to_rgb

from transformer_viz.core.language import tr
from transformer_viz.views.shared.map_charts import KEY, QUERY, axis_labels, axis_title, opacity, scale_top
from transformer_viz.views.shared.maps import AttentionMap
from transformer_viz.views.shared.theme import BLUE, WEIGHT_SCALE, escape, of_heads, styled, token_axis

_OPACITIES = [round(255 * opacity(level / 255)) for level in range(256)]


def overview(stack: AttentionMap, height: int | None = None) -> go.Figure:
    """A `[layer, head, query, key]` stack as one tiled heatmap, with layers down and heads across."""
    layers, heads, queries, keys = stack.weights.shape
    gap_below, gap_beside = 1 + queries // 12, 1 + keys // 12
    tiles = F.pad(stack.weights, (0, gap_beside, 0, gap_below), value=np.nan)
    tiled = tiles.transpose(1, 2).flatten(0, 1).flatten(1)[:-gap_below, :-gap_beside]
    head_names = [tr("head {head}", head=head) for head in range(heads)]
    layer_names = [tr("layer {layer}", layer=layer) for layer in range(layers)]
    cells = go.Heatmap(
        z=tiled.numpy(force=True),
        x=_places(head_names, axis_labels(stack.keys), gap_beside),
        y=_places(layer_names, axis_labels(stack.queries), gap_below),
        coloraxis="coloraxis",
        hoverongaps=False,
        hovertemplate=f"%{{y}} → %{{x}}<br>{stack.measure} <b>%{{z:.4f}}</b><extra></extra>",
    )
    return styled(
        of_heads(go.Figure(cells), [(stack.kind, None, None)]),
        height=height or 110 + max(min(90 * layers, 600), 24 * layers),
        margin_t=8,
        coloraxis={"colorscale": WEIGHT_SCALE, "cmin": 0, "cmax": scale_top(stack)},
        coloraxis_colorbar_title=stack.measure,
        xaxis=_tile_axis(head_names, keys, gap_beside, axis_title(stack.keys, KEY)),
        yaxis=_tile_axis(layer_names, queries, gap_below, axis_title(stack.queries, QUERY)),
        yaxis_autorange="reversed",
    )


def packed(stack: AttentionMap) -> dict[str, object]:
    """The same stack for a canvas to draw: one byte for each weight, and the opacity of each byte."""
    top = scale_top(stack)
    levels = (stack.weights * (255 / top)).round().byte().numpy(force=True)
    return {
        "weights": base64.b64encode(levels.tobytes()).decode(),
        "heads": stack.weights.size(1),
        "queries": axis_labels(stack.queries),
        "keys": axis_labels(stack.keys),
        "queryTitle": axis_title(stack.queries, QUERY),
        "keyTitle": axis_title(stack.keys, KEY),
        "measure": stack.measure,
        "top": top,
        "colour": hex_to_rgb(BLUE),
        "opacities": _OPACITIES,
    }


def exact_weights(shown: AttentionMap) -> str:
    """One map for the same canvas, as float32."""
    return base64.b64encode(shown.weights.numpy(force=True).astype("<f4").tobytes()).decode()


def _places(names: list[str], labels: list[str], gap: int) -> list[str]:
    """What hovering shows. Each is unique, or plotly would merge the rows of a repeated word."""
    padded = [*labels, *[""] * gap]
    places = [f"{escape(label)} ({name}, #{at})" for name in names for at, label in enumerate(padded)]
    return places[:-gap]


def _tile_axis(names: list[str], size: int, gap: int, title: str) -> dict[str, object]:
    # Between two cells, so that a tick's text never stands in for a cell's when hovering.
    middles = [tile * (size + gap) + (size - 1) / 2 + 0.01 for tile in range(len(names))]
    return token_axis(names, title, type="category", tickvals=middles)
