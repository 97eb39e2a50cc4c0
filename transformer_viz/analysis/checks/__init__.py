"""Checks of a student's own code against the paper: one file for each part."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from inspect import signature
from typing import Any

from torch import nn

from transformer_viz.analysis.checks import attention, causal_mask, model, positions, schedule, smoothing
from transformer_viz.analysis.checks.calling import Stopped
from transformer_viz.analysis.checks.findings import Findings
from transformer_viz.core.errors import InputError
from transformer_viz.core.language import tr

PARTS: dict[str, Callable[..., Findings]] = {  # in the paper's order
    "attention": attention.check,
    "causal_mask": causal_mask.check,
    "positions": positions.check,
    "model": model.check,
    "schedule": schedule.check,
    "smoothing": smoothing.check,
}


def examine(part: str, function: Callable[..., Any], **options: int) -> Findings:
    if not isinstance(part, str) or part not in PARTS:
        names = ", ".join(PARTS)
        raise InputError(
            tr("{name} must be one of {names}, not {value}.", name="part", names=names, value=part)
        )
    if not callable(function) or isinstance(function, type):
        raise InputError(tr("Give the function itself, without calling it, or an instance of your module."))
    known = [*signature(PARTS[part]).parameters][1:]
    for name, value in options.items():
        if name not in known:
            raise InputError(tr("The check of {part} takes no {name}.", part=part, name=name))
        if not isinstance(value, int) or value < (name != "pad_id"):
            refusal = tr("{name} must be a whole number of at least {least}, not {value}.")
            raise InputError(refusal.format(name=name, least=int(name != "pad_id"), value=repr(value)))
    with _evaluating(getattr(function, "__self__", function)):
        try:
            return PARTS[part](function, **options)
        except Stopped as stopped:
            return Findings([stopped.mistake])


@contextmanager
def _evaluating(owner: object) -> Iterator[None]:
    """A module's dropout is rightly on until someone calls `eval`. It is put back as it was."""
    modes = {module: module.training for module in owner.modules()} if isinstance(owner, nn.Module) else {}
    for module in modes:
        module.training = False
    try:
        yield
    finally:
        for module, training in modes.items():
            module.training = training
