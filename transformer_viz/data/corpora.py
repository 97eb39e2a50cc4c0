"""What `--train` and `--valid` name: a table, two line-aligned files or a known corpus."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from itertools import compress, zip_longest
from pathlib import Path

from transformer_viz.core.errors import InputError
from transformer_viz.core.settings import DataConfig
from transformer_viz.data import downloads, splits, synthetic
from transformer_viz.data.formats import refuse_other_formats, table_format
from transformer_viz.data.languages import LANGUAGES
from transformer_viz.data.table_reading import describe
from transformer_viz.data.tables import Table, preview, read_table
from transformer_viz.data.text import file_lines, tidy, unpacked_name

Pair = tuple[str, str]
_SPLITS = ("train", "valid", "test")
_DOWNLOADED = ("multi30k", "tatoeba", "wmt14")
NAMED = (*_DOWNLOADED, "synthetic")
_MIN_WEIGHT, _MAX_WEIGHT = 0.001, 1000


@dataclass(frozen=True)
class Corpus:
    files: dict[str, Path]  # by the name that the user knows each by
    reading: str  # all else that decides which pairs the files give
    raw_pairs: Callable[[], Iterator[Pair]]
    weight: float = 1.0

    def read(self) -> Iterator[Pair]:
        return ((tidy(source), tidy(target)) for source, target in self.raw_pairs())


def read_pairs(spec: str, config: DataConfig, split: str = "test") -> Iterator[Pair]:
    """Every pair of `spec`, as text. `split` applies to a corpus name that does not give its own."""
    return find_corpus(spec, config, split).read()


def read_aligned(source_file: Path, target_file: Path) -> Iterator[Pair]:
    """Pair `n` is line `n` of each file."""
    return Corpus({}, "aligned", partial(_line_pairs, source_file, target_file)).read()


def find_corpus(spec: str, config: DataConfig, split: str = "train") -> Corpus:
    """Downloads a known corpus if the cache lacks it."""
    name, option, own_split, weight = _parse(spec)
    split = own_split or split
    if name == "synthetic":
        task = option or "reverse"
        corpus = Corpus({}, f"synthetic {task} {split}", partial(synthetic.generate, task, split))
    elif name in _DOWNLOADED:
        fetch = {"multi30k": _multi30k, "tatoeba": _tatoeba, "wmt14": _wmt14}[name]
        corpus = fetch(*_languages(name, option, config), split)
    else:
        corpus = _files(name, config)
    return replace(corpus, weight=weight)


def describe_tables(specs: Sequence[str], config: DataConfig) -> list[str]:
    """For each table among `specs`, a line that says what is read from it."""
    names = dict.fromkeys(name for name, *_ in map(_parse, specs) if name not in NAMED)
    return [describe(name, preview(_path(name), config)) for name in names if _path(name).is_file()]


def languages_of(specs: Sequence[str], config: DataConfig) -> tuple[str, str]:
    """The source and target language that the corpora state, or else those of `config`.

    A side is "" where they differ, or have no language.
    """
    parsed = [_parse(spec)[:2] for spec in specs]
    if stated := [found for name, option in parsed if (found := _stated_languages(name, option, config))]:
        source, target = (side[0] if len(set(side)) == 1 else "" for side in zip(*stated, strict=True))
        return source, target
    downloaded = [name for name, _ in parsed if name in _DOWNLOADED]
    return _languages(downloaded[0], "", config) if downloaded else config.languages


def _parse(spec: str) -> tuple[str, str, str, float]:
    """`NAME:OPTION:SPLIT@WEIGHT` in its parts. A file's name has no option and no split."""
    weight = 1.0
    if (weighted := re.fullmatch(r"(.+)@(-?\d*\.?\d+)", spec)) and not _path(spec).exists():
        if not _MIN_WEIGHT <= float(weighted[2]) <= _MAX_WEIGHT:
            raise InputError(f"The weight in {spec} must be from {_MIN_WEIGHT} to {_MAX_WEIGHT}.")
        spec, weight = weighted[1], float(weighted[2])
    name, *options = spec.split(":")
    if name not in NAMED:
        return spec, "", "", weight
    split = options.pop() if options and options[-1] in _SPLITS else ""
    return name, ":".join(options), split, weight


