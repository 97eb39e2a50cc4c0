"""Checking the arguments that name one of a few things."""

from collections.abc import Collection
from typing import TypeVar

from transformer_viz.errors import InputError

T = TypeVar("T")


def one_of(choices: Collection[T], value: T, name: str) -> T:
    if value not in choices:
        raise InputError(f"{name} must be one of {', '.join(map(str, choices))}, not {value!r}.")
    return value
