"""The solution's text: cut into cells, left blank, or with one line changed."""

import ast
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

SOLUTION = Path(__file__).with_name("solution.py")


class Slip(NamedTuple):
    """A piece of one line of the solution, and what a student writes in its place."""

    right: str
    wrong: str

    def lines(self) -> tuple[str, str]:
        """The whole line: wrong, then right."""
        (line,) = (each.strip() for each in _text().splitlines() if self.right in each)
        return line.replace(self.right, self.wrong), line


def run_solution(slip: Slip | None = None) -> dict[str, Any]:
    """The solution's names. The text that runs is this package's own, never a visitor's."""
    names: dict[str, Any] = {}
    exec(compile(_text().replace(*slip) if slip else _text(), SOLUTION, "exec"), names)
    return names


def preamble() -> str:
    """The imports and the constants."""
    docstring, *rest = _statements()
    first = next(node for node in rest if isinstance(node, ast.FunctionDef))
    return "\n".join(_text().splitlines()[docstring.end_lineno : first.lineno - 1]).strip()


def definitions(names: Sequence[str], blank: bool = False) -> str:
    """These functions and classes. Left `blank`, only their `__init__` has a body."""
    nodes = {getattr(node, "name", ""): node for node in _statements()}
    return "\n\n\n".join(_definition(nodes[name], blank) for name in names)


def _definition(node: ast.stmt, blank: bool) -> str:
    lines = _text().splitlines()[: node.end_lineno]
    for inner in reversed(node.body if isinstance(node, ast.ClassDef) else [node]):
        if blank and isinstance(inner, ast.FunctionDef) and inner.name != "__init__":
            first = inner.body[0]
            lines[first.lineno - 1 : inner.end_lineno] = [
                " " * first.col_offset + "raise NotImplementedError"
            ]
    return "\n".join(lines[node.lineno - 1 :])


@cache
def _statements() -> list[ast.stmt]:
    return ast.parse(_text()).body


@cache
def _text() -> str:
    return SOLUTION.read_text("utf-8")
