import io
from itertools import pairwise

import pandas as pd
import pytest
from PIL import Image
from playwright.sync_api import expect

import transformer_viz as tv
from tests.browser.driver import visit
from transformer_viz.views.shared.head_statistics import head_statistics
from transformer_viz.views.shared.map_charts import axis_labels
from transformer_viz.views.shared.maps import attention_map

pytestmark = pytest.mark.browser

TEXT = "The little girl has given her dog a red ball."
SMALL = {"text": "the cat saw the cat", "target": "die Größe"}
PIXELS = "(tile) => [...tile.getContext('2d').getImageData(0, 0, tile.width, tile.height).data]"

HOVERED = """([trace, point]) => document.querySelector(".js-plotly-plot")._hoverdata?.some(
  (hovered) => hovered.curveNumber === trace && hovered.pointIndex === point)"""


def tile(page, layer, head):
    return page.get_by_role("button", name=f"Layer {layer}, head {head}", exact=True)


def opened(page, name):
    expect(page.locator(".open-head .name")).to_have_text(name)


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
    page.wait_for_url(lambda address: "cross.0.0" in address)
    assert visitor.parameters["edits"] == "cross.4.3,cross.0.0"
    page.get_by_role("button", name="layer 4", exact=True).click()
    expect(page.locator(".tile.off")).to_have_count(1 + 8)
    page.wait_for_url(lambda address: "cross.4.7" in address)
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
    page.wait_for_url(lambda address: "head=mean" in address)
    page.reload()
    opened(page, "Layer 0, mean of its heads")
    expect(page.locator(".tile.open")).to_have_count(2)


def test_hover_equals_the_csv_and_figures_download_with_their_labels(visitor, small_model):
    page = visitor.open("attention", model=small_model, text="the 注意力 cat", target="die Größe", words=1)
    visitor.click(page.get_by_text("Download the open head"))
    table = pd.read_csv(io.BytesIO(download(page, "attention-head", "CSV")))
    page.locator(".open-head .plot").hover(position={"x": 5, "y": 5})
    expect(page.locator(".open-head .note")).to_have_text(f"die → the: weight {table.weight[0]:.4f}")
    svg = download(page, "attention-head", "SVG").decode()
    assert "Größe" in svg
    assert "注意力" in svg

    assert "layer 1" in download(page, "all-heads", "SVG").decode()
    assert download(page, "all-heads", "PNG").startswith(b"\x89PNG")
    assert len(pd.read_csv(io.BytesIO(download(page, "all-heads", "CSV")))) == 2 * 2 * len(table)


def test_a_download_from_the_dark_theme_is_a_white_slide_that_names_its_model_and_head(
    browser, server, small_model
):
    with visit(browser, server, dark=True) as visitor:
        page = visitor.open("attention", model=small_model, tab="inside", layer=1, head=0, **SMALL)
        with page.expect_download() as saved:
            page.get_by_role("button", name="PNG").click()
        name = saved.value.suggested_filename
        assert name.startswith("small_inside-a-head_cross_layer1-head0") and "the-cat-saw" in name
        with Image.open(saved.value.path()) as slide:
            assert slide.width * 9 == slide.height * 16
            assert max(slide.getcolors(2**24))[1] == (255, 255, 255, 255)
        assert "small · Cross-attention · Layer 1, head 0" in download(page, "inside-a-head", "SVG").decode()


def test_two_clicks_ask_which_head_links_two_words_and_back_undoes_one(visitor, small_model, tiny):
    maps = attention_map(tiny.trace(SMALL["text"], SMALL["target"]), "encoder", words=True)
    layer, head = divmod(int(maps.weights[:, :, 2, 0].argmax()), 2)
    page = visitor.open("attention", model=small_model, tab="links", word="all", **SMALL)
    for row, word, name in [(0, 2, "word=2-saw"), (1, 0, "to_word=0-the")]:
        box = page.locator(".trace.bars").nth(row).locator(".point path").nth(word).bounding_box()
        page.mouse.move(box["x"] + 8, box["y"] + 8, steps=3)
        page.wait_for_function(HOVERED, arg=[row, word])  # plotly clicks what it last saw hovered
        page.mouse.click(box["x"] + 8, box["y"] + 8)
        page.wait_for_url(lambda address, name=name: name in address)
        visitor.wait()
    expect(page.locator("p", has_text="“saw” to “the”")).to_contain_text(f"Layer {layer}, head {head}")
    page.go_back()
    expect(page.locator("p", has_text="“saw” to “")).to_be_visible()
    assert (visitor.parameters["word"], visitor.parameters.get("to_word")) == ("2-saw", None)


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
    labels = page.locator(".key-labels span")
    boxes = labels.evaluate_all("(labels) => labels.map((label) => label.getBoundingClientRect().toJSON())")
    assert all(box["width"] >= 12 for box in boxes)
    assert all(left["x"] + 12 <= right["x"] for left, right in pairwise(boxes))

    area = page.locator(".open-head .plot").bounding_box()
    page.mouse.move(area["x"] + 100, area["y"] + 100)
    page.mouse.down()
    page.mouse.move(area["x"] + 100 + area["width"] / 5, area["y"] + 180, steps=4)
    page.mouse.up()
    expect(page.locator(".key-labels")).to_contain_text("littlegirlhas")

    zoomed = labels.all_inner_texts()
    visitor.click(tile(page, 1, 3))
    assert labels.all_inner_texts() == zoomed
    page.locator(".open-head .plot").dblclick()
    expect(labels).to_have_count(len(boxes))


