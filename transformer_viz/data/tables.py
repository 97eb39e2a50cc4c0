"""Sentence pairs from a table."""

from collections.abc import Iterator
from pathlib import Path

from transformer_viz.config import DataConfig
from transformer_viz.data.text import file_lines


def read_table(path: Path, config: DataConfig) -> Iterator[tuple[str, str]]:
    source, target = (int(column) - 1 for column in config.columns or ("1", "2"))
    for line in file_lines(path):
        if line.strip():
            cells = line.split("\t") + [""] * max(source, target)
            yield cells[source].strip(), cells[target].strip()
