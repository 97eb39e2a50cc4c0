"""A class through the proxy: requests a second on one core and on two, waits, and whose result each sees.

Every visitor has their own head switched off, and sends sentences that nobody else sends. It needs Linux,
to pin the servers, the proxy and the visitors to their cores.
"""

import argparse
import itertools
import os
import random
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import numpy as np
import psutil
import torch

import transformer_viz as tv
from benchmarks.visitors import Reply, new_sentences, session
from tests.browser.driver import Server
from tests.browser.proxy import serve_behind_proxy
from transformer_viz.app.edits import spell_edits


class Visit(NamedTuple):
    text: str
    edit: tv.AblateHead
    reply: Reply


def attend(
    server: Server, sentences: Iterator[str], visitors: int, count: int, pause: float = 0
) -> list[Visit]:
    """`count` requests in all. Each visitor waits `pause` seconds on average before asking again."""
    left = iter(list(itertools.islice(sentences, count)))

    def visitor(number: int) -> list[Visit]:
        edit, chance, visits = tv.AblateHead("cross", *divmod(number % 48, 8)), random.Random(number), []
        with session(server) as own:
            for text in left:
                time.sleep(chance.uniform(0, 2 * pause))
                visits.append(Visit(text, edit, own.open("translate", text=text, edits=spell_edits([edit]))))
        return visits

    with ThreadPoolExecutor(visitors) as pool:
        return list(itertools.chain(*pool.map(visitor, range(visitors))))


def wrong_results(visits: list[Visit]) -> int:
    """How many were shown anything but the library's translation of their own sentence and edit."""
    model, wrong = tv.load(), 0
    for edit in {visit.edit for visit in visits}:
        own = [visit for visit in visits if visit.edit == edit]
        batched = model.translate_many([visit.text for visit in own], edits=[edit])
        for (text, _, reply), right in zip(own, batched, strict=True):
            if reply.translation != right.text:  # a batch can break a near tie the other way
                wrong += reply.translation != model.translate(text, edits=[edit]).text
    return wrong


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--visitors", type=int, default=30)
    parser.add_argument("--requests", type=int, default=120, help="for each core")
    parser.add_argument("--hall", type=int, default=100, help="visitors at a typing pace")
    parser.add_argument("--pause", type=float, default=10, help="their mean seconds between sentences")
    options = parser.parse_args()
    torch.set_num_threads(1)
    cores, sentences = sorted(os.sched_getaffinity(0)), new_sentences()
    everything: list[Visit] = []

    def measure(name: str, visitors: int, count: int, pause: float = 0) -> float:
        start = time.perf_counter()
        everything.extend(visits := attend(server, sentences, visitors, count, pause))
        rate = count / (time.perf_counter() - start)
        median, slow = np.percentile([visit.reply.seconds for visit in visits], [50, 95])
        shown = "" if pause else f"{rate:.1f}"
        print(f"| {servers} | {name} | {count} | {shown} | {median:.2f} s | {slow:.2f} s |", flush=True)
        return rate

    print("| Cores | Situation | Requests | A second | Median wait | 95th percentile |\n" + "|---" * 6 + "|")
    rates = []
    for servers in (1, 2):
        os.sched_setaffinity(0, cores[:servers])
        with serve_behind_proxy(servers) as server:
            for one in server.behind:  # imports, and the model
                attend(one, sentences, visitors=1, count=2)
            measure("One visitor", 1, min(10, options.requests))
            name = f"{options.visitors} visitors, without a pause"
            rates.append(measure(name, options.visitors, servers * options.requests))
            if servers == 2:
                name = f"{options.hall} visitors, a sentence every {options.pause:g} s each"
                measure(name, options.hall, 2 * options.hall, options.pause)
                memory = ", ".join(
                    f"{psutil.Process(one.pid).memory_info().rss / 1e6:,.0f}" for one in server.behind
                )
    print(f"\nTwo cores serve {rates[1] / rates[0]:.2f} times one. The servers ended at {memory} MB.")

    errors, wrong = [error for visit in everything for error in visit.reply.errors], wrong_results(everything)
    print(f"Of {len(everything):,} requests, {len(errors)} showed an error and {wrong} a wrong result.")
    if errors or wrong:
        raise SystemExit(errors[0] if errors else 1)


if __name__ == "__main__":
    main()
