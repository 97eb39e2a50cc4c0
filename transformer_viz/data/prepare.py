"""From corpora to a tokenizer and token ids. The work is done once, and then memory-mapped."""

import hashlib
import json
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass, replace
from functools import partial
from itertools import chain, compress, islice
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from transformer_viz.core.errors import InputError
from transformer_viz.core.files import cache_folder, writing
from transformer_viz.core.settings import DataConfig
from transformer_viz.data.cache import built_once
from transformer_viz.data.corpora import Corpus, Pair, find_corpus
from transformer_viz.data.pairs import Pairs, Sentences
from transformer_viz.data.selection import Selection, casual_source
from transformer_viz.data.tokenizer import Tokenizer

_CACHE_VERSION = 2  # raise it whenever the same input would be prepared differently
_VOCABULARY_PAIRS = 250_000  # a larger corpus is sampled
_VOCABULARY_CHARACTERS = 1000  # of each sentence: SentencePiece skips any over 4,192 bytes
_CHUNK_PAIRS = 10_000
_SIDES = ("source", "target")


@dataclass(frozen=True)
class PreparedData:
    tokenizer: Tokenizer
    train: Pairs
    valid: list[Pair]
    report: dict[str, int]  # pairs read, dropped for each reason, and kept
    checksums: dict[str, str]  # SHA-256 by file name


def prepare(config: DataConfig, vocab_size: int, tokenizer: Tokenizer | None = None) -> PreparedData:
    """The same files and settings always give the same result. Without a `tokenizer`, one is learnt."""
    if not config.train:
        raise InputError("There is no training data. Name some with --train.")
    train = [find_corpus(spec, config, "train") for spec in config.train]
    valid = [find_corpus(spec, config, "valid") for spec in config.valid]
    checksums = {name: sha256(path) for corpus in train + valid for name, path in corpus.files.items()}

    def content(corpora: list[Corpus]) -> list[object]:
        return [([checksums[name] for name in each.files], each.reading, each.weight) for each in corpora]

    settings = asdict(replace(config, train=(), valid=()))
    vocabulary = tokenizer.proto if tokenizer else vocab_size
    key = repr([_CACHE_VERSION, content(train), content(valid), settings, vocabulary])
    folder = cache_folder() / "tokenised" / hashlib.sha256(key.encode()).hexdigest()[:24]
    with writing(folder.parent):
        built_once(folder, partial(_build, train, valid, config, tokenizer or vocab_size))
    return _load(folder, checksums)


def sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _build(
    train: list[Corpus], valid: list[Corpus], config: DataConfig, vocabulary: Tokenizer | int, folder: Path
) -> None:
    selection = Selection(train, valid)
    tokenizer = vocabulary if isinstance(vocabulary, Tokenizer) else _learn(selection, config, vocabulary)
    report = Counter({"pairs read": 0})
    report.update(selection.report)
    too_long = f"longer than {config.max_tokens} tokens"

    pairs = _with_casual_copies(selection.training_pairs("Tokenising"), config.casual_share, report)
    written, kept = _write_ids(pairs, tokenizer, config.max_tokens, folder)
    encoded = zip(selection.valid, *tokenizer.encode_pairs(selection.valid), strict=True)
    fitting = [pair for pair, source, target in encoded if max(len(source), len(target)) <= config.max_tokens]
    if not kept or not fitting:
        which = "validation" if kept else "training"
        raise InputError(
            f"Every {which} pair is {too_long}. Raise max_tokens, which max_positions limits too, "
            "or split the text into sentences."
        )
    report[f"dropped: {too_long}"] = written - kept
    report[f"dropped from validation: {too_long}"] = len(selection.valid) - len(fitting)
    report["pairs kept"], report["validation pairs"] = kept, len(fitting)

    (folder / "tokenizer.model").write_bytes(tokenizer.proto)
    (folder / "about.json").write_text(json.dumps({"valid": fitting, "report": +report}))


def _learn(selection: Selection, config: DataConfig, vocab_size: int) -> Tokenizer:
    sampled = np.random.RandomState(0).permutation(int(selection.trains.sum())) < _VOCABULARY_PAIRS
    sample = compress(selection.training_pairs("Sampling"), sampled)
    # Lists, because SentencePiece would swallow an error or a Ctrl-C raised while it iterates.
    pairs = [pair for pair, _ in _with_casual_copies(sample, config.casual_share, Counter())]
    sources, targets = ([pair[side][:_VOCABULARY_CHARACTERS] for pair in pairs] for side in (0, 1))
    return Tokenizer.train(sources, vocab_size, config.lowercase, targets)


def _with_casual_copies(
    pairs: Iterable[tuple[Pair, float]], share: float, report: Counter[str]
) -> Iterator[tuple[Pair, float]]:
    for (source, target), weight in pairs:
        yield (source, target), weight
        if casual := casual_source(source, target, share):
            report["casual copies added"] += 1
            yield (casual, target), weight


def _write_ids(
    pairs: Iterator[tuple[Pair, float]], tokenizer: Tokenizer, max_tokens: int, folder: Path
) -> tuple[int, int]:
    """Append the pairs to flat files, a chunk at a time. Returns how many there were, and how many fitted."""

    def append(name: str, values: ArrayLike, dtype: DTypeLike) -> None:
        with (folder / name).open("ab") as file:
            file.write(np.asarray(values, dtype).tobytes())

    seen = kept = 0
    while chunk := list(islice(pairs, _CHUNK_PAIRS)):
        encoded = tokenizer.encode_pairs([pair for pair, _ in chunk])
        lengths = np.array([list(map(len, sentences)) for sentences in encoded])
        fits = lengths.max(0) <= max_tokens
        for side, sentences, side_lengths in zip(_SIDES, encoded, lengths, strict=True):
            append(f"{side}.ids", list(chain.from_iterable(compress(sentences, fits))), _id_type(tokenizer))
            append(f"{side}.lengths", side_lengths[fits], np.uint16)
        append("weights", [weight for _, weight in compress(chunk, fits)], np.float32)
        seen, kept = seen + len(chunk), kept + int(fits.sum())
    return seen, kept


def _id_type(tokenizer: Tokenizer) -> type[np.integer]:
    return np.uint16 if tokenizer.vocab_size <= 2**16 else np.int32


def _load(folder: Path, checksums: dict[str, str]) -> PreparedData:
    tokenizer = Tokenizer((folder / "tokenizer.model").read_bytes())
    about = json.loads((folder / "about.json").read_bytes())

    def sentences(side: str) -> Sentences:
        ends = np.fromfile(folder / f"{side}.lengths", np.uint16).cumsum(dtype=np.int64)
        return Sentences(np.memmap(folder / f"{side}.ids", _id_type(tokenizer), "r"), np.insert(ends, 0, 0))

    train = Pairs(sentences("source"), sentences("target"), np.fromfile(folder / "weights", np.float32))
    valid = [(source, target) for source, target in about["valid"]]
    return PreparedData(tokenizer, train, valid, about["report"], checksums)
