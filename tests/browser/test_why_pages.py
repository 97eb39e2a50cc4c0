"""The Scaling, Positions and Schedule pages in Chromium."""

import pytest
from playwright.sync_api import expect

pytestmark = pytest.mark.browser


@pytest.mark.parametrize("path", ["scaling", "positions", "schedule"])
def test_every_tab_draws(visitor, path):
    page = visitor.open(path)
    for label in page.get_by_role("tab").all_inner_texts():
        visitor.open_tab(label)
        expect(page.locator(".main-svg").first).to_be_visible()
        assert page.get_by_test_id("stAlert").all_inner_texts() == []


def test_only_the_twin_without_positions_misses_a_shuffle(visitor):
    page = visitor.open("positions", tab="shuffle", text="A black dog chases a small child in the park.")
    visitor.click(page.get_by_role("button", name="Shuffle again"))
    assert visitor.parameters["shuffle"] == "1"
    expect(page.get_by_text("Trained without: the same translation")).to_be_visible()
    with_positions, without = page.get_by_test_id("stPlotlyChart").all()
    assert set(without.locator(".bartext").all_text_contents()) == {"0%"}
    assert set(with_positions.locator(".bartext").all_text_contents()) != {"0%"}


def test_a_kept_curve_stays_while_the_settings_change(visitor, small_model):
    page = visitor.open("schedule", model=small_model, warmup=1000)
    visitor.click(page.get_by_role("button", name="Keep this curve"))
    page.get_by_role("spinbutton", name="Warmup").fill("2000")
    page.keyboard.press("Enter")
    expect(page.locator(".legendtext", has_text="warmup")).to_have_text(
        ["d_model 512, warmup 2,000", "d_model 1024, warmup 4,000", "d_model 512, warmup 1,000"]
    )


def test_the_open_question_lives_in_the_address(visitor, small_model):
    page = visitor.open("questions", model=small_model)
    visitor.click(page.get_by_text("What is the mask for?"))
    assert visitor.parameters["question"] == "mask"
    page.reload()
    expect(page.get_by_text("Earlier tokens do not move at all.")).to_be_visible()
    page.go_back()
    expect(page.get_by_role("heading", name="LayerNorm needs only the token itself")).to_be_visible()
