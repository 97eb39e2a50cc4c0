"""Attention that is written out by hand: a softmax whose result goes on to mix values.

A classifier's softmax mixes nothing, and so is left out.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import torch
from torch import Tensor

_SOFTMAXES = {"softmax", "special_softmax"}
_SOFTMAX_ENDINGS = {
    "div",
    "truediv",
    "itruediv",
    "true_divide",
    "divide",
    "exp",
}  # e / e.sum(), or log-sum-exp
_PRODUCTS = {"matmul", "linalg_matmul", "bmm", "mm"}
_TIMES = {"mul", "imul", "rmul", "multiply"}
_ON_THE_WAY = {  # what may happen to weights before they meet the values
    *("to", "type", "type_as", "float", "double", "half", "bfloat16", "clone", "contiguous", "detach"),
    *("view", "view_as", "reshape", "flatten", "unflatten", "squeeze", "unsqueeze", "getitem", "expand"),
    *(
        "transpose",
        "permute",
        "swapaxes",
        "movedim",
        "t",
        "get",
        "masked_fill",
        "where",
        "tril",
        "nan_to_num",
    ),
    *_TIMES,
    *_SOFTMAX_ENDINGS,
}


class _Followed(NamedTuple):
    tensor: Tensor  # held, so that no other tensor takes its id
    weights: Tensor  # the same, but for dropout
    softmax: Tensor


class WrittenAttention:
    def __init__(self) -> None:
        self._followed: dict[int, _Followed] = {}
        self._used: set[int] = set()

    def follow(self, func: Any, args: Sequence[Any], kwargs: dict[str, Any], output: Any) -> Tensor | None:
        """Take note of one call. If weights have just met their values, gives them as `[..., query, key]`."""
        if not isinstance(output, Tensor) or not output.is_floating_point() or output.is_nested:
            return None
        name = getattr(func, "__name__", "").strip("_")
        operands = [*args, *kwargs.values()]
        if name == "einsum":
            operands = list(args[1] if isinstance(args[1], list | tuple) else args[1:])
        side = next((at for at, each in enumerate(operands) if id(each) in self._followed), None)
        if name in _SOFTMAXES or (side is None and name in _SOFTMAX_ENDINGS and _adds_up_to_one(output)):
            weights = output.detach().clone()
            self._followed[id(output)] = _Followed(output, weights, weights)
        if side is None or name in _SOFTMAXES:
            return None

        _, weights, softmax = self._followed[id(operands[side])]
        if name in _PRODUCTS:
            return self._once(weights.mT if side and weights.dim() > 1 else weights, softmax)
        if name == "einsum" and len(operands) == 2 and isinstance(args[0], str):
            return self._once(_by_equation(args[0], side, weights), softmax)
        if name in _TIMES and weights.dim() > 1 and weights.size(-1) == 1 < output.size(-1):  # (w * v).sum()
            return self._once(weights.mT if weights.dim() <= 3 else weights[..., 0], softmax)
        if name in _ON_THE_WAY:
            weights = func(*map(self._undropped, args), **{k: self._undropped(v) for k, v in kwargs.items()})
        elif "dropout" not in name:
            return None
        self._followed[id(output)] = _Followed(output, weights, softmax)
        return None

    def _undropped(self, value: Any) -> Any:
        """Another tensor is copied, or a call that works in place would change it twice."""
        if id(value) in self._followed:
            return self._followed[id(value)].weights
        return value.clone() if isinstance(value, Tensor) else value

    def _once(self, weights: Tensor | None, softmax: Tensor) -> Tensor | None:
        if weights is None or id(softmax) in self._used:
            return None
        self._used.add(id(softmax))
        folded = weights.dim() == 3 < softmax.dim() and weights.shape[-2:] == softmax.shape[-2:]
        return weights.reshape(softmax.shape) if folded and weights.numel() == softmax.numel() else weights


def _adds_up_to_one(values: Tensor) -> bool:
    if values.dim() < 2 or not values.numel() or bool((values < 0).any()):
        return False
    totals = values.nansum(-1)
    whole = (totals - 1).abs() < max(1e-3, 2 * torch.finfo(values.dtype).eps)
    return bool(whole.any() and (whole | (totals == 0)).all())


def _by_equation(equation: str, side: int, weights: Tensor) -> Tensor | None:
    """The keys are the axis that an einsum sums over, and the queries the one that the values lack."""
    inputs, _, result = equation.replace(" ", "").partition("->")
    own, values = inputs.split(",")[side], inputs.split(",")[1 - side]
    before, _, after = own.partition("...")
    axes = {letter: at for at, letter in enumerate(before)}
    axes |= {letter: weights.dim() - len(after) + at for at, letter in enumerate(after)}
    keys = [at for letter, at in axes.items() if letter in values and letter not in result]
    queries = [at for letter, at in axes.items() if letter not in values]
    if len(keys) != 1:
        return None
    if not queries:
        return weights.movedim(keys[0], -1).unsqueeze(-2)
    return weights.movedim((queries[-1], keys[0]), (-2, -1))
