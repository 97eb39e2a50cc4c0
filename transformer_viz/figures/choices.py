"""Checking the arguments that name one of a few things."""

from collections.abc import Collection
from typing import TypeVar

from transformer_viz.errors import InputError

T = TypeVar("T")


def one_of(choices: Collection[T], value: T, name: str) -> T:
    if value not in choices:
        listed = ", ".join(map(str, choices))
        allowed = f"from {choices[0]} to {choices[-1]}" if isinstance(choices, range) else f"one of {listed}"
        raise InputError(f"{name} must be {allowed}, not {value!r}.")
    return value
