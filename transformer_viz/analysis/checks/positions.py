"""§3.5: `f(length, d_model)` gives the table of sinusoids."""

from contextlib import suppress
from typing import Any

import torch
from torch import Tensor

from transformer_viz.analysis.checks.calling import Function, Stopped, call, numbers, taking, wrong_shape
from transformer_viz.analysis.checks.findings import (
    Findings,
    Picture,
    Way,
    agree,
    closest,
    conventions_of,
    mended,
    mistakes_of,
    unknown,
)
from transformer_viz.core.language import marked, tr
from transformer_viz.model.embeddings import sinusoids

_SECTION = "3.5"
_SIZES = ((13, 20), (50, 64), (3, 6))  # length and d_model
_SMALL = ((1, 2), (2, 2), (1, 4), (2, 4), (3, 4), (4, 8))

_SHARED_ANGLE = marked(
    "Each column has a wavelength of its own. Columns 2i and 2i + 1 must share one: 2i / d_model."
)
# The exponent of the base, for pair i, in its sine (0) or its cosine (1).
_EXPONENTS = (
    Way(lambda i, cosine, d: 2 * i / d),
    Way(
        lambda i, cosine, d: i / max(1, d / 2 - 1),
        marked("The last wavelength is exactly 10000 · 2π, as in the authors' own tensor2tensor."),
    ),
    Way(
        lambda i, cosine, d: 4 * i / d,
        marked("The exponent is twice too large. If your index already counts 0, 2, 4…, it is 2i itself."),
        "exponent-doubled",
    ),
    Way(
        lambda i, cosine, d: i / d,
        marked("The exponent is i / d_model. For pair i it should be 2i / d_model."),
        "exponent-halved",
    ),
    Way(lambda i, cosine, d: (2 * i + cosine) / d, _SHARED_ANGLE, "unpaired"),
    Way(lambda i, cosine, d: 2 * (i + cosine) / d, _SHARED_ANGLE, "unpaired"),
    Way(lambda i, cosine, d: 2 * (2 * i + cosine) / d, _SHARED_ANGLE, "unpaired"),
    Way(
        lambda i, cosine, d: -2 * i / d,
        marked("The position is multiplied by 10000^(2i / d_model), where it should be divided by it."),
        "exponent-sign",
    ),
    Way(
        lambda i, cosine, d: 0 * i,
        marked("Every column has the same wavelength. Is the exponent a division of whole numbers, //?"),
        "one-wavelength",
    ),
)
_BASES = (
    Way(1e4),
    Way(1e3, marked("The base is 1000. It should be 10000."), "base"),
    Way(1e5, marked("The base is 100000, which is what 10e4 means. It should be 10000."), "base"),
)
_SWAPPED = marked(
    "Sines and cosines have changed places. A model would learn as well, but the sine comes first."
)
_WAVES = (
    Way((torch.sin, torch.cos)),
    Way((torch.cos, torch.sin), _SWAPPED, "swapped"),
    *(
        Way(
            (wave, wave),
            marked("Both columns of a pair hold one function. They need a sine and a cosine."),
            "one-wave",
        )
        for wave in (torch.sin, torch.cos)
    ),
    Way((torch.sin, torch.zeros_like), marked("The cosines' columns are left at zero."), "one-wave"),
)
_ORDERS = (
    Way(lambda pairs: pairs.flatten(1)),
    Way(
        lambda pairs: pairs.mT.flatten(1),
        marked("Sines and cosines stand in two halves, which serves as well."),
    ),
)
_STARTS = (
    Way(0),
    Way(1, marked("Positions count from 1. The first row should be position 0."), "starts-at-one"),
)


def check(function: Function) -> Findings:
    function = taking(function, "length", "d_model")
    tables = {sizes: _table(function, *sizes) for sizes in _SIZES}

    def fits(*does: Any) -> bool:
        # Large angles lose digits in single precision, and a wrong sign in the exponent makes them huge.
        within = 0.2 if does[0](1, 0, 4) < 0 else 3e-4
        return all(agree(table, _ours(*sizes, *does), within) for sizes, table in tables.items())

    steps = (_EXPONENTS, _BASES, _WAVES, _ORDERS, _STARTS)
    ways = closest(steps, fits)
    ours = _ours(*_SIZES[1], *mended(steps, ways))
    picture = Picture(tr("Positions down, dimensions across"), tables[_SIZES[1]], ours)
    if ways:
        return Findings(mistakes_of(ways, _SECTION), conventions_of(ways), picture)
    small = {}
    for sizes in _SMALL:
        with suppress(Stopped):
            small[sizes] = _table(function, *sizes)
    tried = sorted((small | tables).items(), key=lambda each: each[1].numel())
    (length, d_model), theirs = next(each for each in tried if not agree(each[1], sinusoids(*each[0])))
    inputs = {"length": length, "d_model": d_model}
    return Findings([unknown(_SECTION, inputs, theirs, sinusoids(length, d_model))], picture=picture)


def _ours(
    length: int,
    d_model: int,
    exponent: Function,
    base: float,
    waves: tuple[Function, Function],
    order: Function,
    start: int,
) -> Tensor:
    position, i = start + torch.arange(length).double()[:, None], torch.arange(d_model / 2).double()
    pairs = [wave(position / base ** exponent(i, cosine, d_model)) for cosine, wave in enumerate(waves)]
    return order(torch.stack(pairs, -1))


def _table(function: Function, length: int, d_model: int) -> Tensor:
    """Without an axis of 1 for the batch, wherever that stands."""
    inputs = {"length": length, "d_model": d_model}
    table = numbers(call(function, inputs))
    if table.squeeze().shape != torch.empty(length, d_model).squeeze().shape:
        raise wrong_shape(inputs, table, (length, d_model))
    return table.reshape(length, d_model).float()
