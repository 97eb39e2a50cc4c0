"""Stacks of maps as HTML with no script: a click on any head enlarges it between the tokens."""

import base64
import io
from collections.abc import Mapping
from html import escape
from pathlib import Path
from uuid import uuid4

import numpy as np
from PIL import Image
from torch import Tensor

from transformer_viz.core.language import current_language, tr
from transformer_viz.views.shared.map_charts import KEY, QUERY, axis_labels, axis_title, opacity
from transformer_viz.views.shared.maps import AttentionMap, Axis, head_name
from transformer_viz.views.shared.theme import BLUE

_MOST_LABELS = 64  # past this, labels have no room, and weights are too thin to see on a scale up to 1
_OPACITIES = np.array([round(255 * opacity(level / 255)) for level in range(256)], np.uint8)


def document(stacks: Mapping[str, AttentionMap]) -> str:
    title = tr("Attention")
    return (
        f"<!doctype html><html lang={current_language()}><meta charset=utf-8>"
        "<meta name=viewport content='width=device-width'><meta name=color-scheme content='light dark'>"
        f"<title>{title}</title>{stacks_html(stacks)}</html>"
    )


def stacks_html(stacks: Mapping[str, AttentionMap]) -> str:
    style = Path(__file__).with_name("watched.css").read_text("utf-8")
    last = len(stacks) - 1
    sections = "".join(_section(*each, is_open=at == last) for at, each in enumerate(stacks.items()))
    return f"<style>{style}</style><div class='tv-maps tex2jax_ignore mathjax_ignore'>{sections}</div>"


def plain(text: str) -> str:
    """Each `$` gets an element of its own, which no notebook's MathJax pairs with another."""
    return escape(text).replace("$", "<span>$</span>")


def _section(name: str, stack: AttentionMap, is_open: bool) -> str:
    layers, heads, queries, keys = stack.weights.shape
    cell, group = min(24, max(12, 400 // max(queries, keys))), uuid4().hex
    width, height = (length * cell if length <= _MOST_LABELS else 400 for length in (keys, queries))
    rows = ["<th>" + "".join("<th>" + tr("head {head}", head=head) for head in range(heads))]
    for layer in range(layers):
        tiles = (_tile(stack.weights[layer, head], layer, head, group) for head in range(heads))
        rows.append("<th>" + tr("layer {layer}", layer=layer) + "".join(tiles))
    axes = plain(f"↓ {axis_title(stack.queries, QUERY)}  → {axis_title(stack.keys, KEY)}")
    hint = tr("Click a head to enlarge it.")
    return (
        f"<details{' open' * is_open}><summary>{plain(name)}</summary>"
        f"<p class=note>{axes} · {hint}</p>"
        f"<div class=stack style='--width:{width}px;--height:{height}px;--cell:{cell}px'><div class=frame>"
        f"<div class=keys>{_labels(stack.keys)}</div><div class=queries>{_labels(stack.queries)}</div></div>"
        f"<table>{''.join(f'<tr>{row}</tr>' for row in rows)}</table></div></details>"
    )


def _labels(axis: Axis) -> str:
    labels = axis_labels(axis)
    shown = labels if len(labels) <= _MOST_LABELS else [labels[0], labels[-1]]
    return "".join(f"<div>{plain(label)}</div>" for label in shown)


def _tile(weights: Tensor, layer: int, head: int, group: str) -> str:
    weights, name, measure = weights.nan_to_num(), head_name(layer, head), tr("weight")
    top = (float(weights.max()) or 1) if weights.size(1) > _MOST_LABELS else 1
    levels = (weights / top).clamp(0, 1).mul(255).round().byte().numpy()
    picture, png = Image.new("RGB", levels.shape[::-1], BLUE), io.BytesIO()
    picture.putalpha(Image.fromarray(_OPACITIES[levels]))
    picture.save(png, "PNG")
    return (
        f"<td><label style='--map:url(data:image/png;base64,{base64.b64encode(png.getvalue()).decode()})'>"
        f"<input type=radio name=g{group} aria-label='{name}'{' checked' * (layer == head == 0)}><i></i>"
        f"<span class=large><span>{name} · {measure} 0 <b></b> {top:.2g}</span></span></label>"
    )
