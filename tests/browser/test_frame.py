"""What every page shares, used as people use it."""

import pytest
from playwright.sync_api import expect

pytestmark = pytest.mark.browser

PASTE = """(box, text) => {
  box.focus();
  box.select();
  const clipboardData = new DataTransfer();
  clipboardData.setData("text", text);
  const paste = new ClipboardEvent("paste", {clipboardData, bubbles: true, cancelable: true});
  if (box.dispatchEvent(paste)) document.execCommand("insertText", false, text);
}"""
WATCH_TABS = """() => {
  window.tops = new Set();
  const note = () => window.tops.add(document.querySelector('[role="tab"]').getBoundingClientRect().top);
  new MutationObserver(note).observe(document.body, {childList: true, subtree: true});
  note();
}"""


def sentence_box(page):
    return page.get_by_role("textbox", name="Sentence")


def wait_for_address(visitor, name, value):
    holds = "([name, value]) => new URLSearchParams(location.search).get(name) === value"
    visitor.page.wait_for_function(holds, arg=[name, value])
    visitor.wait()


def test_the_edited_strip_moves_nothing(visitor, small_model):
    edits = "cross.0.0,cross.0.1,cross.1.0,cross.1.1,encoder.0.0,encoder.0.1"
    page = visitor.open("attention", model=small_model, text="a cat", edits=edits, target="die Katze " * 6)
    page.evaluate(WATCH_TABS)
    visitor.click(page.get_by_role("button", name="Clear"))
    expect(page.get_by_text("Edited:")).to_have_count(0)
    assert page.evaluate("window.tops.size") == 1


def test_back_undoes_one_action_at_a_time_and_then_leaves(visitor, small_model):
    page = visitor.open("", model=small_model, text="a")
    assert "/translate?" in page.url
    sentence_box(page).click()
    for typed in ("a cat", "a cat runs"):
        page.keyboard.type(" " + typed.split()[-1])
        wait_for_address(visitor, "text", typed)
    page.get_by_role("combobox", name="Model").fill("chinese →")
    page.keyboard.press("Enter")
    wait_for_address(visitor, "text", None)
    assert visitor.parameters == {"model": "zh-en"}

    for text in ("a cat runs", "a"):
        page.go_back()
        expect(sentence_box(page)).to_have_value(text)
        assert visitor.parameters == {"model": small_model, "text": text}
    page.go_back()
    assert page.url == "about:blank"


def test_the_language_survives_links_back_and_reload_and_keeps_the_view(visitor, small_model):
    page = visitor.open("translate", model=small_model, text="a cat", beam=1, tab="candidates")
    view = {"model": small_model, "text": "a cat", "beam": "1"}
    visitor.click(page.get_by_test_id("stSidebar").get_by_text("中文"))
    expect(page.get_by_role("tab", selected=True)).to_have_text("候选词元")
    assert visitor.parameters == view | {"tab": "candidates", "lang": "zh"}

    visitor.follow("positions")
    page.reload()
    expect(page.locator("html")).to_have_attribute("lang", "zh-CN")
    assert (page.title(), visitor.parameters) == ("位置编码 · transformer-viz", view | {"lang": "zh"})
    assert page.locator(".st-key-course").evaluate("course => course.getBoundingClientRect().bottom") < 768

    for title in ("翻译", "Translate"):
        page.go_back()
        expect(page.locator("h1")).to_have_text(title)
    expect(page.locator("html")).to_have_attribute("lang", "en")
    expect(sentence_box(visitor.wait())).to_have_value("a cat")
    assert visitor.parameters == view | {"tab": "candidates"}


def test_the_logo_keeps_the_view(visitor, small_model):
    page = visitor.open("schedule", model=small_model, text="a cat", edits="cross.0.0")
    page.get_by_test_id("stLogoLink").click()
    expect(sentence_box(page)).to_have_value("a cat")
    assert visitor.parameters == {"model": small_model, "text": "a cat", "edits": "cross.0.0"}


def test_pasted_lines_stay_apart_and_too_much_is_refused_in_words(visitor, small_model):
    page = visitor.open("translate", model=small_model, text="a", beam=1)
    for size, said in ((1_200_000, "at least 100,000 bytes"), (70_000, "70,000 bytes")):
        sentence_box(page).evaluate(PASTE, "cat " * (size // 4))
        expect(page.get_by_role("alert").filter(has_text=said)).to_be_visible()
        assert len(page.evaluate("location.href")) < 1000

    sentence_box(page).evaluate(PASTE, "a cat\r\nthe dog\r\n")
    expect(page.locator(".translation > span")).to_have_count(2)
    page.reload()
    expect(sentence_box(page)).to_have_value("a cat ↵ the dog")


def test_a_sidebar_link_clicked_before_the_reply_carries_what_was_typed(visitor, small_model):
    page = visitor.open("translate", model=small_model, text="a cat", target="die Katze", tab="yours")
    page.get_by_role("textbox", name="Your translation").fill("der Hund")
    visitor.follow("positions")
    assert visitor.parameters == {"model": small_model, "text": "a cat", "target": "der Hund"}
    sentence_box(page).fill("a dog")
    visitor.follow("translate")
    assert visitor.parameters == {"model": small_model, "text": "a dog"}


def with_lost_session(visitor):
    """The server no longer knows the session, as after a restart."""
    visitor.page.add_init_script(
        """window.WebSocket = class extends WebSocket {
          constructor(url, protocols) { super(url, protocols.slice(0, 2)); window.socket = this; }
        }"""
    )
    page = visitor.open("translate", text="A dog runs.")
    page.evaluate("window.lost = window.socket; window.lost.close()")
    page.wait_for_function("window.socket !== window.lost && window.socket.readyState === WebSocket.OPEN")
    return page


def test_a_model_chosen_after_the_session_was_lost_is_opened(visitor, small_model):
    page = with_lost_session(visitor)
    page.get_by_role("combobox", name="Model").fill(small_model)
    page.keyboard.press("Enter")
    wait_for_address(visitor, "model", small_model)
    assert visitor.parameters["text"] == "A dog runs."


def test_a_sentence_typed_after_the_session_was_lost_is_translated(visitor, en_de):
    page = with_lost_session(visitor)
    sentence_box(page).fill("Thank you.")
    expect(page.locator(".translation")).to_have_text(en_de.translate("Thank you.").text)
    assert visitor.parameters == {"text": "Thank you."}
