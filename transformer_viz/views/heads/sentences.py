"""The sentences that heads are surveyed on: a built-in, model-written set, or the user's."""

import io
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from string import ascii_lowercase
from tempfile import TemporaryDirectory

from transformer_viz.analysis.corpus import built_in_sentences
from transformer_viz.app.examples import input_language
from transformer_viz.core.errors import InputError
from transformer_viz.core.language import tr
from transformer_viz.core.limits import MAX_APP_TOKENS, MAX_UNPACKED_BYTES, MAX_UPLOAD_BYTES
from transformer_viz.core.settings import DataConfig
from transformer_viz.data.formats import refuse_other_formats
from transformer_viz.data.headers import UnclearColumns
from transformer_viz.data.synthetic import generate
from transformer_viz.data.table_reading import Reading, describe
from transformer_viz.data.tables import Table
from transformer_viz.data.text import read_lines, tidy
from transformer_viz.generate.model import Model

SURVEYS = Path(__file__).with_name("surveys")
UPLOAD_TYPES = (".txt", ".tsv", ".csv", ".jsonl", ".json", ".xlsx", ".parquet")
MAX_SENTENCES = 500
MAX_SURVEY_TOKENS = 10_000  # of both sides together; removal makes one pass over them for each head


@dataclass(frozen=True)
class Sentences:
    sources: tuple[str, ...]
    references: tuple[str, ...] = ()  # one for each source, or none
    reading: str = field(default="", compare=False)  # of an upload: what was read, in words

    def checked_tokens(self, model: Model) -> int:
        """How many tokens one pass reads. Raises if they are too many to survey in reasonable time."""
        if not 1 <= len(self.sources) <= MAX_SENTENCES:
            message = tr(
                "A survey takes 1 to {limit} sentences, not {count:,}.",
                limit=MAX_SENTENCES,
                count=len(self.sources),
            )
            raise InputError(message)
        total = sum(sum(self._checked_lengths(model, index)) for index in range(len(self.sources)))
        if total > MAX_SURVEY_TOKENS:
            message = tr(
                "These sentences come to {count:,} tokens, with any translations; a survey takes {limit:,}. "
                "Use fewer.",
                count=total,
                limit=MAX_SURVEY_TOKENS,
            )
            raise InputError(message)
        return total

    def _checked_lengths(self, model: Model, index: int) -> list[int]:
        """For each stack. A translation that is yet to be written counts as long as its source."""
        number = index + 1
        try:
            lengths = [len(model.source_ids(self.sources[index]))] * len(model.info.stacks)
            if self.references:
                lengths[-1] = len(model.target_ids(self.references[index]))
        except InputError as error:
            raise InputError(tr("Sentence {number}: {problem}", number=number, problem=error)) from error
        if not lengths[0]:
            raise InputError(
                tr("Sentence {number} holds nothing that the model reads. Remove it.", number=number)
            )
        if max(lengths) > MAX_APP_TOKENS:
            message = tr(
                "Sentence {number} has {count} tokens; the limit is {limit}. Split it.",
                number=number,
                count=max(lengths),
                limit=MAX_APP_TOKENS,
            )
            raise InputError(message)
        return lengths


def built_in_for(model: Model) -> Sentences | None:
    """Sentences that the model can read. None for a translator from another language, or an unknown one."""
    info, language = model.info, input_language(model)
    if language == "letters" and not model.vocabulary.unseen_characters(ascii_lowercase):
        return Sentences(tuple(source for source, _ in islice(generate("copy", "test"), 40)))
    if model.task.name == "translating":
        return built_in(info.source_language, info.target_language)
    return built_in(info.source_language or "en", "")


def built_in(source_language: str, target_language: str) -> Sentences | None:
    """The same forty sentences exist in English, German, French and Chinese. None for other sources."""
    columns = built_in_sentences()
    if source_language not in columns:
        return None
    return Sentences(columns[source_language], columns.get(target_language, ()))


def read_upload(name: str, content: bytes, source_language: str, target_language: str) -> Sentences:
    """A file with a sentence on each line, or any table of pairs that training reads."""
    if len(content) > MAX_UPLOAD_BYTES:
        raise InputError(
            tr(
                "{name} takes {size:,} bytes; the limit is {limit:,}.",
                name=name,
                size=len(content),
                limit=MAX_UPLOAD_BYTES,
            )
        )
    refuse_other_formats(name, name)
    suffix = Path(name).suffix.lower()
    if suffix not in UPLOAD_TYPES:
        raise InputError(tr("{name} must end in one of {types}.", name=name, types=", ".join(UPLOAD_TYPES)))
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
            advice = tr(
                "Head the sentences “source” and their translations “target”, or remove the other columns."
            )
            message = f"{error.problem} {advice}" if isinstance(error, UnclearColumns) else str(error)
            raise InputError(message.replace(str(path), name)) from error


def _read_table(path: Path, name: str, languages: DataConfig) -> Sentences:
    table = Table(path, languages, MAX_UNPACKED_BYTES)
    if (column := table.single_column()) is not None:
        return Sentences(tuple(map(tidy, column)), reading=describe(name, table.reading(column[:1])))

    table = Table(path, languages, MAX_UNPACKED_BYTES)
    pairs = [(tidy(source), tidy(target)) for source, target in islice(table.pairs(), MAX_SENTENCES + 1)]
    if len(pairs) > MAX_SENTENCES:
        raise InputError(
            tr(
                "{name} holds more than the {limit} pairs that a survey takes.",
                name=name,
                limit=MAX_SENTENCES,
            )
        )
    for number, pair in enumerate(pairs, start=1):
        if not all(pair):
            raise InputError(
                tr(
                    "{name}, pair {number}: one side is empty. Fill it in or remove the row.",
                    name=name,
                    number=number,
                )
            )
    reading = describe(name, table.reading(pairs[0] if pairs else ()))
    return Sentences(tuple(source for source, _ in pairs), tuple(target for _, target in pairs), reading)
