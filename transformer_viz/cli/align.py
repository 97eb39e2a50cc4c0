"""`transformer-viz align`: one line of word links for each pair, and their scores against gold links."""

import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import pandas as pd

from transformer_viz.analysis.alignment import Links, Vote, vote_on_words
from transformer_viz.analysis.link_scores import Gold, Tally
from transformer_viz.analysis.pair_words import as_written, is_segmented, words_of
from transformer_viz.backends.passes import batches
from transformer_viz.core.errors import InputError
from transformer_viz.core.settings import DataConfig
from transformer_viz.data.corpora import Pair, describe_tables, read_pairs
from transformer_viz.data.formats import table_format
from transformer_viz.data.text import file_lines
from transformer_viz.generate.loading import DEFAULT_MODEL, load_translator
from transformer_viz.generate.translator import Translator

_SEPARATOR = "|||"
_TOKENS_AT_ONCE = 256  # a trace holds every site and every logit

Words = tuple[list[str], list[str]]  # of a source, and of its target


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--input", required=True, metavar="FILE", help="`source ||| target` lines, or a table of pairs"
    )
    parser.add_argument(
        "--columns", metavar="A,B", help="the table's source and target column, by name or number"
    )
    parser.add_argument(
        "--gold",
        type=Path,
        metavar="FILE",
        help="a line of links such as `0-0 1p2` a pair; scores go to standard error",
    )
    parser.add_argument("--one-based", action="store_true", help="the gold links count words from 1")
    parser.add_argument(
        "--model",
        default=DEFAULT_MODEL,
        metavar="M",
        help="a shipped name, a checkpoint folder or hf:ID_OR_FOLDER (default: %(default)s)",
    )
    parser.add_argument("--target-language", metavar="CODE", help="such as fr, for a model that has several")
    parser.add_argument("--device", default="cpu", metavar="D", help="cpu, cuda, mps or auto (default: cpu)")


def run(arguments: Namespace) -> None:
    model = load_translator(
        arguments.model, target_language=arguments.target_language, device=arguments.device
    )
    pairs = _pairs(arguments, model)
    # A line of one Chinese word has no space, so the whole side says whether it is segmented.
    segmented = [any(is_segmented(pair[side]) for pair in pairs) for side in (0, 1)]
    words = [(words_of(source, segmented[0]), words_of(target, segmented[1])) for source, target in pairs]
    pairs, lengths = [(as_written(source), as_written(target)) for source, target in pairs], []
    for number, (source, target) in enumerate(pairs, 1):
        with _at(f"{arguments.input}, pair {number}"):
            sides = len(model.source_ids(source)), len(model.target_ids(target))
        lengths.append(max(sides) if sides[0] and target else 0)
    gold = _gold(arguments.gold, words, arguments.one_based) if arguments.gold else None

    tally = Tally()
    for index, vote in enumerate(_votes(model, pairs, words, lengths)):
        links = vote.links() if vote else Links()
        print(links, flush=True)
        if gold and vote:
            tally.add(gold[index], links, vote.maps)
    if arguments.gold:
        print(_report(tally.table()), file=sys.stderr)


def _pairs(arguments: Namespace, model: Translator) -> list[Pair]:
    path = Path(arguments.input).expanduser()
    if path.is_file() and table_format(path) in ("tsv", "csv"):
        first = next((line for line in file_lines(path) if line.strip()), "")
        if _SEPARATOR in first:
            return [_split(line, f"{path}, line {number}") for number, line in enumerate(file_lines(path), 1)]
    config = DataConfig(
        source_language=model.info.source_language,
        target_language=model.info.target_language,
        columns=tuple(arguments.columns.split(",")) if arguments.columns else (),
    )
    pairs = list(read_pairs(arguments.input, config))
    for line in describe_tables([arguments.input], config):
        print(line, file=sys.stderr)
    return pairs


def _split(line: str, place: str) -> Pair:
    if line.strip() and line.count(_SEPARATOR) != 1:
        raise InputError(f"{place}: a pair needs one {_SEPARATOR} between its source and its target.")
    source, _, target = line.partition(_SEPARATOR)
    return source.strip(), target.strip()


def _gold(path: Path, pairs: list[Words], one_based: bool) -> list[Gold]:
    lines = list(file_lines(path))
    while len(lines) > len(pairs) and not lines[-1].strip():
        lines.pop()
    if len(lines) != len(pairs):
        raise InputError(f"{path} needs a line for each pair: it has {len(lines):,} for {len(pairs):,}.")
    gold = []
    for number, (line, (source, target)) in enumerate(zip(lines, pairs, strict=True), 1):
        with _at(f"{path}, line {number}"):
            gold.append(Gold(line, len(source), len(target), one_based))
    return gold


def _votes(
    model: Translator, pairs: list[Pair], words: list[Words], lengths: list[int]
) -> Iterator[Vote | None]:
    """None for a pair with a blank side. Traces last no longer than their batch."""
    done = 0
    for batch in batches(lengths, _TOKENS_AT_ONCE, in_order=True):
        traces = model.trace_many([pairs[at][0] for at in batch], [pairs[at][1] for at in batch])
        for index in batch:
            yield from [None] * (index - done)
            yield vote_on_words(traces.pop(0), *words[index])
            done = index + 1
    yield from [None] * (len(pairs) - done)


def _report(table: pd.DataFrame) -> str:
    lines = [f"{'':<28}{'precision':>10}{'recall':>8}{'AER':>8}"]
    for index, row in enumerate(table.to_dict("records")):
        name = f"layer {row['layer']} head {row['head']}, {row['rows']}" if index else "aligner"
        lines.append(f"{name:<28}{row['precision']:>10.1%}{row['recall']:>8.1%}{row['aer']:>8.1%}")
    return "\n".join(lines)


@contextmanager
def _at(place: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"{place}: {error}") from error
