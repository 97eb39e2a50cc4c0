"""§5.3, equation 3: `f(step, d_model, warmup)` gives the learning rate."""

import torch
from torch import Tensor

from transformer_viz.analysis.checks.calling import (
    Function,
    call,
    first_that_runs,
    numbers,
    taking,
    wrong_shape,
)
from transformer_viz.analysis.checks.findings import (
    Findings,
    Picture,
    Way,
    closest,
    conventions_of,
    mended,
    mistakes_of,
    unknown,
)
from transformer_viz.core.language import marked, tr

_SECTION = "5.3"
_NAMES = ("step", "d_model", "warmup")
_CURVE = [(step, 512, 4000) for step in (1, *range(250, 20_001, 250))]
_POINTS = [  # smallest first, on both sides of each peak
    *((step, d_model, warmup) for d_model, warmup in ((4, 4), (24, 7)) for step in (1, 2, 3, 4, 7, 9, 64)),
    (100_000, 1024, 8000),
    *_CURVE,
]

_COUNTS = (Way(0), Way(1, marked("It counts steps from 0, as PyTorch's LambdaLR does.")))
_WIDTHS = (
    Way(-0.5),
    Way(0, marked("The factor d_model^-0.5 is missing."), "no-d-model"),
    Way(
        0.5, marked("The rate is multiplied by √d_model, where it should be divided by it."), "d-model-power"
    ),
    Way(-1, marked("The rate is divided by d_model: its square root is missing."), "d-model-power"),
)
_FALLS = (
    Way(-0.5),
    Way(0.5, marked("After warmup the rate has step^0.5: the minus of step^-0.5 is missing."), "decay-power"),
    Way(-1, marked("After warmup the rate falls as 1 / step. It should fall as 1 / √step."), "decay-power"),
)
_RISE = marked(
    "The rise should be step · warmup^-1.5, which meets the fall at step = warmup. Its power is wrong."
)
_RISES = (
    Way((1, -1.5)),
    *(Way(powers, _RISE, "warmup-power") for powers in ((1, -0.5), (1, -1), (-1.5, -1.5))),
)
_JOINS = (
    Way(torch.minimum),
    Way(torch.maximum, marked("It takes the larger of the two terms. It should take the smaller."), "max"),
    Way(
        lambda fall, rise: fall,
        marked("There is no warmup: the rate starts at its highest. Is the minus of warmup^-1.5 there?"),
        "no-warmup",
    ),
    Way(lambda fall, rise: rise, marked("The rate rises for ever, and never falls."), "no-decay"),
)


def check(function: Function) -> Findings:
    function = taking(function, *_NAMES)
    tensors, theirs = first_that_runs(range(3), lambda tensors: _rates(function, tensors))
    step, d_model, warmup = torch.tensor(_POINTS).double().T

    def rates(count: int, width: float, fall: float, rise: tuple[float, float], join: Function) -> Tensor:
        return d_model**width * join((step + count) ** fall, (step + count) ** rise[0] * warmup ** rise[1])

    steps = (_COUNTS, _WIDTHS, _FALLS, _RISES, _JOINS)
    ways = closest(steps, lambda *does: bool(_near(theirs, rates(*does)).all()))
    ours = rates(*mended(steps, ways))
    curve = slice(-len(_CURVE), None)
    title = tr("The rate at each step, for d_model = 512 and warmup = 4000")
    picture = Picture(title, theirs[curve], ours[curve], step[curve])
    conventions = [tr("It takes tensors.")] if tensors else []

    factor = float(theirs[0] / ours[0])
    if not ways and _near(theirs, factor * ours).all():
        message = tr("The rate is {factor:.4g} times the paper's at every step.", factor=factor)
        ways = (Way(factor, message, "factor"),)
    if ways:
        return Findings(mistakes_of(ways, _SECTION), conventions + conventions_of(ways), picture)
    at = int((~_near(theirs, ours)).nonzero()[0])
    inputs = dict(zip(_NAMES, _POINTS[at], strict=True))
    return Findings([unknown(_SECTION, inputs, theirs[at], ours[at])], conventions, picture)


def _near(theirs: Tensor, ours: Tensor) -> Tensor:
    return torch.isclose(theirs, ours, rtol=1e-4, atol=0)


def _rates(function: Function, tensors: int) -> Tensor:
    """Code with `torch.rsqrt` needs tensors: for the step (1), or for all three (2)."""
    rates = []
    for point in _POINTS:
        wrapped = (0, 1, 3)[tensors]
        values = [*(torch.tensor(float(value)) for value in point[:wrapped]), *point[wrapped:]]
        rate = numbers(call(function, inputs := dict(zip(_NAMES, values, strict=True))))
        if rate.numel() != 1:
            raise wrong_shape(inputs, rate, ())
        rates.append(rate.double().reshape(()))
    return torch.stack(rates)
