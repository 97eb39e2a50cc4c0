"""Tasks on strings of letters. They are learnt in seconds, and their right alignment is known."""

import random
from collections.abc import Callable, Iterator, Sequence
from string import ascii_lowercase

from transformer_viz.core.errors import InputError

# Each task is an order in which to read the source's positions.
_ORDERS: dict[str, Callable[[Sequence[str]], list[int]]] = {
    "reverse": lambda letters: list(reversed(range(len(letters)))),
    "copy": lambda letters: list(range(len(letters))),
    "sort": lambda letters: sorted(range(len(letters)), key=letters.__getitem__),
}
TASKS = tuple(_ORDERS)
_SIZES = {"train": 10_000, "valid": 200, "test": 200}


def alignment(task: str, source: str) -> list[int]:
    """For each letter of the right answer, the position in `source` that it comes from."""
    if task not in TASKS:
        raise InputError(f"There is no synthetic task {task!r}. Choose from {', '.join(TASKS)}.")
    return _ORDERS[task](source.split())


def answer(task: str, source: str) -> str:
    letters = source.split()
    return " ".join(letters[position] for position in alignment(task, source))


def example(task: str) -> tuple[str, str]:
    source = "p r o b l e m s"
    return source, answer(task, source)


def generate(task: str, split: str = "train") -> Iterator[tuple[str, str]]:
    """Always the same pairs of 3 to 10 letters. None repeats a letter, so only one alignment is right."""
    chance = random.Random(split)
    for _ in range(_SIZES[split]):
        source = " ".join(chance.sample(ascii_lowercase, chance.randint(3, 10)))
        yield source, answer(task, source)
