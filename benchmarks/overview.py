"""The Attention page's overview against BertViz's model view, in Chromium: `python -m benchmarks.overview`.

On either tab, the click goes from the decoder's attention over one word to the encoder's over the whole
sentence. The trace is cached by then, so neither time includes the model. BertViz runs as the app serves
it: its libraries inlined, and its weights rounded and sent once instead of twice. At 120 tokens the
maps are too large to send ahead, so ours then waits for the server too.
"""

import argparse
import itertools
from statistics import median
from typing import NamedTuple

import transformer_viz as tv
from tests.browser.driver import Visitor, chromium, serve, visit

WORDS = "the little girl has given her dog a red ball and a man in a blue shirt is riding his bike"

# Each counts the tokens that a view has drawn.
TILES = """[...document.querySelectorAll(".st-key-head-grid *")].find((host) => host.shadowRoot)
  ?.shadowRoot.querySelectorAll(".keys .word").length"""
OPEN_HEAD = """+[...document.querySelectorAll(".st-key-head-grid *")].find((host) => host.shadowRoot)
  ?.shadowRoot.querySelector(".open-head canvas")?.dataset.keys"""
BERTVIZ = """document.querySelector("iframe")?.contentDocument
  ?.querySelector("#vis svg[viewBox] [source-index]")?.childElementCount"""

# A task queued while a frame is prepared runs once that frame is painted.
STOPWATCH = """(tokens) => {
  window.seconds = new Promise((resolve) => addEventListener("pointerup", resolve, { once: true })).then(
    (click) => Promise.all([COUNTERS].map(async (drawn) => {
      do await new Promise(requestAnimationFrame); while (drawn() !== tokens);
      await scheduler.postTask(() => {}, { priority: "user-blocking" });
      return (performance.now() - click.timeStamp) / 1000;
    })));
}"""

# The page names the head as it paints it. The grid marks itself as waiting until the server has answered.
ANOTHER_HEAD = """() => {
  const root = [...document.querySelectorAll(".st-key-head-grid *")].find((one) => one.shadowRoot).shadowRoot;
  const name = () => root.querySelector(".open-head .name").textContent;
  const before = name();
  window.seconds = new Promise((resolve) => addEventListener("pointerup", resolve, { once: true })).then(
    async (click) => {
      do await new Promise(requestAnimationFrame); while (name() === before);
      await scheduler.postTask(() => {}, { priority: "user-blocking" });
      const painted = performance.now();
      while (root.querySelector(".overview").awaited) await new Promise(requestAnimationFrame);
      return [painted, performance.now()].map((time) => (time - click.timeStamp) / 1000);
    });
}"""


class Click(NamedTuple):
    seconds: float  # until the whole view is painted: for ours, every tile and the open head
    kilobytes: float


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
    counters = [BERTVIZ] if tab == "bertviz" else [TILES, OPEN_HEAD]
    page.evaluate(STOPWATCH.replace("COUNTERS", ", ".join(f"() => {each}" for each in counters)), tokens)
    frames.clear()
    page.get_by_text("Encoder", exact=True).click(no_wait_after=True)
    seconds = page.evaluate("window.seconds")
    visitor.wait()
    return Click(max(seconds), sum(frames) / 1000)


def open_another_head(visitor: Visitor) -> list[float]:
    """Seconds until it is painted, and until the server has answered with its exact weights."""
    visitor.page.evaluate(ANOTHER_HEAD)
    visitor.page.locator(".tile:not(.open)").first.click(no_wait_after=True)
    return visitor.page.evaluate("window.seconds")


def middle(clicks: list[Click]) -> Click:
    return Click(*map(median, zip(*clicks, strict=True)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=7)
    model, rounds, others = tv.load(), range(parser.parse_args().rounds), []
    with serve() as server, chromium() as browser, visit(browser, server) as visitor:
        print("| Tokens | Tiles and open head | BertViz's model view | Times faster | Sent after the click |")
        print("|---|---|---|---|---|")
        for tokens, tabs in {50: ["overview", "bertviz"], 120: ["overview"]}.items():
            text, clicks = sentence(model, tokens), {tab: [] for tab in tabs}
            for _, tab in itertools.product(rounds, tabs):
                clicks[tab].append(click_to_paint(visitor, tab, text, tokens))
                if (tokens, tab) == (50, "overview"):
                    others.append(open_another_head(visitor))
            print(row(tokens, *map(middle, clicks.values())))
    painted, answered = map(median, zip(*others, strict=True))
    print(
        f"\nAt 50 tokens, another head is painted in {painted:.3f} s; the server answers in {answered:.2f} s."
    )


def row(tokens: int, ours: Click, theirs: Click | None = None) -> str:
    peer = f"{theirs.seconds:.2f} s | {theirs.seconds / ours.seconds:.1f}" if theirs else "too long to draw |"
    return f"| {tokens} × {tokens} | {ours.seconds:.3f} s | {peer} | {ours.kilobytes:,.0f} kB |"


if __name__ == "__main__":
    main()
