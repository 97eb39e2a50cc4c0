"""How a trace shows itself in a notebook: as HTML that needs no script and no network."""

import base64
import io
from html import escape
from pathlib import Path

import torch
from PIL import Image
from torch import Tensor

from transformer_viz.core.language import marked, tr
from transformer_viz.core.spec import Kind
from transformer_viz.core.trace import Trace
from transformer_viz.views.shared.alignment import aligned_words
from transformer_viz.views.shared.map_charts import KEY, QUERY, axis_labels, axis_title
from transformer_viz.views.shared.maps import AttentionMap, attention_map, head_name
from transformer_viz.views.shared.theme import BLUE, translucent

_MAX_CELLS = 60 * 60  # a larger map is one picture, since a table would bloat the notebook
_EVERY_HEAD = {
    "encoder": marked("Every encoder head"),
    "decoder": marked("Every decoder head"),
    "cross": marked("Every cross head"),
}


def trace_html(trace: Trace) -> str:
    """The text, a translation's word alignment or else one head, and every head folded away below."""
    style = Path(__file__).with_suffix(".css").read_text("utf-8")
    return (
        f"<style>{style}</style><div class='tv-trace tex2jax_ignore mathjax_ignore'>"
        f"<p>{_text(trace.source_text)}<br><b>{_text(trace.text)}</b></p>"
        f"{_alignment(trace) if 'cross' in trace.kinds else _sharpest_head(trace)}"
        f"{''.join(_every_head(attention_map(trace, kind), kind) for kind in trace.kinds)}</div>"
    )


def _alignment(trace: Trace) -> str:
    words, leaders = aligned_words(trace)
    heads = " · ".join(head_name(one.layer, one.head) for one in leaders)
    return _one_map(words, tr("Word alignment, from the cross heads that agree best: {heads}.", heads=heads))


def _sharpest_head(trace: Trace) -> str:
    """Heads with nothing to say rest on the first token or a special one, so those do not count."""
    stack = attention_map(trace)
    others = ~torch.eye(len(stack.keys.labels), dtype=torch.bool) & ~torch.tensor(stack.keys.special)
    others[:, 0] = False
    sharpness = (stack.weights * others).amax(-1).mean(-1)
    layer, head = divmod(int(sharpness.argmax()), sharpness.size(1))
    note = tr("{head} picks out other tokens most sharply.", head=head_name(layer, head))
    return _one_map(stack.select(layer, head), note)


def _one_map(shown: AttentionMap, note: str) -> str:
    return (
        f"{_cells(shown) if shown.weights.numel() <= _MAX_CELLS else _picture(shown.weights)}"
        f"<p class=note>{note}<br>"
        f"{shown.measure} 0 <i style='background:linear-gradient(90deg,transparent,{BLUE})'></i> 1</p>"
    )


def _cells(shown: AttentionMap) -> str:
    keys = [_text(label) for label in axis_labels(shown.keys)]
    rows = ["<th>" + "".join(f"<th class=key><div>{key}</div>" for key in keys)]
    for query, weights in zip(axis_labels(shown.queries), shown.weights.tolist(), strict=True):
        cells = (
            f"<td title={weight:.3f} style='background:{translucent(BLUE, weight)}'>" for weight in weights
        )
        rows.append(f"<th>{_text(query)}{''.join(cells)}")
    return _table(rows)


def _every_head(stack: AttentionMap, kind: Kind) -> str:
    names = (tr("head {head}", head=head) for head in range(stack.weights.size(1)))
    rows = ["<th>" + "".join(f"<th class=head>{name}" for name in names)]
    for layer, heads in enumerate(stack.weights):
        name = tr("layer {layer}", layer=layer)
        rows.append(f"<th>{name}" + "".join(f"<td>{_picture(weights)}" for weights in heads))
    axes = _text(f"↓ {axis_title(stack.queries, QUERY)}  → {axis_title(stack.keys, KEY)}")
    title = tr(_EVERY_HEAD[kind])
    return f"<details><summary>{title}</summary><p class=note>{axes}</p>{_table(rows)}</details>"


def _table(rows: list[str]) -> str:
    return f"<table>{''.join(f'<tr>{row}</tr>' for row in rows)}</table>"


def _picture(weights: Tensor) -> str:
    opacity = Image.fromarray((weights.clamp(0, 1) * 255).round().to(torch.uint8).numpy())
    picture, png = Image.new("RGB", opacity.size, BLUE), io.BytesIO()
    picture.putalpha(opacity)
    picture.save(png, "PNG")
    name, data = tr("attention map"), base64.b64encode(png.getvalue()).decode()
    return f"<img alt='{name}' src='data:image/png;base64,{data}'>"


def _text(text: str) -> str:
    """Each `$` gets an element of its own, which no notebook's MathJax pairs with another."""
    return escape(text).replace("$", "<span>$</span>")
