"""The bytes that a new visitor fetches until their first figure is drawn."""

import argparse
from collections import Counter
from itertools import product
from pathlib import PurePosixPath
from urllib.parse import urlsplit

from playwright.sync_api import Browser

from tests.browser.driver import Server, chromium, serve, visit
from tests.browser.proxy import serve_behind_proxy


def fetched(browser: Browser, server: Server, page: str, phone: bool) -> Counter[str]:
    """Bytes on the wire by file, with an empty cache, until all of the page is drawn."""
    sizes, requests = Counter[str](), []
    with visit(browser, server, phone=phone) as visitor:
        visitor.page.on("requestfinished", lambda request: requests.append(request))
        visitor.page.on(
            "websocket",
            lambda socket: socket.on("framereceived", lambda frame: sizes.update(websocket=len(frame))),
        )
        visitor.open(page)
        for request in requests:
            name, size = PurePosixPath(urlsplit(request.url).path).name, request.sizes()
            sizes[name] += size["responseHeadersSize"] + size["responseBodySize"]
    return sizes


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pages", nargs="*", default=["translate", "walkthrough", "attention"])
    options = parser.parse_args()
    print("| Served | Page | Screen | MB | The largest |\n" + "|---" * 5 + "|")
    with chromium() as browser:
        for name, serving in {"Directly": serve(), "Through Caddy": serve_behind_proxy(1)}.items():
            with serving as server:
                for page, screen in product(options.pages, ("phone", "laptop")):
                    sizes = fetched(browser, server, page, screen == "phone")
                    largest = ", ".join(
                        f"{file.partition('.')[0]} {size / 1e6:.2f}" for file, size in sizes.most_common(6)
                    )
                    print(
                        f"| {name} | {page} | {screen} | {sizes.total() / 1e6:.2f} | {largest} |", flush=True
                    )


if __name__ == "__main__":
    main()
