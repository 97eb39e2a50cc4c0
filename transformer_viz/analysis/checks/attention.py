"""§3.2.1, equation 1: `f(q, k, v, mask=None)` gives the output, or the output and the weights."""

import inspect
import math
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import product

import torch
from torch import Tensor

from transformer_viz.analysis.checks.attention_calls import (
    LAYOUTS,
    MASK_SHAPES,
    Caller,
    Inputs,
    MaskShape,
    Sizes,
)
from transformer_viz.analysis.checks.attention_ways import (
    BY_D_MODEL,
    DIVISORS,
    MASKINGS,
    SOFTMAXES,
    SPELLINGS,
    UNASKED,
)
from transformer_viz.analysis.checks.calling import (
    USUAL_NAMES,
    Function,
    Stopped,
    first_that_runs,
    parameters_of,
)
from transformer_viz.analysis.checks.findings import (
    Findings,
    Mistake,
    Picture,
    Way,
    agree,
    closest,
    conventions_of,
    mistakes_of,
    unknown,
)
from transformer_viz.core.language import tr
from transformer_viz.model.attention import attention

_EQUATION, _MASKS = "3.2.1", "3.2.3"


def check(function: Function, d_k: int | None = None) -> Findings:
    """`d_k` is for a function that is built for one width."""
    caller, sizes = _settle(function, Sizes(d_k=d_k) if d_k else Sizes())
    inputs = Inputs.of(sizes)
    output, second = caller(inputs)
    conventions = _conventions(caller, sizes, d_k)
    picture = _picture(inputs, output)
    if not agree(output, caller(inputs)[0]) and output.isfinite().all():
        message = tr("Two calls give different results, so dropout is on. F.dropout needs training=…")
        return Findings([Mistake("dropout", message, "5.4")], conventions, picture)
    if sizes.queries == sizes.keys:
        return Findings([_only_square(inputs, output)], conventions, picture)

    def fits(divisor: Function, unasked: Function, softmax: Function) -> bool:
        scores = unasked(inputs.q @ inputs.k.mT / divisor(inputs.q, inputs.v))
        return agree(output, softmax(scores, sizes.d_k) @ inputs.v)

    steps = (DIVISORS, UNASKED, SOFTMAXES)
    ways = closest(steps, fits)
    if (not ways or ways[0].slip) and (divisor := _divisor(inputs, output)):
        names = _names_for(round(divisor**2), function)
        if not d_k and any(map(USUAL_NAMES["d_k"].fullmatch, names)):
            return check(function, round(divisor**2))
        other = _other_divisor(divisor, sizes.d_k)
        if any(map(USUAL_NAMES["d_model"].fullmatch, names)):
            other = BY_D_MODEL._replace(does=other.does)
        ways = ways or closest(([other], *steps[1:]), fits)
    if not ways:
        return Findings([_smallest(caller, sizes, d_k) or _shown_by(caller, inputs)], conventions, picture)

    mistakes = mistakes_of(ways, _EQUATION)
    if not mistakes:
        mistakes += _beside_the_output(inputs, second) + _at_other_sizes(caller, sizes, d_k)
    scores = ways[1].does(inputs.q @ inputs.k.mT / ways[0].does(inputs.q, inputs.v))
    masking = _masking(caller, sizes, scores, lambda scores: ways[2].does(scores, sizes.d_k))
    if masking.picture and not mistakes:
        picture = masking.picture
    return Findings([*mistakes, *masking.mistakes], [*conventions, *masking.conventions], picture)


def _ours(inputs: Inputs, seen: Tensor | None = None) -> Tensor:
    return attention(*inputs, seen, math.sqrt(inputs.q.size(-1)))


def _settle(function: Function, sizes: Sizes) -> tuple[Caller, Sizes]:
    """The most general inputs that the function takes. Equal lengths come last, and only to name the slip."""
    narrow = sizes._replace(d_v=sizes.d_k)
    options = [
        (Caller(function, layout, arrays), each._replace(**layout.fixed))
        for group in (
            (sizes, narrow),
            (sizes._replace(queries=sizes.keys), narrow._replace(queries=sizes.keys)),
        )
        for layout, arrays, each in product(LAYOUTS, (False, True), group)
    ]
    try:
        return first_that_runs(options, lambda option: option[0](Inputs.of(option[1])))[0]
    except Stopped as stopped:
        with suppress(Stopped):
            (_, sizes), caller = first_that_runs(options, lambda option: _always_masked(*option))
            return caller, sizes
        raise stopped


