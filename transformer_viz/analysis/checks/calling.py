"""Calling a student's function, which may raise, change its arguments or return anything."""

import re
import traceback
import warnings
from collections.abc import Callable, Iterable, Mapping
from inspect import Parameter, signature
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import torch
from torch import Tensor

from transformer_viz.analysis.checks.findings import Mistake
from transformer_viz.core.language import tr

T = TypeVar("T")
R = TypeVar("R")
Function = Callable[..., Any]
_LIBRARIES = tuple(str(Path(each).parent) for each in (__file__, torch.__file__, np.__file__))
USUAL_NAMES = {
    role: re.compile(f"_?({names})", re.IGNORECASE)
    for role, names in {
        "d_k": "d_?(k|key|head)|(head|key|k)_(dim|size)|dim_(head|k)|depth",
        "d_model": "d_?model|(model|embed|hidden)_(dim|size)|n_embd",
        "length": "(max_)?(seq_)?len(gth)?",
        "step": "step(_num)?",
        "warmup": r"\w*warm_?up\w*",
        "logits": "logits",
        "targets": "targets?|labels?",
        "epsilon": "eps(ilon)?|(label_)?smoothing",
        "pad_id": r"pad\w*|ignore_index",
    }.items()
}


class Stopped(Exception):
    """The function gave nothing that could be compared."""

    def __init__(self, mistake: Mistake) -> None:
        self.mistake = mistake


def call(function: Function, inputs: Mapping[str, Any]) -> Any:
    """`inputs` go in by position, as copies. Their names serve the message."""
    copies = [_copy(value) for value in inputs.values()]
    try:
        with warnings.catch_warnings(action="ignore"):  # of inputs that are only tried, to find a convention
            result = function(*copies)
    except NotImplementedError as error:
        if not str(error):
            raise Stopped(Mistake("unwritten", tr("This part is not written yet."), "")) from error
        raise Stopped(_raised(error, inputs)) from error
    except Exception as error:
        raise Stopped(_raised(error, inputs)) from error
    return result


def parameters_of(function: Function) -> list[Parameter]:
    """A function that is written in C may show none."""
    try:
        return [*signature(getattr(function, "forward", function)).parameters.values()]
    except (TypeError, ValueError):
        return []


def taking(function: Function, *roles: str) -> Function:
    """`function` with its arguments in the order of `roles`, where its own names show another order."""
    names = [each.name for each in parameters_of(function)[: len(roles)]]
    named = {at: role for at, name in enumerate(names) for role in roles if USUAL_NAMES[role].fullmatch(name)}
    if len(set(named.values())) < len(named):
        return function
    others = (role for role in roles if role not in named.values())
    order = [roles.index(named.get(at) or next(others)) for at in range(len(roles))]
    return lambda *values: function(*(values[at] for at in order))


def numbers(result: Any) -> Tensor:
    """A tensor, an array, lists or a number, as a tensor on the CPU."""
    try:
        tensor = result if isinstance(result, Tensor) else torch.from_numpy(np.array(result))
    except (TypeError, ValueError, RuntimeError) as error:
        message = tr("It returned {type}, not numbers. Is a return missing?", type=type(result).__name__)
        raise Stopped(Mistake("no-result", message, "")) from error
    if tensor.is_complex():
        raise Stopped(Mistake("no-result", tr("It returned complex numbers."), ""))
    return tensor.detach().cpu()


def wrong_shape(inputs: Mapping[str, Any], theirs: Tensor, wanted: Iterable[object]) -> Stopped:
    message = tr(
        "Given {inputs}, it returned the shape {theirs}, where {wanted} is wanted.",
        inputs=described(inputs),
        theirs=list(theirs.shape),
        wanted="[" + ", ".join(map(str, wanted)) + "]",
    )
    return Stopped(Mistake("shape", message, ""))


def first_that_runs(options: Iterable[T], attempt: Callable[[T], R]) -> tuple[T, R]:
    """If none runs, the first one's failure is the one to report."""
    failures = []
    for option in options:
        try:
            return option, attempt(option)
        except Stopped as stopped:
            failures.append(stopped)
    raise failures[0]


def as_arrays(inputs: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value.numpy() if isinstance(value, Tensor) else value for name, value in inputs.items()}


def described(inputs: Mapping[str, Any]) -> str:
    """Such as "q [2, 3, 4, 7], mask = None"."""
    return ", ".join(
        f"{name} {list(value.shape)}" if getattr(value, "ndim", 0) else f"{name} = {value}"
        for name, value in inputs.items()
    )


def _copy(value: Any) -> Any:
    if isinstance(value, Tensor):
        return value.clone()
    return value.copy() if isinstance(value, np.ndarray) else value


def _raised(error: Exception, inputs: Mapping[str, Any]) -> Mistake:
    message = tr(
        "Given {inputs}, it raised {error}",
        inputs=described(inputs),
        error=f"{type(error).__name__}: {error}",
    )
    own = [frame for frame in traceback.extract_tb(error.__traceback__) if _is_theirs(frame.filename)]
    return Mistake("exception", message, "", {"line": own[-1].line} if own and own[-1].line else {})


def _is_theirs(file: str) -> bool:
    return not any(Path(file).is_relative_to(library) for library in _LIBRARIES)
