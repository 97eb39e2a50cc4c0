import io
from itertools import pairwise

import pandas as pd
import pytest
from playwright.sync_api import expect

import transformer_viz as tv
from transformer_viz.analysis.head_statistics import head_statistics
from transformer_viz.analysis.maps import attention_map
from transformer_viz.charts.attention import axis_labels

pytestmark = pytest.mark.browser

TEXT = "The little girl has given her dog a red ball."
SMALL = {"text": "the cat saw the cat", "target": "die Größe"}
PIXELS = "(tile) => [...tile.getContext('2d').getImageData(0, 0, tile.width, tile.height).data]"


def tile(page, layer, head):
    return page.get_by_role("button", name=f"Layer {layer}, head {head}", exact=True)


def opened(page, name):
    expect(page.get_by_test_id("stMarkdown").filter(has_text=name).last).to_have_text(name)


def download(page, name, kind):
    with page.expect_download() as saved:
        page.locator(f".st-key-figure-{name}").get_by_role("button", name=kind).last.click()
    return saved.value.path().read_bytes()


def test_which_head_aligns_words_best(visitor, en_de):
    agreement = head_statistics(en_de.trace(TEXT), "cross")["agreement"].flatten()
    ranked = [divmod(index, 8) for index in agreement.argsort(descending=True, stable=True).tolist()]
    names = [f"Layer {layer}, head {head}" for layer, head in ranked]
    page = visitor.open("attention", text=TEXT)
    expect(page.get_by_text("aligns words best")).to_contain_text(names[0])

    page.get_by_role("combobox", name="Order").click()
    page.get_by_role("option", name="Order: aligns (predicted)").click()
    expect(page.locator(".tile").first).to_contain_text(f"{agreement.max():.2f}")
    assert page.locator(".tile").evaluate_all("(tiles) => tiles.map((tile) => tile.ariaLabel)") == names
    opened(page, names[0])


def test_does_the_model_need_this_head(visitor, en_de):
    before, edits = en_de.translate(TEXT), [tv.AblateHead("cross", 4, 3)]
    change = en_de.score([TEXT], [before], edits)[0] - sum(before.log_probs)
    page = visitor.open("attention", text=TEXT)
    tile(page, 4, 3).click()
    opened(page, "Layer 4, head 3")
    page.get_by_role("button", name="Switch off", exact=True).click()

    shown = page.get_by_test_id("stMetricValue").filter(has_text="nats").inner_text()
    assert float(shown.split()[0].replace("−", "-")) == pytest.approx(change, abs=0.011)
    expect(page.locator(".st-key-translations")).to_contain_text(before.text)
    expect(page.locator(".st-key-translations")).to_contain_text(en_de.translate(TEXT, edits=edits).text)
    expect(page.locator(".tile.off")).to_have_count(1)
    tile(page, 0, 0).click()
    expect(page.locator(".tile.off")).to_have_count(2)
    assert visitor.parameters["edits"] == "cross.4.3,cross.0.0"
    page.get_by_role("button", name="layer 4", exact=True).click()
    expect(page.locator(".tile.off")).to_have_count(1 + 8)
    page.get_by_role("button", name="Clear").click()
    expect(page.locator(".tile.off")).to_have_count(0)


def test_the_grid_follows_the_mouse_and_the_keys_and_the_url_restores_it(visitor, small_model, tiny):
    shown = attention_map(tiny.trace(SMALL["text"], SMALL["target"]), "encoder", 2, 1)
    page = visitor.open("attention", model=small_model, kind="encoder", **SMALL)
    opacities = tile(page, 2, 1).locator("canvas").evaluate(PIXELS)[3::4]
    assert pd.Series(opacities).corr(pd.Series(shown.weights.flatten())) > 0.97

    tile(page, 1, 0).click()
    opened(page, "Layer 1, head 0")
    page.keyboard.press("ArrowDown")
    opened(page, "Layer 2, head 0")
    page.keyboard.press("ArrowRight")
    opened(page, "Layer 2, head 1")
    page.locator(".queries .word").nth(1).hover()
    strongest = axis_labels(shown.keys)[shown.weights[1].argmax()]
    expect(page.locator(".readout")).to_contain_text(f"most to “{strongest}”")
    expect(tile(page, 2, 1)).to_have_text(strongest)

    page.get_by_role("button", name="layer 0", exact=True).click()
    opened(page, "Layer 0, mean of its heads")
    page.reload()
    opened(page, "Layer 0, mean of its heads")
    expect(page.locator(".tile.open")).to_have_count(2)


def test_hover_equals_the_csv_and_figures_download_with_their_labels(visitor, small_model):
    page = visitor.open("attention", model=small_model, text="the 注意力 cat", target="die Größe", words=1)
    table = pd.read_csv(io.BytesIO(download(page, "attention-head", "CSV")))
    page.locator(".st-key-figure-attention-head .nsewdrag").hover(position={"x": 5, "y": 5}, force=True)
    expect(page.locator(".hovertext")).to_have_text(f"die → theweight {table.weight[0]:.4f}")
    svg = download(page, "attention-head", "SVG").decode()
    assert "Größe" in svg
    assert "注意力" in svg

    visitor.click(page.get_by_text("Download all heads"))
    assert "layer 1" in download(page, "cross-attention", "SVG").decode()
    assert download(page, "cross-attention", "PNG").startswith(b"\x89PNG")
    assert len(pd.read_csv(io.BytesIO(download(page, "cross-attention", "CSV")))) == 2 * 2 * len(table)


def test_markup_stays_text_in_the_grid_and_bertviz_draws_offline(visitor, small_model):
    text = "a<b>$x$</b>"
    page = visitor.open("attention", model=small_model, kind="encoder", text=text, target="die", words=1)
    expect(page.locator(".queries .word").first).to_have_text(text)
    visitor.open_tab("BertViz")
    drawing = page.frame_locator("iframe")
    expect(drawing.locator("#layer option")).to_have_count(3)
    expect(drawing.locator("#left text").last).to_have_text("<\u2060/s>")
    page.get_by_text("Model view").click()
    expect(drawing.locator(".attn_background")).to_have_count(3 * 2)


def test_a_long_sentence_has_legible_labels_and_zooming_shows_every_one(visitor):
    text = "the little girl has a red ball and one big dog " * 7
    page = visitor.open("attention", kind="encoder", text=text, target="Hund")
    figure = page.locator(".st-key-figure-attention-head")
    labels = figure.locator(".xtick text")
    boxes = labels.evaluate_all("(labels) => labels.map((label) => label.getBoundingClientRect().toJSON())")
    assert all(box["width"] >= 12 for box in boxes)
    assert all(left["x"] + 12 <= right["x"] for left, right in pairwise(boxes))

    area = figure.locator(".nsewdrag").bounding_box()
    page.mouse.move(area["x"] + 100, area["y"] + 100)
    page.mouse.down()
    page.mouse.move(area["x"] + 100 + area["width"] / 5, area["y"] + 180, steps=4)
    page.mouse.up()
    expect(figure.locator(".xaxislayer-above")).to_contain_text("littlegirlhas")


def test_a_hundred_tokens_each_way_send_under_a_megabyte(visitor):
    frames = []
    visitor.page.on("websocket", lambda socket: socket.on("framereceived", frames.append))
    page = visitor.open("attention", text=" ".join(["dog"] * 99), target=" ".join(["Hund"] * 99))
    expect(page.locator(".word")).to_have_count(200)
    assert 48 * 100 * 100 < sum(map(len, frames)) < 1_000_000
