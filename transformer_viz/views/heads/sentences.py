"""The sentences that heads are surveyed on: a built-in, model-written set, or the user's."""

import csv
import io
import zipfile
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory

from transformer_viz.core.errors import InputError
from transformer_viz.core.limits import MAX_APP_TOKENS, MAX_UPLOAD_BYTES
from transformer_viz.core.settings import DataConfig
from transformer_viz.data.columns import UnclearColumns
from transformer_viz.data.contents import holds_ids
from transformer_viz.data.formats import refuse_other_formats
from transformer_viz.data.table_reading import Reading, describe
from transformer_viz.data.tables import Table
from transformer_viz.data.text import read_lines, tidy
from transformer_viz.generate.translator import Translator

SURVEYS = Path(__file__).with_name("surveys")
UPLOAD_TYPES = (".txt", ".tsv", ".csv", ".jsonl", ".json", ".xlsx", ".parquet")
MAX_SENTENCES = 500
MAX_SOURCE_TOKENS = 10_000  # in all; a survey makes one pass over them for each head
_MAX_UNPACKED_BYTES = 10 * MAX_UPLOAD_BYTES
_WHICH_COLUMNS = "Head the sentences “source” and their translations “target”, or remove the other columns."


@dataclass(frozen=True)
class Sentences:
    sources: tuple[str, ...]
    references: tuple[str, ...] = ()  # one for each source, or none
    reading: str = field(default="", compare=False)  # of an upload: what was read, in words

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
    refuse_other_formats(name, name)
    suffix = Path(name).suffix.lower()
    if suffix not in UPLOAD_TYPES:
        raise InputError(f"{name} must end in one of {', '.join(UPLOAD_TYPES)}.")
    if suffix == ".txt":
        lines = list(map(tidy, read_lines(io.BytesIO(content), name)))
        if not any("\t" in line for line in lines):
            sources = tuple(filter(None, lines))
            reading = Reading((), sources[:1], {"blank row": lines.count("")}, ["one sentence on each line"])
            return Sentences(sources, reading=describe(name, reading))

    languages = DataConfig(source_language=source_language, target_language=target_language)
    with TemporaryDirectory() as folder:
        path = Path(folder, f"upload{suffix}")
        path.write_bytes(content)
        try:
            return _read_table(path, name, languages)
        except InputError as error:
            message = f"{error.problem} {_WHICH_COLUMNS}" if isinstance(error, UnclearColumns) else str(error)
            raise InputError(message.replace(str(path), name)) from error


def _read_table(path: Path, name: str, languages: DataConfig) -> Sentences:
    if _unpacked_bytes(path) > _MAX_UNPACKED_BYTES:
        raise InputError(f"{name} unpacks to more than {_MAX_UNPACKED_BYTES:,} bytes. Upload a part of it.")
    table = Table(path, languages)
    if (column := table.single_column()) is not None:
        return Sentences(tuple(map(tidy, column)), reading=describe(name, table.reading(column[:1])))

    table = Table(path, languages)
    pairs = [(tidy(source), tidy(target)) for source, target in islice(table.pairs(), MAX_SENTENCES + 1)]
    if len(pairs) > MAX_SENTENCES:
        raise InputError(f"{name} holds more than the {MAX_SENTENCES} pairs that a survey takes.")
    if holds_ids([source for source, _ in pairs[1:] or pairs]):
        raise UnclearColumns(f"{name}: column 1 holds numbers or ids, not sentences.")
    for number, pair in enumerate(pairs, start=1):
        if not all(pair):
            raise InputError(f"{name}, pair {number}: one side is empty. Fill it in or remove the row.")
    reading = describe(name, table.reading(pairs[0] if pairs else ()))
    return Sentences(tuple(source for source, _ in pairs), tuple(target for _, target in pairs), reading)


def _unpacked_bytes(path: Path) -> int:
    """A workbook is a zip file. One that is damaged is left to its reader, which says so."""
    try:
        with zipfile.ZipFile(path) as archive:
            return sum(member.file_size for member in archive.infolist())
    except zipfile.BadZipFile:
        return 0
