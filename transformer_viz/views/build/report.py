"""`tv.check`, and its report as text and as HTML that needs no script."""

import base64
import io
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from PIL import Image
from plotly.colors import hex_to_rgb
from torch import Tensor

from transformer_viz.analysis.checks import examine
from transformer_viz.analysis.checks.findings import Mistake, Picture
from transformer_viz.core.language import LANGUAGES, current_language, marked, speaking, tr
from transformer_viz.views.shared.choices import one_of
from transformer_viz.views.shared.theme import BLUE, GREY, ORANGE, TEXT, translucent
from transformer_viz.views.shared.watched_html import plain

_PANELS = (marked("Yours"), marked("Ours"), marked("Difference"))
_CLASSES = "tv-check tex2jax_ignore mathjax_ignore"
_MOST_COLUMNS = 8  # that are printed as numbers
_MOST_NUMBERS = 48  # of an example's tensor


def check(
    part: str, function: Callable[..., Any], *, language: str | None = None, **options: int
) -> "Report":
    """Run your own `function` against the paper, and name what is wrong with it.

    "attention"     f(q, k, v, mask=None): the output, alone or with the weights. Give `d_k` if it is fixed
    "causal_mask"   f(length)
    "positions"     f(length, d_model)
    "model"         f(source, target): logits. Give `vocab_size` and `pad_id`
    "schedule"      f(step, d_model, warmup)
    "smoothing"     f(logits, targets, epsilon, pad_id)

    `language="zh"` words the report in Chinese.
    """
    with speaking(language := one_of(LANGUAGES, language or current_language(), "language")):
        mistakes, conventions, picture = examine(part, function, **options)
    return Report(part, list(mistakes), list(conventions), picture, language)


@dataclass(frozen=True, eq=False, repr=False)
class Report:
    part: str
    mistakes: list[Mistake]
    conventions: list[str]  # the choices that the function made, where there are several right ones
    picture: Picture | None
    language: str

    @property
    def passed(self) -> bool:
        return not self.mistakes

    def __bool__(self) -> bool:
        return self.passed

    def __repr__(self) -> str:
        lines = [self._verdict()]
        for mistake in self.mistakes:
            lines += [f"✗ {mistake}", *(f"    {line}" for line in _example(mistake))]
        return "\n".join([*lines, *(f"· {convention}" for convention in self.conventions)])

    def _repr_html_(self) -> str:
        parts = [f"<p class='verdict {'passed' if self else 'failed'}'>{plain(self._verdict())}</p>"]
        for mistake in self.mistakes:
            example = "\n".join(_example(mistake))
            parts += [f"<p>{plain(str(mistake))}</p>", example and f"<pre>{plain(example)}</pre>"]
        if self.conventions:
            parts.append(f"<p class=note>{plain(' '.join(self.conventions))}</p>")
        if self.picture:
            with speaking(self.language):
                parts.append(_drawn(self.picture))
        style = Path(__file__).with_suffix(".css").read_text("utf-8")
        return f"<style>{style}</style><div class='{_CLASSES}'>{''.join(parts)}</div>"

    def _verdict(self) -> str:
        with speaking(self.language):
            return (
                tr("{part}: passed", part=self.part) if self else tr("{part}: not yet right", part=self.part)
            )


def _example(mistake: Mistake) -> Iterator[str]:
    for name, value in mistake.example.items():
        if isinstance(value, Tensor | np.ndarray):
            spelt = {"float_kind": lambda number: f"{number:.4g}"}
            array = np.asarray(
                value.float() if isinstance(value, Tensor) and value.is_floating_point() else value
            )
            value = np.array2string(array, separator=", ", threshold=_MOST_NUMBERS, formatter=spelt)  # type: ignore[arg-type]
        yield str(value) if name == "line" else f"{name} = {' '.join(str(value).split())}"


def _drawn(picture: Picture) -> str:
    """All three on one scale, so that rounding does not look like a difference."""
    theirs, ours = picture.theirs.double(), picture.ours.double()
    panels = (theirs, ours, theirs - ours)
    top = float(ours.abs().max()) or 1
    if picture.x is not None:
        drawings = [_curve(picture.x, values, ours, torch.cat(panels)) for values in panels]
    else:
        drawings = [(_table if ours.size(1) <= _MOST_COLUMNS else _pixels)(values, top) for values in panels]
    figures = (
        f"<div><p>{name}</p>{each}</div>" for name, each in zip(map(tr, _PANELS), drawings, strict=True)
    )
    return f"<div class=panels>{''.join(figures)}</div><p class=note>{plain(picture.title)}</p>"


def _table(values: Tensor, top: float) -> str:
    def cell(value: float) -> str:
        strength = 0.6 * min(1, abs(value) / top)
        text = f"{value:.2f}".replace("-0.00", "0.00") if abs(value) < 100 else f"{value:.0e}"
        return f"<td style='background:{translucent(ORANGE if value < 0 else BLUE, strength)}'>{text}</td>"

    rows = (f"<tr>{''.join(map(cell, row))}</tr>" for row in values.tolist())
    return f"<table>{''.join(rows)}</table>"


def _pixels(values: Tensor, top: float) -> str:
    colours = torch.tensor([hex_to_rgb(BLUE), hex_to_rgb(ORANGE)])[(values < 0).long()]
    opacities = 255 * (values.abs() / top).nan_to_num(1).clamp(max=1)
    file = io.BytesIO()
    Image.fromarray(torch.cat([colours, opacities[..., None]], -1).byte().numpy()).save(file, "PNG")
    return _image("png", file.getvalue())


def _curve(x: Tensor, values: Tensor, ours: Tensor, every: Tensor) -> str:
    """On an axis that holds `every` value, with our curve drawn faintly behind."""
    both = torch.cat([every[every.isfinite()], torch.zeros(1)])
    low, high = float(both.min()), float(both.max())

    def line(y: Tensor, colour: str) -> str:
        across, down = 58 + 156 * (x - x[0]) / (x[-1] - x[0]), 122 - 114 * (y - low) / (high - low)
        points = " ".join(
            f"{a:.1f},{b:.1f}" for a, b in torch.stack([across, down], 1)[y.isfinite()].tolist()
        )
        return f"<polyline points='{points}' fill='none' stroke='{colour}' stroke-width='2'/>"

    ticks = ((54, 12, "end", high), (54, 124, "end", low), (58, 138, "start", x[0]), (214, 138, "end", x[-1]))
    labels = "".join(
        f"<text x='{left}' y='{top}' text-anchor='{anchor}'>{float(f'{value:.3g}'):g}</text>"
        for left, top, anchor, value in ticks
    )
    lines = line(ours, translucent(GREY, 0.35)) + line(values, BLUE)
    drawing = (
        f"<svg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 220 142' font-family='sans-serif' "
        f"font-size='11' fill='{TEXT}'>{labels}{lines}</svg>"
    )
    return _image("svg+xml", drawing.encode())


def _image(kind: str, content: bytes) -> str:
    return f"<img alt='' src='data:image/{kind};base64,{base64.b64encode(content).decode()}'>"