def _always_masked(caller: Caller, sizes: Sizes) -> Caller:
    """Given a mask that hides nothing. One that it reads as hiding all makes the queries irrelevant."""
    inputs = Inputs.of(sizes)
    callers = [replace(caller, blank=(shape, way.does)) for shape, way in product(MASK_SHAPES, SPELLINGS)]
    first_that_runs(callers, lambda each: each(inputs))

    def misfit(each: Caller) -> float:
        with suppress(Stopped):
            output = each(inputs)[0]
            if output.isfinite().all() and not agree(output, each(inputs._replace(q=-inputs.q))[0]):
                return float((output - _ours(inputs)).abs().max())
        return math.inf

    return min(callers, key=misfit)


def _conventions(caller: Caller, sizes: Sizes, d_k: int | None) -> list[str]:
    found = {
        caller.layout.says and tr(caller.layout.says): bool(caller.layout.says),
        tr("It takes NumPy arrays."): caller.arrays,
        tr("It needs d_v = d_k, as the paper's models have."): sizes.d_v == sizes.d_k != Sizes().d_v,
        tr("It is built for d_k = {d_k}.", d_k=d_k): bool(d_k),
    }
    return [message for message, holds in found.items() if holds]


def _only_square(inputs: Inputs, output: Tensor) -> Mistake:
    if agree(output, _ours(Inputs(inputs.k, inputs.q, inputs.v))):
        message = tr("The scores are KQᵀ: queries and keys have changed places. They should be QKᵀ.")
        return Mistake("transposed", message, _EQUATION)
    if agree(output, _weights(inputs).mT @ inputs.v):
        return Mistake("transposed", tr("The weights are transposed before they meet the values."), _EQUATION)
    message = tr("It runs only with as many queries as keys. In cross-attention the two lengths differ.")
    return Mistake("equal-lengths", message, _MASKS)


def _weights(inputs: Inputs, seen: Tensor | None = None) -> Tensor:
    return _ours(inputs._replace(v=torch.eye(inputs.k.size(-2))), seen)


def _weights_behind(inputs: Inputs, output: Tensor) -> Tensor | None:
    """The weights that would mix the values into `output`, if one set does."""
    if inputs.v.size(-1) < inputs.v.size(-2):
        return None
    weights = (output.double() @ inputs.v.double().pinverse()).float()
    return weights if agree(weights @ inputs.v, output, 1e-3) else None


def _divisor(inputs: Inputs, output: Tensor) -> float | None:
    """The logarithms of the weights rise with the scores, by one over the divisor."""
    weights = _weights_behind(inputs, output)
    if weights is None or weights.min() < 1e-5:
        return None
    logs, scores = (each - each.mean(-1, keepdim=True) for each in (weights.log(), inputs.q @ inputs.k.mT))
    slope = float((logs * scores).sum() / scores.square().sum())
    return 1 / slope if slope > 1e-4 else None


def _other_divisor(divisor: float, d_k: int) -> Way:
    numbers = {"divisor": f"{divisor:.3g}", "d_k": d_k, "root": f"{d_k**0.5:.3g}"}
    message = tr("The scores are divided by {divisor}, where √d_k = √{d_k} = {root}.", **numbers)
    if abs(divisor**2 - (square := round(divisor**2))) < 0.02 * divisor and square > d_k:
        hint = tr(
            "That is √{square}. If {square} is your d_model, use the width of one head instead. "
            "If it is your d_k, check again with d_k={square}.",
            square=square,
        )
        message = f"{message} {hint}"
    return Way(lambda q, v: divisor, message, "scale-other")


def _names_for(width: int, function: Function) -> list[str]:
    """Numbers alone cannot tell a fixed d_k from a fixed d_model, but the student's own name for it can."""
    owner = getattr(function, "__self__", function)
    known = {**getattr(owner, "__dict__", {}), **getattr(function, "keywords", {})}
    with suppress(TypeError, ValueError):
        code = getattr(function, "forward", function)
        known |= {name: each.default for name, each in inspect.signature(code).parameters.items()}
        outer = inspect.getclosurevars(code)
        known |= {**outer.globals, **outer.nonlocals}
    return [name for name, value in known.items() if type(value) is int and value == width]


def _beside_the_output(inputs: Inputs, second: Tensor | None) -> list[Mistake]:
    ours = _weights(inputs)
    if second is None:
        return []
    for right in (ours, ours.mean(1), ours.transpose(1, 2)):
        if second.numel() == right.numel() and agree(second.reshape(right.shape), right):
            return []
    message = tr("The output is right, but the second result is not the weights after the softmax.")
    return [Mistake("weights", message, _EQUATION)]


