"""The Translate page for a new short sentence: over its model calls, and beside the heaviest allowed link."""

import argparse
import time
from collections.abc import Iterator
from statistics import median

import torch

import transformer_viz as tv
from benchmarks.visitors import heaviest_link, meanwhile, new_sentences, session
from tests.browser.driver import Server, Visitor, chromium, serve, visit

# From Enter until the new translation is painted, and until the page's run has ended and is painted.
STOPWATCH = """() => {
  const text = () => document.querySelector(".translation")?.textContent;
  const state = () => document.querySelector('[data-testid="stApp"]').dataset.testScriptState;
  const [before, until] = [text(), async (done) => {
    do await new Promise(requestAnimationFrame); while (!done());
    await scheduler.postTask(() => {}, { priority: "user-blocking" });
    return performance.now();
  }];
  const first = { once: true, capture: true };
  window.seconds = new Promise((resolve) => addEventListener("keydown", resolve, first))
    .then(async (key) => [await until(() => text() !== before), await until(() => state() === "notRunning")]
      .map((time) => (time - key.timeStamp) / 1000));
}"""


def over_the_model(server: Server, model: tv.Translator, sentences: Iterator[str], count: int) -> None:
    rounds = []
    with session(server) as visitor:
        for _ in range(2 + count):
            reply = visitor.open("translate", text=(text := next(sentences)))
            start = time.perf_counter()
            model.trace(text, translation := model.translate(text))
            rounds.append((time.perf_counter() - start, reply.seconds_to_translation, reply.seconds))
            assert reply.translation == translation.text and not reply.errors, reply
    calls, translated, whole = map(median, zip(*rounds[2:], strict=True))  # the first ones import and load
    print("| Model calls alone | Until the translation is sent | Until the whole page is | Over the calls |")
    ratio = median(whole / calls for calls, _, whole in rounds[2:])
    print(f"|---|---|---|---|\n| {calls:.3f} s | {translated:.3f} s | {whole:.3f} s | {ratio:.2f} |\n")


def wait_in_browser(visitor: Visitor, model: tv.Translator, sentences: Iterator[str]) -> list[float]:
    page = visitor.page
    shown = page.locator(".translation").text_content()
    text = next(each for each in sentences if model.translate(each).text != shown)
    page.evaluate(STOPWATCH)
    page.get_by_role("textbox", name="Sentence").fill(text)
    page.keyboard.press("Enter")
    seconds = page.evaluate("window.seconds")
    visitor.wait()
    return seconds


def beside_the_heaviest(server: Server, model: tv.Translator, sentences: Iterator[str], count: int) -> None:
    alone, beside = [], []
    with chromium() as browser, visit(browser, server) as visitor:
        visitor.open("translate")
        wait_in_browser(visitor, model, sentences)
        for seed in range(count):
            alone.append(wait_in_browser(visitor, model, sentences))
            with meanwhile(server, "open", "translate", **heaviest_link(model, seed)) as replies:
                time.sleep(1)  # by then its searches have begun
                beside.append(wait_in_browser(visitor, model, sentences))
                assert not replies, f"The heavy link ended too soon: {replies}"
    print("| In the browser, until | Alone | Beside the heaviest link | Times |\n|---|---|---|---|")
    for at, name in enumerate(["the translation is painted", "the whole page is"]):
        lone, shared = (median(seconds[at] for seconds in waits) for waits in (alone, beside))
        print(f"| {name} | {lone:.2f} s | {shared:.2f} s | {shared / lone:.2f} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=9)
    rounds = parser.parse_args().rounds
    torch.set_num_threads(1)
    model, sentences = tv.load(), new_sentences()
    with serve() as server:
        over_the_model(server, model, sentences, 3 * rounds)
        beside_the_heaviest(server, model, sentences, rounds)


if __name__ == "__main__":
    main()
