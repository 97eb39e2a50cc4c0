"""The Scaling, Positions and Schedule pages in Chromium."""

import re

import pytest
from playwright.sync_api import expect

from tests.browser.driver import visit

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
    expect(page.get_by_role("heading", name="The paper, section by section")).to_be_visible()


def test_on_a_phone_an_answer_opens_at_its_top_and_back_returns_to_its_place(browser, server):
    with visit(browser, server, phone=True) as visitor:
        page = visitor.open("questions")
        assert page.get_by_test_id("stMain").evaluate("main => main.scrollWidth") <= 390
        for card in page.locator(".card").all():
            expect(card).to_be_in_viewport(ratio=1)
        assert min(stop.bounding_box()["height"] for stop in page.locator(".stop").all()) >= 44

        question = "Why warm up the learning rate?"
        page.get_by_role("link", name=question).tap()
        expect(page.get_by_role("heading", level=1, name=question)).to_be_in_viewport()
        visitor.wait().go_back()
        expect(page.get_by_role("link", name=question)).to_be_in_viewport()


def test_streamlits_uploader_and_menu_follow_the_language(visitor, small_model):
    page = visitor.open("heads", model=small_model, lang="zh")
    page.get_by_role("button", name="用自己的句子").click()
    expect(page.get_by_test_id("stFileUploaderDropzone")).to_contain_text("上传每个文件不超过 2MB")
    page.keyboard.press("Escape")
    page.get_by_test_id("stMainMenuButton").click()
    expect(page.get_by_test_id("stMainMenuPopover")).to_contain_text(re.compile("跟随系统.*浅色.*深色.*打印"))
    page.keyboard.press("Escape")
    visitor.click(page.get_by_test_id("stSidebar").get_by_text("English", exact=True))
    page.get_by_role("button", name="Use your own").click()
    expect(page.get_by_test_id("stFileUploaderDropzone")).to_contain_text("Upload2MB per file")
