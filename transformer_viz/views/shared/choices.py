"""Checking the figures' arguments."""

from collections.abc import Collection, Iterable
from numbers import Integral
from typing import TypeVar

from transformer_viz.core.errors import InputError
from transformer_viz.core.language import tr

T = TypeVar("T")


def one_of(choices: Collection[T], value: T, name: str) -> T:
    if value in choices:
        return value
    given = {"name": name, "value": repr(value)}
    if isinstance(choices, range) and choices:
        low, high = choices[0], choices[-1]
        raise InputError(tr("{name} must be from {low} to {high}, not {value}.", low=low, high=high, **given))
    names = ", ".join(map(str, choices))
    raise InputError(tr("{name} must be one of {names}, not {value}.", names=names, **given))


def at_least(least: int, **numbers: int) -> None:
    for name, number in numbers.items():
        if not isinstance(number, Integral) or number < least:
            raise InputError(
                tr(
                    "{name} must be a whole number of at least {least}, not {value}.",
                    name=name,
                    least=least,
                    value=repr(number),
                )
            )


def listed(values: Iterable[T], name: str, *, or_none: bool = False) -> list[T]:
    """A string is refused, since it would pass for a list of letters."""
    if isinstance(values, str) or not isinstance(values, Iterable):
        raise InputError(tr("{name} takes a list, such as [{value}].", name=name, value=repr(values)))
    if not (values := list(values)) and not or_none:
        raise InputError(tr("Give at least one of {name}.", name=name))
    return values
