import pytest
from playwright.sync_api import expect

pytestmark = pytest.mark.browser


def click_tile(page, index):
    """plotly listens on a layer above its bars, and only once the pointer has hovered."""
    box = page.locator(".st-key-figure-patching .bars .point").nth(index).bounding_box()
    page.mouse.move(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2, steps=2)
    page.locator(".st-key-figure-patching .hovertext").wait_for()
    page.mouse.down()
    page.mouse.up()


def test_a_click_opens_a_head_another_patches_it_in_and_the_address_keeps_both(visitor):
    page = visitor.open("circuits")
    click_tile(page, 10)
    heading = page.get_by_role("heading", name="Encoder layer 1, head 2")
    heading.wait_for()
    visitor.click(visitor.wait().get_by_role("button", name="Patch it into B"))
    assert visitor.parameters["patched"] == "encoder.1.2"
    page.reload()
    expect(heading).to_be_visible()
    expect(page.get_by_text("B + 1 head")).to_be_visible()
    page.go_back()
    expect(page.get_by_role("button", name="Patch it into B")).to_be_visible()
