"""One server's peak memory, and a short sentence's wait, while many others ask for all that is allowed."""

import argparse
import random
import time
from collections.abc import Iterator
from contextlib import ExitStack
from statistics import median

import psutil

import transformer_viz as tv
from benchmarks.visitors import Reply, heaviest_link, long_sentence, meanwhile, new_sentences, session
from tests.browser.driver import Server, serve
from transformer_viz.core.limits import MAX_APP_TOKENS
from transformer_viz.views.heads.sentences import MAX_SURVEY_TOKENS


def table(model: tv.Translator, seed: int, pairs: int, source_tokens: int) -> bytes:
    chance = random.Random(seed)
    reference = long_sentence(model, chance)
    return "".join(
        f"{long_sentence(model, chance, source_tokens)}\t{reference}\n" for _ in range(pairs)
    ).encode()


def watch(server: Server, sentences: Iterator[str], seconds: float) -> tuple[list[float], float]:
    """A visitor's waits, at a sentence a second, and the server's most megabytes after any of them."""
    waits, megabytes, end = [], 0.0, time.monotonic() + seconds
    with session(server) as visitor:
        while not waits or time.monotonic() < end:
            reply = visitor.open("translate", text=next(sentences))
            assert reply.translation and not reply.errors, reply
            waits.append(reply.seconds)
            megabytes = max(megabytes, psutil.Process(server.pid).memory_info().rss / 1e6)
            time.sleep(1)
    return waits, megabytes


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--visitors", type=int, default=20, help="for each kind of load")
    parser.add_argument("--seconds", type=float, default=15, help="for each kind of load")
    parser.add_argument("--loads", type=int, default=5, help="only the first so many")
    options = parser.parse_args()
    model, sentences, seeds = tv.load(), new_sentences(), range(options.visitors)

    def uploads(pairs: int, source_tokens: int) -> list:
        return [
            (("upload", "heads", "pairs.tsv", table(model, seed, pairs, source_tokens)), {}) for seed in seeds
        ]

    def links(seeds: range) -> list:
        return [(("open", "translate"), heaviest_link(model, seed)) for seed in seeds]

    largest_survey = MAX_SURVEY_TOKENS // (2 * MAX_APP_TOKENS), MAX_APP_TOKENS
    loads = {  # each on top of the last
        "Nothing": [],
        "The heaviest links": links(seeds),
        "And as many again": links(range(len(seeds), 2 * len(seeds))),
        "And uploads of 500 pairs with long references": uploads(500, 12),
        "And the largest surveys allowed": uploads(*largest_survey),
    }
    print("| Load | Visitors | Refused | Median wait | Over its wait alone | Longest | Server MB |")
    print("|---" * 7 + "|")
    refusals, alone = set(), 0.0
    with serve() as server, ExitStack() as staying:
        with session(server) as first:  # imports, and the model
            first.open("translate"), first.open("heads")
        for name, requests in list(loads.items())[: options.loads]:
            answers: list[list[Reply]] = [
                staying.enter_context(meanwhile(server, *request, **link)) for request, link in requests
            ]
            waits, megabytes = watch(server, sentences, options.seconds)
            errors = [error for replies in answers for reply in replies for error in reply.errors]
            refusals.update(errors[:1])
            usual = median(waits)
            alone = alone or usual
            figures = f"{usual:.2f} s | {usual / alone:.1f} | {max(waits):.2f} s | {megabytes:,.0f}"
            print(f"| {name} | {len(requests)} | {len(errors)} | {figures} |", flush=True)
    print("\nRefused with:", *refusals, sep="\n  ")


if __name__ == "__main__":
    main()