def _at_other_sizes(caller: Caller, sizes: Sizes, d_k: int | None) -> list[Mistake]:
    """A long sentence with sharp scores, and the single query of a step of decoding."""
    width = d_k or 16
    for other in (Sizes(3, 2, 37, 41, width, width), Sizes(1, 1, 1, 2, width, width)):
        q, k, v = Inputs.of(other._replace(**caller.layout.fixed))
        if not agree(caller(inputs := Inputs(4 * q, k, v))[0], _ours(inputs)):
            return [_smallest(caller, sizes, d_k) or _shown_by(caller, inputs)]
    return []


def _smallest(caller: Caller, sizes: Sizes, d_k: int | None) -> Mistake | None:
    small = product((1, 2), (1, 2), (1, 2), (1, 2, 3), (d_k,) if d_k else (1, 2, 4))
    for batch, heads, queries, keys, width in sorted(small, key=math.prod):
        tried = Sizes(batch, heads, queries, keys, width, width if sizes.d_v == sizes.d_k else 1)
        inputs = Inputs.of(tried._replace(**caller.layout.fixed), whole=True)
        with suppress(Stopped):
            if not agree(caller(inputs)[0], _ours(inputs)):
                return _shown_by(caller, inputs)
    return None


def _shown_by(caller: Caller, inputs: Inputs) -> Mistake:
    given = {name: value for name, value in caller.arguments(inputs, None).items() if value is not None}
    return unknown(_EQUATION, given, *map(caller.layout.there, (caller(inputs)[0], _ours(inputs))))


def _masking(caller: Caller, sizes: Sizes, scores: Tensor, softmax: Callable[[Tensor], Tensor]) -> Findings:
    """Judged with the student's own scores and softmax, so that a slip in those does not count twice."""
    if [each.kind.name.startswith("VAR") for each in parameters_of(caller.function)] == [False] * 3:
        return Findings(conventions=[tr("It takes no mask, so masking is not checked.")])
    inputs = Inputs.of(sizes)
    callers = (caller, replace(caller, arrays=True))  # NumPy code may run on tensors until it meets a mask
    try:
        _, tried = first_that_runs(callers, lambda each: list(_masked_outputs(each, sizes)))
    except Stopped as stopped:
        return Findings([stopped.mistake])

    for masking, (shape, spelling, seen, output) in product(MASKINGS, tried):
        if agree(output, masking.does(scores, seen, softmax) @ inputs.v):
            found = [
                *conventions_of([spelling]),
                *([tr(shape.says)] if shape.says and sizes.heads > 1 else []),
            ]
            picture = _picture(inputs, output, seen)
            return Findings(mistakes_of([masking], _MASKS), [] if masking.slip else found, picture)

    unmasked = softmax(scores) @ inputs.v
    changed = [(seen, output) for *_, seen, output in tried if not agree(output, unmasked)]
    seen, output = min(changed, key=lambda each: not each[1].isfinite().all(), default=tried[0][2:])
    if not changed:
        name, message = "mask-ignored", tr("The mask changes nothing. Was the result of masked_fill kept?")
    elif not output.isfinite().all():
        name, message = "mask-nan", tr("With a mask the result is not finite. 0 × ∞ is NaN, and so is ∞ − ∞.")
    else:
        name = "mask-leaks"
        message = tr("However the mask is read, hidden keys keep some weight. Their scores should become −∞.")
    return Findings([Mistake(name, message, _MASKS)], picture=_picture(inputs, output, seen))


def _masked_outputs(caller: Caller, sizes: Sizes) -> Iterator[tuple[MaskShape, Way, Tensor, Tensor]]:
    inputs, failures = Inputs.of(sizes), []
    for shape, spelling in product(MASK_SHAPES, SPELLINGS):
        seen = shape.seen(sizes)
        try:
            yield shape, spelling, seen, caller(inputs, shape.given(spelling.does(seen)))[0]
        except Stopped as stopped:
            failures.append(stopped)
    if len(failures) == len(MASK_SHAPES) * len(SPELLINGS):
        raise failures[0]


def _picture(inputs: Inputs, output: Tensor, seen: Tensor | None = None) -> Picture:
    weights = _weights_behind(inputs, output)
    if weights is None:
        return Picture(tr("One head's output: a row for each query"), output[0, 0], _ours(inputs, seen)[0, 0])
    title = tr("One head's weights on random inputs: queries down, keys across")
    if seen is not None:
        title = tr("One head's weights on random inputs, with some keys masked: queries down, keys across")
    return Picture(title, weights[0, 0], _weights(inputs, seen)[0, 0])
