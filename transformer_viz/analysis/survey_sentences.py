"""The sentences that heads are surveyed on: a built-in, model-written set, or the user's."""

import csv
import io
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from transformer_viz.backends.translator import Translator
from transformer_viz.config import DataConfig
from transformer_viz.data.columns import UnclearColumns, holds_ids
from transformer_viz.data.tables import read_single_column, read_table
from transformer_viz.data.text import read_lines, tidy
from transformer_viz.errors import InputError
from transformer_viz.limits import MAX_APP_TOKENS, MAX_UPLOAD_BYTES

SURVEYS = Path(__file__).with_name("surveys")
UPLOAD_TYPES = (".txt", ".tsv", ".csv", ".jsonl")
MAX_SENTENCES = 500
MAX_SOURCE_TOKENS = 10_000  # in all; a survey makes one pass over them for each head
_WHICH_COLUMNS = "Head the sentences “source” and their translations “target”, or remove the other columns."


@dataclass(frozen=True)
class Sentences:
    sources: tuple[str, ...]
    references: tuple[str, ...] = ()  # one for each source, or none

    def check(self, model: Translator) -> None:
        """Raise unless `model` can be surveyed on these sentences in reasonable time."""
        if not 1 <= len(self.sources) <= MAX_SENTENCES:
            raise InputError(f"A survey takes 1 to {MAX_SENTENCES} sentences, not {len(self.sources):,}.")
        total = 0
        for index, source in enumerate(self.sources):
            try:
                tokens = len(model.source_ids(source))
                longest = max(tokens, len(model.target_ids(self.references[index])) if self.references else 0)
            except InputError as error:
                raise InputError(f"Sentence {index + 1}: {error}") from error
            if not tokens:
                raise InputError(f"Sentence {index + 1} holds nothing that the model reads. Remove it.")
            if longest > MAX_APP_TOKENS:
                raise InputError(
                    f"Sentence {index + 1} has {longest} tokens; the limit is {MAX_APP_TOKENS}. Split it."
                )
            total += tokens
        if total > MAX_SOURCE_TOKENS:
            raise InputError(
                f"These sentences have {total:,} tokens; a survey takes {MAX_SOURCE_TOKENS:,}. Use fewer."
            )


def built_in(source_language: str, target_language: str) -> Sentences | None:
    """The same forty sentences exist in English, German, French and Chinese. None for other sources."""
    with (SURVEYS / "sentences.tsv").open(encoding="utf-8", newline="") as file:
        columns = {column[0]: column[1:] for column in zip(*csv.reader(file, delimiter="\t"), strict=True)}
    if source_language not in columns:
        return None
    return Sentences(columns[source_language], columns.get(target_language, ()))


def read_upload(name: str, content: bytes, source_language: str, target_language: str) -> Sentences:
    """A file with a sentence on each line, or any table of pairs that training reads."""
    if len(content) > MAX_UPLOAD_BYTES:
        raise InputError(f"{name} takes {len(content):,} bytes; the limit is {MAX_UPLOAD_BYTES:,}.")
    suffix = Path(name).suffix.lower()
    if suffix not in UPLOAD_TYPES:
        raise InputError(f"{name} must end in one of {', '.join(UPLOAD_TYPES)}.")
    lines = tuple(filter(None, map(tidy, read_lines(io.BytesIO(content), name))))
    if suffix == ".txt" and not any("\t" in line for line in lines):
        return Sentences(lines)

    languages = DataConfig(source_language=source_language, target_language=target_language)
    with TemporaryDirectory() as folder:
        path = Path(folder, f"upload{suffix}")
        path.write_bytes(content)
        try:
            if (column := read_single_column(path, languages)) is not None:
                return Sentences(tuple(map(tidy, column)))
            pairs = [(tidy(source), tidy(target)) for source, target in read_table(path, languages)]
            if holds_ids([source for source, _ in pairs[1:] or pairs]):
                raise UnclearColumns(f"{path}: column 1 holds numbers or ids, not sentences.")
        except InputError as error:
            message = f"{error.problem} {_WHICH_COLUMNS}" if isinstance(error, UnclearColumns) else str(error)
            raise InputError(message.replace(str(path), name)) from error
    for number, pair in enumerate(pairs, start=1):
        if not all(pair):
            raise InputError(f"{name}, pair {number}: one side is empty. Fill it in or remove the row.")
    return Sentences(tuple(source for source, _ in pairs), tuple(target for _, target in pairs))