def test_another_head_is_painted_before_the_server_hears_of_it(visitor, small_model, tiny):
    weights = tiny.trace(SMALL["text"], SMALL["target"]).attention["encoder"][2, 1].flatten()
    page = visitor.open("attention", model=small_model, kind="encoder", layer=0, head=0, **SMALL)
    printed = tile(page, 2, 1).evaluate("""(tile) => {
      tile.click();
      return [...tile.getRootNode().querySelectorAll(".numbers span")].map((number) => +number.textContent);
    }""")
    levels = (weights * 255).round() / 255
    assert printed == pytest.approx(weights[levels >= 0.05].tolist(), abs=0.008)


def test_another_kind_is_painted_without_the_server_which_then_agrees(visitor, small_model, tiny):
    held, holding = [], []

    def relay(socket):
        server = socket.connect_to_server()
        socket.on_message(lambda sent: held.append((server, sent)) if holding else server.send(sent))

    visitor.page.route_web_socket("**/stream", relay)
    page = visitor.open("attention", model=small_model, layer=1, head=1, **SMALL)
    keys, name = page.locator(".keys .word"), page.locator(".open-head .name")
    decoder = attention_map(tiny.trace(SMALL["text"], SMALL["target"]), "decoder", rows="read")
    before = keys.all_text_contents()

    holding.append(True)
    page.get_by_text("Decoder", exact=True).click()
    expect(keys).to_have_text(axis_labels(decoder.keys))
    expect(page.locator(".st-key-url-kind [data-selected]")).to_have_text("Decoder")
    first = name.inner_text(), page.locator(".open-head canvas").evaluate(PIXELS)
    assert "kind" not in visitor.parameters

    holding.clear()
    for server, sent in held:
        server.send(sent)
    page.wait_for_url(lambda address: "kind=decoder" in address)
    visitor.wait()
    assert (name.inner_text(), page.locator(".open-head canvas").evaluate(PIXELS)) == first
    page.go_back()
    expect(keys).to_have_text(before)
    opened(page, "Layer 1, head 1")
    page.go_forward()
    page.reload()
    expect(keys).to_have_text(axis_labels(decoder.keys))


def test_quick_clicks_switch_off_those_heads_and_move_nothing(visitor, small_model):
    page = visitor.open("attention", model=small_model, tab="off", kind="encoder", text="a", beam=1)
    places = [(0, 0), (0, 1), (1, 0), (1, 1), (2, 0)]
    boxes = [tile(page, *place).bounding_box() for place in places]
    tile(page, 2, 0).evaluate("""(tile) => {
      window.tops = new Set();
      const watch = () => { tops.add(tile.getBoundingClientRect().top); requestAnimationFrame(watch); };
      watch();
    }""")
    for box in boxes:
        page.mouse.click(box["x"] + 10, box["y"] + 10)
    page.wait_for_url(lambda address: "encoder.2.0" in address)
    visitor.wait()
    assert visitor.parameters["edits"] == ",".join(f"encoder.{layer}.{head}" for layer, head in places)
    assert page.evaluate("[...tops]") == [boxes[-1]["y"]]


def test_a_hundred_tokens_each_way_send_under_a_megabyte(visitor):
    frames = []
    visitor.page.on("websocket", lambda socket: socket.on("framereceived", frames.append))
    page = visitor.open("attention", text=" ".join(["dog"] * 99), target=" ".join(["Hund"] * 99))
    expect(page.locator(".word")).to_have_count(200)
    assert 48 * 100 * 100 < sum(map(len, frames)) < 1_000_000


def test_on_a_phone_a_tapped_head_opens_in_sight(visitor):
    visitor.page.set_viewport_size({"width": 390, "height": 700})
    page = visitor.open("attention", model="en-de")
    visitor.click(page.locator(".tile").nth(3))
    expect(page.locator(".open-head")).to_be_in_viewport(ratio=0.9)
    assert page.get_by_test_id("stMain").evaluate("(main) => main.scrollWidth <= main.clientWidth")
