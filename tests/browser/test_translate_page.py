import csv
import re
import shutil
from xml.etree import ElementTree

import pytest
from playwright.sync_api import expect

from transformer_viz.app.examples import EXAMPLES

pytestmark = pytest.mark.browser


def test_typing_translates_and_the_sentence_follows_to_other_pages(visitor, en_de):
    page = visitor.open("", edits="cross.0.0")
    assert page.url.endswith("/translate?edits=cross.0.0")
    visitor.click(page.get_by_role("button", name="Clear"))

    box = page.get_by_role("textbox", name="Sentence")
    box.clear()
    box.press_sequentially("A dog runs.", delay=30)
    expect(page.locator(".translation")).to_have_text(en_de.translate("A dog runs.").text)
    assert "Hund" in page.locator(".translation").inner_text()

    visitor.wait()
    visitor.follow("attention")
    expect(box).to_have_value("A dog runs.")
    assert visitor.parameters == {"text": "A dog runs."}

    example = list(EXAMPLES["en"])[1]
    visitor.wait().get_by_role("button", name="Examples").click()
    page.get_by_role("menuitem", name=example).click()
    expect(box).to_have_value(example)


@pytest.mark.parametrize("rank", [1, 2])
def test_clicking_a_candidate_forces_it(visitor, en_de, rank):
    page = visitor.open("translate", text="A dog runs.", tab="candidates")
    cell = page.locator(".scatterlayer .textpoint").nth(rank).bounding_box()  # of the first step
    page.mouse.click(cell["x"] + cell["width"] / 2, cell["y"] + cell["height"] / 2, delay=50)
    expect(page.get_by_text("forced start")).to_be_visible()

    forced = int(visitor.parameters["prefix"])
    assert forced != en_de.translate("A dog runs.").ids[0]
    written = en_de.translate("A dog runs.", prefix=[forced]).text  # the end token is a candidate too
    expect(page.locator(".translation")).to_have_text(written or "(nothing)")


def test_a_figure_downloads_with_its_labels(visitor, small_model):
    page = visitor.open("translate", model=small_model, text="Größe 注意力 =1+1", target="die Katze")

    def download(kind):
        with page.expect_download() as started:
            page.locator(".st-key-figure-word-alignment").get_by_role("button", name=kind).click()
        name = rf"small_word-alignment_edited-yours_Größe-注意力-1-1_\w{{4}}\.{kind.lower()}"
        assert re.fullmatch(name, started.value.suggested_filename)
        return started.value.path()

    said = "“Größe 注意力 =1+1” · Edited: your translation “die Katze”"
    assert {"Größe", "注意力", "Katze", said} <= set(ElementTree.parse(download("SVG")).getroot().itertext())
    assert download("PNG").read_bytes().startswith(b"\x89PNG")
    rows = list(csv.DictReader(download("CSV").read_text("utf-8-sig").splitlines()))
    assert {row["key"] for row in rows} == {"Größe", "注意力", "'=1+1"}
    assert sum(float(row["weight"]) for row in rows if row["query"] == "Katze") == pytest.approx(1, abs=1e-4)


def test_a_damaged_checkpoint_gets_a_message_and_another_can_be_chosen(visitor, small_model, listed_folder):
    weights = shutil.copytree(small_model, listed_folder / "cut") / "model.safetensors"
    weights.write_bytes(weights.read_bytes()[:999])
    page = visitor.open("translate", model=weights.parent)
    expect(page.get_by_role("alert")).to_contain_text("damaged or cut short")
    shutil.rmtree(weights.parent)

    page.get_by_role("combobox", name="Model").fill(small_model)
    page.keyboard.press("Enter")
    expect(page.locator(".translation")).to_be_visible()
    assert visitor.parameters["model"] == small_model


def test_a_token_of_any_sentence_opens_circuits_at_its_fork_and_back_returns(visitor, en_de):
    text, ids = "Thank you. A dog runs.", en_de.translate("A dog runs.").ids
    page = visitor.open("translate", text=text)
    page.evaluate("window.sameDocument = true")
    page.locator(".translation > span").nth(1).locator("a").nth(1).click()
    expect(page.locator("h1")).to_have_text("Circuits")
    assert visitor.wait().evaluate("window.sameDocument")
    assert visitor.parameters == {"text": text, "sentence": "2", "fork": str(ids[0]), "answer": str(ids[1])}
    page.go_back()
    expect(page.locator("h1")).to_have_text("Translate")
    assert visitor.parameters == {"text": text}


def test_a_rival_in_the_beam_opens_circuits_against_the_winner(visitor, en_de):
    page = visitor.open("translate", text="A dog runs.", tab="beam")
    node = page.locator(".scatterlayer .point").first.bounding_box()  # a pruned first token
    page.mouse.click(node["x"] + node["width"] / 2, node["y"] + node["height"] / 2, delay=50)
    expect(page.locator("h1")).to_have_text("Circuits")
    visitor.wait()
    assert visitor.parameters["answer"] == str(en_de.translate("A dog runs.").ids[0])
    assert visitor.parameters["rival"] != visitor.parameters["answer"] and "fork" not in visitor.parameters
    page.go_back()
    expect(page.get_by_role("tab", selected=True)).to_have_text("Beam search")
    expect(visitor.wait().locator("h1")).to_have_text("Translate")


def test_every_sentence_of_a_long_text_can_be_seen_and_chosen(visitor):
    text = " ".join(
        f"The old man has bought {count} red apples for his little dog." for count in range(2, 14)
    )
    page = visitor.open("translate", text=text, beam=1)
    for choice in page.locator(".st-key-url-sentence button").all():
        expect(choice).to_be_in_viewport(ratio=1, timeout=1000)
    assert page.locator(".translation").evaluate("line => line.scrollHeight <= line.clientHeight + 1")


def test_clicking_a_node_of_the_beam_forces_it(visitor):
    page = visitor.open("translate", text="A dog runs.", tab="beam", click="force")
    node = page.locator(".scatterlayer .point").first.bounding_box()  # a pruned first token
    page.mouse.click(node["x"] + node["width"] / 2, node["y"] + node["height"] / 2, delay=50)
    expect(page.get_by_text("forced start")).to_be_visible()
    assert visitor.parameters["prefix"].isdigit()


def test_clicking_a_decoders_bar_goes_on_from_it_and_the_tabs_stay(visitor, tiny_of):
    model, text = tiny_of("gpt2"), "the cat saw"
    page = visitor.open("translate", model=model.name, text=text, new_tokens=1)
    tabs = page.get_by_role("tablist").bounding_box()
    page = visitor.open("translate", model=model.name, text=text, new_tokens=40)
    row = page.locator(".barlayer .point").nth(2).bounding_box()
    page.mouse.click(row["x"] + 0.9 * row["width"], row["y"] + row["height"] / 2, delay=50)
    expect(page.get_by_text("forced start")).to_be_visible()
    assert int(visitor.parameters["prefix"]) == model.trace(text).logits[-1].topk(3).indices[2]
    assert visitor.wait().get_by_role("tablist").bounding_box() == tabs