def _stated_languages(name: str, option: str, config: DataConfig) -> tuple[str, str] | None:
    if name == "synthetic":
        return "", ""
    if name in _DOWNLOADED:
        return _languages(name, option, config) if option else None
    path, *second = _files(name, config).files.values()
    if second:  # train.en,train.fr
        source, target = (
            next((part for part in reversed(file.name.split(".")[1:]) if part in LANGUAGES), "")
            for file in (path, *second)
        )
        return (source, target) if source and target else None
    if many_things := re.fullmatch(r"(\w{3})-eng\.zip", path.name):  # English is its first column
        other = next((code for code, names in LANGUAGES.items() if names[0] == many_things[1]), "")
        return (other, "en") if config.columns == ("2", "1") else ("en", other)
    return Table(path, config).languages()


def _path(name: str) -> Path:
    return Path(name).expanduser() if name.startswith("~/") else Path(name)


def _files(spec: str, config: DataConfig) -> Corpus:
    names = [spec] if _path(spec).exists() else spec.split(",")
    files = {name: _path(name) for name in names}
    forms = "Data is a table, SOURCE_FILE,TARGET_FILE, multi30k, tatoeba, wmt14 or synthetic:TASK."
    if len(names) > 2:
        raise InputError(f"{spec} names {len(names)} files. {forms}")
    for name, path in files.items():
        if not path.is_file():  # a pipe will not do: preparing reads a corpus more than once
            raise InputError(
                f"{name} {'is not a regular file' if path.exists() else 'does not exist'}. {forms}"
            )
    if len(names) == 2:
        return Corpus(files, "aligned", partial(_line_pairs, *map(_path, names)))
    return Corpus(files, f"{table_format(files[spec])} table", partial(read_table, files[spec], config))


def _line_pairs(source_file: Path, target_file: Path) -> Iterator[Pair]:
    for path in (source_file, target_file):
        refuse_other_formats(unpacked_name(path), str(path))
    sources = targets = 0
    unmatched = False
    for source, target in zip_longest(file_lines(source_file), file_lines(target_file)):
        sources, targets = sources + (source is not None), targets + (target is not None)
        if source is not None and target is not None:
            yield source, target
        elif (source or target or "").strip():  # blank lines at the end of one file shift nothing
            unmatched = True
    if unmatched:
        raise InputError(
            f"{source_file} has {sources:,} lines, but {target_file} has {targets:,}. "
            "Each line of one must translate the same line of the other."
        )


def _languages(name: str, option: str, config: DataConfig) -> tuple[str, str]:
    source = config.source_language or ("de" if config.target_language == "en" else "en")
    target = config.target_language or ("de" if source == "en" else "en")
    pair = re.fullmatch(r"(\w+)-(\w+)", option or f"{source}-{target}")
    if not pair or pair[1] == pair[2]:
        raise InputError(
            f"{name} needs two different languages and at most one of {', '.join(_SPLITS)}, "
            f"as in {name}:en-fr or {name}:en-fr:test."
        )
    return pair[1], pair[2]


def _multi30k(source: str, target: str, split: str) -> Corpus:
    paths = [downloads.multi30k_file(split, language) for language in (source, target)]
    return Corpus({f"multi30k/{path.name}": path for path in paths}, "aligned", partial(_line_pairs, *paths))


def _tatoeba(source: str, target: str, split: str) -> Corpus:
    """ManyThings publishes no splits. These are the same in both directions and share no sentence."""
    path = downloads.tatoeba_file(_beside_english("tatoeba", source, target))
    english_first = partial(read_table, path, DataConfig(columns=("1", "2")))
    in_split = cache(lambda: splits.three_ways(splits.fingerprints(english_first()))[split])

    def pairs() -> Iterator[Pair]:
        for english, other in compress(english_first(), in_split()):
            yield (english, other) if source == "en" else (other, english)

    return Corpus({f"tatoeba/{path.name}": path}, f"tatoeba {source} {split}", pairs)


def _wmt14(source: str, target: str, split: str) -> Corpus:
    paths = downloads.wmt14_files(split, _beside_english("wmt14", source, target))

    def pairs() -> Iterator[Pair]:
        for path in paths:
            yield from read_table(path, DataConfig(columns=(source, target)))

    return Corpus({f"wmt14/{path.parent.name}/{path.name}": path for path in paths}, f"wmt14 {source}", pairs)


def _beside_english(name: str, source: str, target: str) -> str:
    if "en" not in (source, target):
        raise InputError(f"{name} pairs each language with en, so it has no {source}-{target}.")
    return target if source == "en" else source
