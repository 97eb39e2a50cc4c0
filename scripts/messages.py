"""Brings each catalogue up to date with the code: `python -m scripts.messages`. Then fill in the gaps."""

from collections.abc import Iterator
from pathlib import Path

from babel.messages.catalog import Catalog
from babel.messages.extract import extract_from_dir
from babel.messages.pofile import read_po, write_po

from transformer_viz.core.files import SHIPPED_CHECKPOINTS
from transformer_viz.core.language import CATALOGUES
from transformer_viz.store.checkpoint import CONFIG_FILE, read_config

_MARKERS = {"tr": None, "marked": None, "trn": (1, 2)}


def messages() -> Iterator[tuple[str | tuple[str, ...], str]]:
    """Each English message, with the file that holds it."""
    for file, _, message, _, _ in extract_from_dir(CATALOGUES.parent, keywords=_MARKERS):
        yield (message if isinstance(message, str) else message[:2]), file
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
