"""Retake the screenshots in docs/images: `python -m scripts.screenshots`."""

from io import BytesIO
from pathlib import Path

from PIL import Image

from tests.browser.driver import chromium, serve, visit

IMAGES = Path(__file__).parents[1] / "docs" / "images"
VIEWS = {  # page: whether it is dark, and its URL parameters
    "attention": (False, {"kind": "cross", "layer": 4, "head": 7}),
    "translate": (False, {}),
    "walkthrough": (False, {"step": "softmax"}),
    "heads": (False, {}),
    "scaling": (True, {}),
}


def main() -> None:
    IMAGES.mkdir(exist_ok=True)
    with serve() as server, chromium() as browser:
        for name, (dark, parameters) in VIEWS.items():
            with visit(browser, server, dark) as visitor:
                visitor.page.emulate_media(reduced_motion="reduce")
                picture = Image.open(BytesIO(visitor.open(name, **parameters).screenshot()))
            picture.convert("RGB").save(IMAGES / f"{name}.png", optimize=True)


if __name__ == "__main__":
    main()
