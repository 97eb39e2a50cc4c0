"""The Attention page's overview against BertViz's model view, in Chromium: `python -m benchmarks.overview`.

On either tab, the click goes from the decoder's attention over one word to the encoder's over the whole
sentence. The trace is cached by then, so neither time includes the model. BertViz runs as the app serves
it: its libraries inlined, and its weights rounded and sent once instead of twice.
"""

import itertools
import time
from statistics import median
from typing import NamedTuple

import transformer_viz as tv
from tests.browser.driver import Visitor, chromium, serve, visit

ROUNDS = 3
WORDS = "the little girl has given her dog a red ball and a man in a blue shirt is riding his bike"

# Each is true once its view holds a sentence of this many tokens.
OVERVIEW_DRAWN = """(tokens) => [...document.querySelectorAll(".st-key-head-grid *")].some(
  (host) => host.shadowRoot?.querySelectorAll(".keys .word").length === tokens)"""
BERTVIZ_DRAWN = """(tokens) => document.querySelector("iframe")?.contentDocument
  ?.querySelector("#vis svg[viewBox] [source-index]")?.childElementCount === tokens"""
# The second frame starts only when the first has been painted.
NEXT_PAINT = "() => new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))"


class Click(NamedTuple):
    seconds: float  # until every head is painted
    kilobytes: float  # all that the click brings, the overview's open head included


def sentence(model: tv.Translator, tokens: int) -> str:
    text = ""
    for word in itertools.islice(itertools.cycle(WORDS.split()), 4 * tokens):
        if len(model.source_ids(f"{text} {word}")) <= tokens:
            text = f"{text} {word}".strip()
    return text


def click_to_paint(visitor: Visitor, tab: str, text: str, tokens: int) -> Click:
    frames: list[int] = []
    visitor.page.once("websocket", lambda socket: socket.on("framereceived", lambda f: frames.append(len(f))))
    page = visitor.open("attention", tab=tab, bertviz="model", kind="decoder", text=text, target="Hund")
    page.get_by_text("Encoder", exact=True).hover()
    page.mouse.down()
    frames.clear()
    start = time.perf_counter()
    page.mouse.up()
    page.wait_for_function(BERTVIZ_DRAWN if tab == "bertviz" else OVERVIEW_DRAWN, arg=tokens)
    page.evaluate(NEXT_PAINT)
    seconds = time.perf_counter() - start
    visitor.wait()
    return Click(seconds, sum(frames) / 1000)


def middle(clicks: list[Click]) -> Click:
    return Click(*map(median, zip(*clicks, strict=True)))


def main() -> None:
    model = tv.load()
    with serve() as server, chromium() as browser, visit(browser, server) as visitor:
        print("| Tokens | Overview | BertViz's model view | Times faster |\n|---|---|---|---|")
        for tokens in (15, 50):
            text, clicks = sentence(model, tokens), {"overview": [], "bertviz": []}
            for _, tab in itertools.product(range(ROUNDS), clicks):
                clicks[tab].append(click_to_paint(visitor, tab, text, tokens))
            ours, theirs = map(middle, clicks.values())
            ratio = theirs.seconds / ours.seconds
            print(f"| {tokens} × {tokens} | {cell(ours)} | {cell(theirs)} | {ratio:.1f} |")
        longest = click_to_paint(visitor, "overview", sentence(model, 100), 100)
        print(f"| 100 × 100 | {cell(longest)} | too long to draw | |")


def cell(click: Click) -> str:
    return f"{click.seconds:.2f} s, {click.kilobytes:,.0f} kB"


if __name__ == "__main__":
    main()
