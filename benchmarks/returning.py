"""Returning to each page, with its results cached: from the sidebar's click until Chromium has drawn it."""

import argparse
from statistics import median

from tests.browser.driver import BUSY, Visitor, chromium, serve, visit
from transformer_viz.app.router import COURSE

# Until the first painted frame of the new page after which nothing is busy for 0.3 s.
STOPWATCH = """() => {
  const title = () => document.querySelector("h1")?.textContent;
  const before = title();
  window.seconds = new Promise((resolve) => addEventListener("pointerup", resolve, { once: true })).then(
    async (click) => {
      for (let drawn = null; ; ) {
        await new Promise(requestAnimationFrame);
        if (title() === before || BUSY) drawn = null;
        else drawn ??= await scheduler.postTask(() => performance.now(), { priority: "user-blocking" });
        if (drawn && performance.now() - drawn > 300) return (drawn - click.timeStamp) / 1000;
      }
    });
}""".replace("BUSY", BUSY)


def click_to_drawn(visitor: Visitor, name: str) -> float:
    visitor.page.evaluate(STOPWATCH)
    visitor.page.locator(f'.st-key-course a[href^="{name}"]').click(no_wait_after=True)
    return visitor.page.evaluate("window.seconds")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pages", nargs="*", help="to set against walkthrough; default: all")
    parser.add_argument("--rounds", type=int, default=5)
    options = parser.parse_args()
    names = options.pages or [name for part in COURSE.values() for name in part]
    names = ["walkthrough", *(name for name in names if name != "walkthrough")]
    with serve() as server, chromium() as browser, visit(browser, server) as visitor:
        visitor.open(names[-1])
        for name in names:  # which fills the caches
            visitor.follow(name)
        rounds = [[click_to_drawn(visitor, name) for name in names] for _ in range(options.rounds)]
    seconds = dict(zip(names, map(median, zip(*rounds, strict=True)), strict=True))
    print("| Page | Seconds | Over Walkthrough's |\n|---|---|---|")
    for name in sorted(seconds, key=seconds.__getitem__):
        print(f"| {name.title()} | {seconds[name]:.2f} | {seconds[name] / seconds['walkthrough']:.1f} |")


if __name__ == "__main__":
    main()
