"""The bytes that a new visitor fetches until their first figure is drawn."""

import argparse
from collections import Counter
from pathlib import PurePosixPath
from urllib.parse import urlsplit

from playwright.sync_api import Browser

from tests.browser.driver import Server, chromium, serve, visit
from tests.browser.proxy import serve_behind_proxy


def fetched(browser: Browser, server: Server, page: str) -> Counter[str]:
    """Bytes on the wire by file, with an empty cache, until all of the page is drawn."""
    sizes, requests = Counter[str](), []
    with visit(browser, server, phone=True) as visitor:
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
    parser.add_argument("pages", nargs="*", default=["translate", "walkthrough", "attention", "heads"])
    options = parser.parse_args()
    print("| Page | Directly, MB | Through Caddy, MB | The largest files |\n|---|---|---|---|")
    with chromium() as browser:
        with serve() as server:
            direct = {page: fetched(browser, server, page) for page in options.pages}
        with serve_behind_proxy(1) as server:
            for page, sizes in direct.items():
                totals = " | ".join(
                    f"{one.total() / 1e6:.2f}" for one in (sizes, fetched(browser, server, page))
                )
                largest = (
                    f"{file.partition('.')[0]} {size / 1e6:.2f}" for file, size in sizes.most_common(4)
                )
                print(f"| {page.title()} | {totals} | {', '.join(largest)} |", flush=True)


if __name__ == "__main__":
    main()
