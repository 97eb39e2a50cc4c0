"""How a trace shows itself in a notebook: as HTML that needs no script and no network."""

import base64
import io
from html import escape
from pathlib import Path

import torch
from PIL import Image
from torch import Tensor

from transformer_viz.core.spec import Kind
from transformer_viz.core.trace import Trace
from transformer_viz.views.shared.alignment import align
from transformer_viz.views.shared.map_charts import axis_title
from transformer_viz.views.shared.maps import AttentionMap, attention_map
from transformer_viz.views.shared.theme import BLUE, translucent

_MAX_CELLS = 60 * 60  # a larger map is one picture, since a table would bloat the notebook


def trace_html(trace: Trace) -> str:
    """The text, a translation's word alignment, and every head folded away below."""
    style = Path(__file__).with_suffix(".css").read_text("utf-8")
    return (
        f"<style>{style}</style><div class='tv-trace tex2jax_ignore mathjax_ignore'>"
        f"<p>{_text(trace.source_text)}<br><b>{_text(trace.text)}</b></p>"
        f"{_alignment(trace) if 'cross' in trace.kinds else ''}"
        f"{''.join(_every_head(attention_map(trace, kind), kind) for kind in trace.kinds)}</div>"
    )


def _alignment(trace: Trace) -> str:
    alignment = align(trace)
    words = alignment.words(trace)
    heads = ", ".join(f"layer {one.layer} head {one.head}" for one in alignment.heads)
    return (
        f"{_cells(words) if words.weights.numel() <= _MAX_CELLS else _picture(words.weights)}"
        f"<p class=note>Word alignment, from the cross heads that agree best: {heads}.<br>"
        f"Weight 0 <i style='background:linear-gradient(90deg,transparent,{BLUE})'></i> 1</p>"
    )


def _cells(shown: AttentionMap) -> str:
    keys = [_text(label) for label in shown.keys.labels]
    rows = ["<th>" + "".join(f"<th class=key><div>{key}</div>" for key in keys)]
    for query, weights in zip(shown.queries.labels, shown.weights.tolist(), strict=True):
        cells = (
            f"<td title={weight:.3f} style='background:{translucent(BLUE, weight)}'>" for weight in weights
        )
        rows.append(f"<th>{_text(query)}{''.join(cells)}")
    return _table(rows)


def _every_head(stack: AttentionMap, kind: Kind) -> str:
    rows = ["<th>" + "".join(f"<th class=head>head {head}" for head in range(stack.weights.size(1)))]
    for layer, heads in enumerate(stack.weights):
        rows.append(f"<th>layer {layer}" + "".join(f"<td>{_picture(weights)}" for weights in heads))
    axes = _text(f"{axis_title(stack.queries, 'Down')}. {axis_title(stack.keys, 'Across')}.")
    return f"<details><summary>Every {kind} head</summary><p class=note>{axes}</p>{_table(rows)}</details>"


def _table(rows: list[str]) -> str:
    return f"<table>{''.join(f'<tr>{row}</tr>' for row in rows)}</table>"


def _picture(weights: Tensor) -> str:
    opacity = Image.fromarray((weights.clamp(0, 1) * 255).round().to(torch.uint8).numpy())
    picture, png = Image.new("RGB", opacity.size, BLUE), io.BytesIO()
    picture.putalpha(opacity)
    picture.save(png, "PNG")
    return (
        f"<img alt='attention map' src='data:image/png;base64,{base64.b64encode(png.getvalue()).decode()}'>"
    )


def _text(text: str) -> str:
    """Each `$` gets an element of its own, which no notebook's MathJax pairs with another."""
    return escape(text).replace("$", "<span>$</span>")
