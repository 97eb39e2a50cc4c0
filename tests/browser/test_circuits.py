import re

import pytest
from playwright.sync_api import expect

pytestmark = pytest.mark.browser

SOUP = "The boy didn't eat the soup because it was too hot."
AFTER_THE_CUT = re.compile(r"weil\W*er")
CAT, DOG = "The cat is sleeping because it is tired.", "The dog is sleeping because it is tired."


def click_point(page, figure, point):
    """plotly listens on a layer above its marks, and only once the pointer has hovered."""
    box = point.bounding_box()
    page.mouse.move(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2, steps=2)
    page.locator(f".st-key-figure-{figure} .hovertext").wait_for()
    page.mouse.down()
    page.mouse.up()


def test_a_cut_changes_the_output_on_the_spot_and_a_block_opens_on_its_neurons(visitor):
    page = visitor.open("circuits", text=SOUP)
    output = page.locator(".st-key-output-token")
    expect(output).not_to_contain_text(AFTER_THE_CUT)
    visitor.click(page.get_by_role("button", name="Cut", exact=True).first)
    expect(output).to_contain_text(AFTER_THE_CUT)
    page.go_back()
    expect(output).not_to_contain_text(AFTER_THE_CUT)

    blocks = visitor.wait().locator(".st-key-figure-route .scatterlayer .trace").last.locator(".point")
    click_point(page, "route", blocks.nth(5))
    expect(page.get_by_role("button", name="Turn off").first).to_be_visible()
    assert visitor.parameters["open"] == "decoder.5.8"


def test_a_head_is_patched_in_and_the_sentences_last_through_attention_and_back(visitor):
    page = visitor.open("circuits", text=CAT, text_b=DOG, tab="heads")
    click_point(page, "patching", page.locator(".st-key-figure-patching .bars .point").nth(10))
    heading = page.get_by_role("heading", name="Encoder layer 1, head 2")
    heading.wait_for()
    visitor.click(visitor.wait().get_by_role("button", name="Patch it into B"))
    page.reload()
    expect(heading).to_be_visible()
    expect(page.get_by_text("B + 1 head")).to_be_visible()
    visitor.wait()
    visitor.follow("attention")
    visitor.follow("circuits")
    assert (visitor.parameters["text"], visitor.parameters["text_b"]) == (CAT, DOG)
