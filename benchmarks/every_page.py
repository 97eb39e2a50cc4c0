"""A crowd opens each page at once, each visitor with a text of their own. Everybody must be answered."""

import argparse
import random
import time
from contextlib import ExitStack
from urllib.parse import parse_qsl

import psutil

from benchmarks.visitors import SHORT_WORDS, meanwhile, new_sentences, session
from tests.browser.driver import serve
from transformer_viz.app.router import COURSE

BUSY = "The server is busy"


def own_link(chance: random.Random, model: str) -> dict[str, str]:
    """A pair of about 20 tokens."""
    start = f"The {' '.join(chance.choices(SHORT_WORDS, k=16))}"
    return {"model": model, "text": f"{start} dog is red", "text_b": f"{start} man is red"}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pages", nargs="*", help="such as circuits or attention?tab=compare; default: all")
    parser.add_argument("--model", default="en-de", help="a downloaded hf:ID will do")
    parser.add_argument("--visitors", type=int, default=8)
    parser.add_argument("--patience", type=float, default=300, help="seconds for each page")
    options = parser.parse_args()
    chance, sentences, faults = random.Random(0), new_sentences(), []
    print(
        "| Page | Answered | Refused | Slowest | A newcomer's longest wait | Server MB |\n" + "|---" * 6 + "|"
    )
    with serve() as server, session(server) as newcomer:
        newcomer.open("translate")
        for link in options.pages or [name for part in COURSE.values() for name in part]:
            page, _, query = link.partition("?")
            with ExitStack() as staying:
                links = [
                    own_link(chance, options.model) | dict(parse_qsl(query)) for _ in range(options.visitors)
                ]
                answers = [staying.enter_context(meanwhile(server, "open", page, **each)) for each in links]
                waits, end = [], time.monotonic() + options.patience
                while not waits or (not all(answers) and time.monotonic() < end):
                    waits.append(newcomer.open("translate", text=next(sentences)).seconds)
                    time.sleep(1)
            replies = [reply for answer in answers for reply in answer]
            errors = [error for reply in replies for error in reply.errors]
            faults += [f"{link}: {error}" for error in errors if not error.startswith(BUSY)]
            faults += [f"{link}: a visitor got no answer."] * (len(replies) < options.visitors)
            slowest = max((reply.seconds for reply in replies), default=options.patience)
            megabytes = psutil.Process(server.pid).memory_info().rss / 1e6
            figures = f"{slowest:.1f} s | {max(waits):.1f} s | {megabytes:,.0f}"
            refused = sum(error.startswith(BUSY) for error in errors)
            print(f"| {link} | {len(replies)} of {options.visitors} | {refused} | {figures} |", flush=True)
    if faults:
        raise SystemExit("\n".join(dict.fromkeys(faults)))


if __name__ == "__main__":
    main()
