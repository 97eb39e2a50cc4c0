"""`transformer-viz translate`: one line out for each line in, as soon as it can be given."""

import io
import os
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from contextlib import AbstractContextManager, nullcontext
from itertools import count
from pathlib import Path
from typing import IO

from transformer_viz.cli.translating import NumberedTranslator, add_model_arguments
from transformer_viz.core.errors import InputError
from transformer_viz.data.reading import Sentence
from transformer_viz.data.text import open_unpacked, read_arrivals


def add_arguments(parser: ArgumentParser) -> None:
    source = parser.add_mutually_exclusive_group()
    source.add_argument(
        "text", nargs="?", metavar="TEXT", help="without it or --input, standard input is read"
    )
    source.add_argument("--input", metavar="FILE", help="UTF-8, translated line by line; may be gzipped")
    add_model_arguments(parser)


def run(arguments: Namespace) -> None:
    name, opened = _input(arguments)
    with opened as file:
        translator, numbers = NumberedTranslator(arguments, f"{name}, line"), count(1)
        if file.isatty():
            print("Type a sentence and press Enter. Ctrl-D ends.", file=sys.stderr)
        for lines in read_arrivals(file, name):
            _answer(lines, numbers, translator)


def _input(arguments: Namespace) -> tuple[str, AbstractContextManager[IO[bytes]]]:
    if arguments.text is not None:
        return "the text", io.BytesIO(os.fsencode(arguments.text).removesuffix(b"\n") + b"\n")
    if arguments.input not in (None, "-"):
        return arguments.input, open_unpacked(Path(arguments.input))
    return "standard input", nullcontext(sys.stdin.buffer)


def _answer(lines: Iterator[str], numbers: Iterator[int], translator: NumberedTranslator) -> None:
    """The lines before a refused one still get their translations, however the input was cut into groups."""
    accepted: list[list[Sentence]] = []
    try:
        for line, number in zip(lines, numbers, strict=False):
            accepted.append(translator.read(line, number))
    except InputError:
        _write(translator.translate(accepted))
        raise
    _write(translator.translate(accepted))


def _write(lines: list[str]) -> None:
    sys.stdout.buffer.write("".join(f"{line}\n" for line in lines).encode())  # UTF-8 in any locale
    sys.stdout.buffer.flush()
