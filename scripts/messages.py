"""Brings each catalogue up to date with the code: `python -m scripts.messages`. Then fill in the gaps."""

import ast
from collections.abc import Iterator
from pathlib import Path

from babel.messages.catalog import Catalog
from babel.messages.pofile import read_po, write_po

from transformer_viz.core.files import SHIPPED_CHECKPOINTS
from transformer_viz.core.language import CATALOGUES
from transformer_viz.store.checkpoint import CONFIG_FILE, read_config


def messages_in(source: str) -> Iterator[str | tuple[str, ...]]:
    """Read from the syntax tree: before Python 3.12, Babel's own extractor cannot see into an f-string."""
    calls = [node for node in ast.walk(ast.parse(source)) if isinstance(node, ast.Call)]
    for call in sorted(calls, key=lambda call: (call.lineno, call.col_offset)):
        match getattr(call.func, "id", ""), call.args:
            case "tr" | "marked", [message]:
                yield from _spelled_out(message)
            case "trn", [ast.Constant(str(one)), ast.Constant(str(many)), *_]:
                yield one, many


def _spelled_out(message: ast.expr) -> list[str]:
    match message:
        case ast.Constant(str(text)):
            return [text]
        case ast.IfExp(_, either, other):
            return _spelled_out(either) + _spelled_out(other)
    return []


def messages() -> Iterator[tuple[str | tuple[str, ...], str]]:
    """Each English message, with the file that holds it."""
    package = CATALOGUES.parent
    for path in sorted(package.rglob("*.py"), key=lambda path: (path.parent.parts, path.name)):
        for message in messages_in(path.read_text("utf-8")):
            yield message, path.relative_to(package).as_posix()
    for config in sorted(SHIPPED_CHECKPOINTS.glob(f"*/{CONFIG_FILE}")):
        yield read_config(config.parent)[1].summary, f"checkpoints/{config.parent.name}/{CONFIG_FILE}"


def update(path: Path) -> None:
    with path.open("rb") as file:
        old = read_po(file)
    new = Catalog(old.locale, header_comment=old.header_comment, fuzzy=False)
    new.mime_headers = old.mime_headers
    for message, source in messages():
        known = old.get(message)
        new.add(message, known.string if known else None, [(source, 0)])
    for entry in new:
        entry.flags.discard("python-format")  # Babel takes "50% of" for a placeholder
    with path.open("wb") as file:
        write_po(file, new, width=0, include_lineno=False)


if __name__ == "__main__":
    for catalogue in CATALOGUES.glob("*.po"):
        update(catalogue)
