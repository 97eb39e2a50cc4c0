"""Checking the figures' arguments."""

from collections.abc import Collection, Iterable
from numbers import Integral
from typing import TypeVar

from transformer_viz.core.errors import InputError

T = TypeVar("T")


def one_of(choices: Collection[T], value: T, name: str) -> T:
    if value not in choices:
        names = ", ".join(map(str, choices))
        allowed = f"from {choices[0]} to {choices[-1]}" if isinstance(choices, range) else f"one of {names}"
        raise InputError(f"{name} must be {allowed}, not {value!r}.")
    return value


def at_least(least: int, **numbers: int) -> None:
    for name, number in numbers.items():
        if not isinstance(number, Integral) or number < least:
            raise InputError(f"{name} must be a whole number of at least {least}, not {number!r}.")


def listed(values: Iterable[T], name: str, *, or_none: bool = False) -> list[T]:
    """A string is refused, since it would pass for a list of letters."""
    if isinstance(values, str) or not isinstance(values, Iterable):
        raise InputError(f"{name} takes a list, such as [{values!r}].")
    if not (values := list(values)) and not or_none:
        raise InputError(f"Give at least one of {name}.")
    return values
