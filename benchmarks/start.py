"""From the command to the first translation on screen, and `--help`, each over the imports that it needs."""

import argparse
import subprocess
import sys
import time
from statistics import median

from playwright.sync_api import Browser

from tests.browser.driver import Server, chromium, serve, visit

LIBRARIES = "torch, streamlit, pandas, plotly.graph_objects"
PAINTED = """async () => {
  while (!document.querySelector(".translation")) await new Promise(requestAnimationFrame);
  await scheduler.postTask(() => {}, { priority: "user-blocking" });
}"""


def seconds(*arguments: str) -> float:
    start = time.perf_counter()
    subprocess.run([sys.executable, *arguments], check=True, stdout=subprocess.DEVNULL)
    return time.perf_counter() - start


def importing(modules: str) -> float:
    return seconds("-c", f"import os, {modules}; os._exit(0)")  # a server has no exit to wait for either


def first_translation(browser: Browser) -> float:
    """The browser is open, with an empty cache, and goes to the address as soon as the server listens."""
    with visit(browser, Server("", 0)) as visitor:
        start = time.perf_counter()
        with serve() as server:
            visitor.page.goto(server.url, wait_until="commit")
            visitor.page.wait_for_url("**/translate", wait_until="commit")
            visitor.page.evaluate(PAINTED)
            return time.perf_counter() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=5)
    rounds = range(parser.parse_args().rounds)
    with chromium() as browser:
        starts = [(first_translation(browser), importing(LIBRARIES)) for _ in rounds]
    helps = [(seconds("-m", "transformer_viz", "--help"), importing("torch")) for _ in rounds]
    print("| Until | Seconds | Importing | Seconds | Times |\n" + "|---" * 5 + "|")
    for name, imported, pairs in (
        ("the first translation is on screen", "torch, Streamlit, pandas and plotly", starts),
        ("`--help` is printed", "torch", helps),
    ):
        ours, theirs = map(median, zip(*pairs, strict=True))
        print(f"| {name} | {ours:.2f} | {imported} | {theirs:.2f} | {ours / theirs:.2f} |")


if __name__ == "__main__":
    main()
