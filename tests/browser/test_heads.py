import pytest
from playwright.sync_api import expect

from transformer_viz.core.wording import signed
from transformer_viz.views.heads.findings import head_name
from transformer_viz.views.heads.sentences import built_in
from transformer_viz.views.heads.survey_files import saved_survey

pytestmark = pytest.mark.browser


@pytest.fixture(scope="module")
def survey(en_de):
    return saved_survey(en_de, built_in("en", "de"))


def click_bar(visitor, figure, index):
    """plotly listens on a layer above its bars, and only once the pointer has hovered."""
    bar = visitor.page.locator(f".st-key-figure-{figure} .bars .point").nth(index)
    bar.scroll_into_view_if_needed()
    box = bar.bounding_box()
    visitor.page.mouse.move(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2, steps=2)
    visitor.page.locator(f".st-key-figure-{figure} .hovertext").wait_for()
    visitor.page.mouse.down()
    visitor.page.mouse.up()


def place(head):
    return {name: str(head[name]) for name in ("kind", "layer", "head")}


def test_which_head_aligns_best_is_two_clicks_away_and_opens_in_attention(visitor, survey):
    best = survey.heads.nlargest(1, "agreement").iloc[0]
    page = visitor.open("heads")
    page.get_by_role("combobox", name="Colour the heads by").click()
    page.keyboard.type("Aligns (p")
    page.get_by_role("option", name="Aligns (predicted)").click()
    page.get_by_text(f"Best aligner of the token predicted: {head_name(best)}").wait_for()
    visitor.wait().get_by_role("link", name="Open in Attention").click()
    page.wait_for_url("**/attention?*")
    visitor.wait()
    text = survey.sentences.sources[best["telling"]["agreement"][0]]
    assert visitor.parameters.items() >= (place(best) | {"text": text}).items()


def test_clicking_a_head_says_whether_the_model_needs_it(visitor, survey):
    page = visitor.open("heads", by="importance")
    second = survey.heads.nlargest(2, "importance").iloc[1]
    for tile in (None, 57, 3):
        head = second if tile is None else survey.heads.iloc[tile]
        if tile is None:
            page.get_by_text("Every head in a table").click()
            table = page.locator(".st-key-table-heads .dvn-scroller")
            table.hover(position={"x": 25, "y": 78})
            table.click(position={"x": 30, "y": 80}, delay=100)
        else:
            click_bar(visitor, "head-map", tile)
        page.get_by_role("heading", name=head_name(head)).wait_for()
        expect(visitor.wait().get_by_text(f"loss by {signed(head['importance'], 3)}")).to_be_visible()
        assert visitor.parameters.items() >= place(head).items()


def test_clicking_a_block_opens_it_and_the_diagram_downloads(visitor, small_model):
    page = visitor.open("architecture", model=small_model, text="a", target="a", show="weights")
    names = page.locator(".st-key-figure-architecture .js-plotly-plot").evaluate("p => p.data[0].customdata")
    click_bar(visitor, "architecture", names.index("encoder.0.feed_forward"))
    page.get_by_text("1,072 parameters").wait_for()
    assert visitor.parameters["block"] == "encoder.0.feed_forward"
    with visitor.wait().expect_download() as download:
        page.locator(".st-key-figure-architecture").get_by_role("button", name="SVG").click()
    assert "Masked self-attention" in download.value.path().read_text("utf-8")


def test_an_upload_outlives_back_and_reload(visitor, small_model):
    page = visitor.open("heads", model=small_model, by="entropy")
    page.get_by_role("button", name="Use your own").click()
    file = {"name": "mine.tsv", "mimeType": "text/plain", "buffer": b"the cat runs\tdie Katze\n"}
    page.locator("input[type=file]").set_input_files(file)
    page.get_by_text("1 uploaded pair").wait_for()
    page.keyboard.press("Escape")
    page.get_by_text("“the cat runs”", exact=True).wait_for()
    visitor.wait().get_by_role("link", name="Open in Attention").click()
    page.locator(".tile").first.wait_for()
    for leave in (page.go_back, page.reload):
        visitor.wait()
        leave()
        expect(page.get_by_text("“the cat runs”", exact=True)).to_be_visible()
