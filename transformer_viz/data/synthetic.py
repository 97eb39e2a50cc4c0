"""Tasks on strings of letters. They are learnt in seconds, and their right alignment is known."""

import random
from collections.abc import Callable, Iterator, Sequence
from string import ascii_lowercase

from transformer_viz.core.errors import InputError


def _recall(letters: Sequence[str]) -> list[int]:
    """The source ends in a number n. The answer is n, and the letter that stands n places before it."""
    last = len(letters) - 1
    return [last, *(last - back for back in range(1, last + 1) if letters[last] == str(back))]


# Each task is an order in which to read the source's positions.
_ORDERS: dict[str, Callable[[Sequence[str]], list[int]]] = {
    "reverse": lambda letters: list(reversed(range(len(letters)))),
    "copy": lambda letters: list(range(len(letters))),
    "sort": lambda letters: sorted(range(len(letters)), key=letters.__getitem__),
    "recall": _recall,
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
    source = "p r o b l e m s" + (" 5" if task == "recall" else "")
    return source, answer(task, source)


def generate(task: str, split: str = "train") -> Iterator[tuple[str, str]]:
    """Always the same pairs of 3 to 10 letters. None repeats a letter, so only one alignment is right."""
    chance = random.Random(split)
    for _ in range(_SIZES[split]):
        if task == "recall":
            source = " ".join([*chance.sample(ascii_lowercase, 8), str(chance.randint(1, 8))])
        else:
            source = " ".join(chance.sample(ascii_lowercase, chance.randint(3, 10)))
        yield source, answer(task, source)
