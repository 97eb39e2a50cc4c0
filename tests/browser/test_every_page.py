import shutil
from dataclasses import replace

import pytest
from playwright.sync_api import expect

from transformer_viz.app.router import COURSE
from transformer_viz.core.settings import About
from transformer_viz.store.checkpoint import Checkpoint

pytestmark = pytest.mark.browser

PAGES = [name for part in COURSE.values() for name in part]
DRAWINGS = (
    '.js-plotly-plot, .drawing svg, .outline, [data-testid="stBidiComponentIsolated"], .stDataFrame, iframe'
)
# For a model with no survey sentences and no logs, these pages ask for some.
INVITATIONS = {"heads": '[data-testid="stFileUploader"]', "training": '[data-testid="stMultiSelect"]'}
MARKUP = "<img src=x onerror=document.title=7> **b** $x$ :smile: :red[r] [l](/l) www.a.example a -> b %{x}"


def walk(visitor):
    """Follow the sidebar through the course, as a student does."""
    for name in PAGES:
        yield name, visitor.follow(name).get_by_test_id("stMain")


def test_every_page_draws_with_the_default_model(visitor):
    visitor.open("translate")
    for name, main in walk(visitor):
        expect(main.locator(DRAWINGS), name).not_to_have_count(0)
        assert main.get_by_test_id("stAlertContentError").all_inner_texts() == [], name


def test_every_page_draws_a_small_checkpoint_and_text_stays_text(visitor, tiny_folder, listed_folder):
    folder = listed_folder / "<i>**x** $y$ :smile:"
    replace(Checkpoint.open(tiny_folder), about=About("<u>en", "**de**", MARKUP)).save(folder)
    (folder / "README.md").write_text(f"![](/card.png) {MARKUP}")
    text = "<img src=x onerror=document.title=7> **b** $x$ <s>"
    page = visitor.open("translate", model=folder, text=text, target="<i>**b**</i> $x$", edits="cross.1.1")
    assert set(text.split()[-2:]) <= set(page.locator(".drawing text").all_text_contents())
    page.get_by_role("button", name="Model card").click()
    expect(page.locator(".st-key-model-card")).to_contain_text("<img src=x")
    assert MARKUP in page.get_by_test_id("stPopoverBody").inner_text().replace("\u2060", "")  # the summary
    assert page.locator('img[src$="x"], img[src$="card.png"]').count() == 0
    page.keyboard.press("Escape")

    for name, main in walk(visitor):
        expect(main.locator(INVITATIONS.get(name, DRAWINGS)), name).not_to_have_count(0)
        assert main.get_by_test_id("stAlertContentError").all_inner_texts() == [], name
        assert page.locator('img[src$="x"], img[src$="card.png"], a[href$="/l"], u, s').count() == 0, name
        assert "b" not in main.locator("strong").all_inner_texts(), name
        assert "😄" not in main.inner_text() and page.title() == f"{name.title()} · transformer-viz"
    assert visitor.parameters["text"] == text
    shutil.rmtree(folder)
