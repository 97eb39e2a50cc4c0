"""Time and peak memory of preparing a corpus, beside reading it all into Python lists.

The pairs are generated, with WMT's sentence lengths and Zipf-distributed words. Each measurement runs in
a process of its own. `--pairs 200000 2000000` shows how both grow.
"""

import argparse
import os
import resource
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path
from typing import NamedTuple

import numpy as np

from transformer_viz.core.settings import BASE, DataConfig
from transformer_viz.data.prepare import prepare
from transformer_viz.data.tokenizer import Tokenizer

WORDS_A_LANGUAGE = 100_000
MEAN_WORDS = 25  # a sentence
PEER_LIMIT = 500_000  # pairs; its memory grows with the corpus


def write_corpus(path: Path, pairs: int, syllables: list[str]) -> None:
    chance = np.random.default_rng(0)
    words = np.array(
        ["".join(chance.choice(syllables, 1 + len(str(rank)) // 2)) for rank in range(WORDS_A_LANGUAGE)],
        object,
    )
    with path.open("w", encoding="utf-8") as file:
        for start in range(0, pairs, 10_000):
            lengths = 1 + chance.gamma(3, MEAN_WORDS / 3, min(10_000, pairs - start)).astype(int)
            ranks = (WORDS_A_LANGUAGE ** chance.random(lengths.sum())).astype(int) - 1
            for sentence in np.split(words[ranks], lengths.cumsum()[:-1]):
                file.write(" ".join(sentence).capitalize() + ".\n")


def ours(files: list[Path]) -> int:
    train = prepare(DataConfig(train=(",".join(map(str, files)),)), BASE.vocab_size).train
    train.source.ids.max(), train.target.ids.max()  # an epoch touches every page
    return len(train.source.ids) + len(train.target.ids)


def python_lists(files: list[Path]) -> int:
    """What tutorials do. It neither checks the pairs nor splits off a validation set."""
    sentences = [line for file in files for line in file.read_text("utf-8").splitlines()]
    return sum(map(len, Tokenizer.train(sentences, BASE.vocab_size).encode_many(sentences)))


class Cost(NamedTuple):
    tokens: int
    seconds: float
    cpu_seconds: float
    peak_mb: float


def measured(work: Callable[[], int]) -> Cost:
    start, cpu_start = time.perf_counter(), time.process_time()
    tokens = work()
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return Cost(tokens, time.perf_counter() - start, time.process_time() - cpu_start, peak / 1e6)


def in_new_process(work: Callable[[], int]) -> Cost:
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(measured, work).result()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pairs", type=int, nargs="+", default=[20_000, 200_000])
    sizes = sorted(parser.parse_args().pairs)

    print("| Pairs | Tokens | Way | Seconds | CPU seconds | Peak MB | Time ÷ lists | Memory ÷ lists |")
    print("|---" * 8 + "|")
    for pairs in sizes:
        with tempfile.TemporaryDirectory() as folder:
            os.environ["TRANSFORMER_VIZ_CACHE"] = folder
            files = [Path(folder, "source"), Path(folder, "target")]
            for file, vowels in zip(files, ("aeiouy", "aeiouäöü"), strict=True):
                write_corpus(file, pairs, [start + vowel for start in "bdfghklmnprstw" for vowel in vowels])
            ways = {"Python lists": python_lists} if pairs <= PEER_LIMIT else {}
            ways |= {"first run": ours, "from the cache": ours}
            results = {name: in_new_process(partial(way, files)) for name, way in ways.items()}
        peer = results.get("Python lists")
        for name, cost in results.items():
            figures = f"{cost.seconds:.1f} | {cost.cpu_seconds:.1f} | {cost.peak_mb:,.0f}"
            ratios = (
                f"{cost.seconds / peer.seconds:.2f} | {cost.peak_mb / peer.peak_mb:.2f}" if peer else " | "
            )
            print(f"| {pairs:,} | {cost.tokens:,} | {name} | {figures} | {ratios} |", flush=True)
    print(f"\nOf each peak, {in_new_process(int).peak_mb:,.0f} MB is Python with torch imported.")


if __name__ == "__main__":
    main()
