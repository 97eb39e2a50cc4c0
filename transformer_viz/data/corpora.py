"""What `--train` and `--valid` name: a table, two line-aligned files or a known corpus."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import zip_longest
from pathlib import Path

from transformer_viz.config import DataConfig
from transformer_viz.data import synthetic
from transformer_viz.data.tables import read_table
from transformer_viz.data.text import file_lines
from transformer_viz.errors import InputError

Pair = tuple[str, str]


@dataclass(frozen=True)
class Corpus:
    files: dict[str, Path]  # by the name that the user knows each by
    reading: str  # all else that decides which pairs the files give
    read: Callable[[], Iterator[Pair]]
    weight: float = 1.0


def read_pairs(spec: str, config: DataConfig, split: str = "train") -> Iterator[Pair]:
    return find_corpus(spec, config, split).read()


def find_corpus(spec: str, config: DataConfig, split: str = "train") -> Corpus:
    weight = 1.0
    if weighted := re.fullmatch(r"(.+)@([\d.]+)", spec):
        spec, weight = weighted[1], float(weighted[2])
    if spec.startswith("synthetic:"):
        return Corpus(
            {}, f"{spec}:{split}", partial(synthetic.generate, spec.partition(":")[2], split), weight
        )
    files = {name: Path(name).expanduser() for name in spec.split(",")}
    paths = [Path(name).expanduser() for name in spec.split(",")]
    if len(paths) == 2:
        return Corpus(files, "aligned", partial(read_aligned, *paths), weight)
    return Corpus(files, "table", partial(read_table, paths[0], config), weight)


def read_aligned(source_file: Path, target_file: Path) -> Iterator[Pair]:
    for source, target in zip_longest(file_lines(source_file), file_lines(target_file)):
        if source is None or target is None:
            raise InputError(f"{source_file} and {target_file} differ in their number of lines.")
        yield source.strip(), target.strip()
