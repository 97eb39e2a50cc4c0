import pytest

from tests.headless import run_page
from transformer_viz.core.limits import MAX_PARAMETERS


@pytest.mark.parametrize(
    "block", ["encoder.2.self", "decoder.positions", "decoder.softmax", "decoder.9.self"]
)
def test_blocks_open_for_a_small_model_with_one_word_and_an_edit(tiny_folder, block):
    app = run_page("architecture", model=tiny_folder, text="a", target="a", edits="cross.0.1", block=block)
    assert app.selectbox(key="url-block").value == block.replace("decoder.9.self", "encoder.embedding")
    assert len(app.get("plotly_chart")) == 2


def test_a_block_shows_its_parameters_and_its_source(tiny_folder):
    app = run_page("architecture", model=tiny_folder, block="encoder.0.feed_forward", show="code")
    assert app.code[0].value.startswith("class FeedForward")
    app.query_params.update(show="weights")
    assert any(f"**{16 * 32 + 32 + 32 * 16 + 16:,} parameters**" in text.value for text in app.run().markdown)


@pytest.mark.parametrize(("family", "last"), [("llama", "decoder.softmax"), ("bert", "encoder.softmax")])
def test_next_leads_from_the_embedding_through_one_layer_to_the_end(tiny_of, family, last):
    app = run_page("architecture", model=tiny_of(family).name, text="the cat")
    assert app.button(key="block-back").disabled
    visited = [app.selectbox(key="url-block").value]
    while not app.button(key="block-next").disabled:
        assert len(app.button(key="block-next").click().run().get("plotly_chart")) == 2
        visited.append(app.selectbox(key="url-block").value)
    assert (visited[0].partition(".")[2], visited[-1], len(visited)) == ("embedding", last, 9)
    assert app.button(key="block-back").click().run().selectbox(key="url-block").value == visited[-2]


@pytest.mark.parametrize(
    ("parameters", "count"),
    [({"d_ff": "x"}, "63,082,496"), ({"preset": "big"}, "214,245,376"), ({"preset": "loaded"}, "18,800")],
)
def test_the_calculator_starts_from_base_big_or_the_loaded_model(tiny_folder, parameters, count):
    assert (
        run_page("architecture", model=tiny_folder, tab="calculator", **parameters).metric[0].value == count
    )


def test_an_impossible_setting_gets_a_message_and_keeps_its_controls(tiny_folder):
    app = run_page("architecture", model=tiny_folder, tab="calculator", d_model=511)
    assert "must be even" in app.error[0].value
    assert app.number_input(key="url-d_model").value == 511


@pytest.mark.parametrize(
    "sizes",
    [
        {"d_model": 12_288, "d_ff": 49_152, "heads": 96},
        {"d_model": 65_536, "heads": 4096, "d_k": 4096, "d_v": 4096, "decoder_layers": 128, "length": 8192},
    ],
)
def test_the_calculator_counts_models_too_large_to_build(tiny_folder, sizes):
    app = run_page("architecture", model=tiny_folder, tab="calculator", **sizes)
    assert not app.error
    assert int(app.metric[0].value.replace(",", "")) > MAX_PARAMETERS
    assert not app.metric[1].value.startswith("-")


def test_a_preset_resets_a_changed_setting(tiny_folder):
    app = run_page("architecture", model=tiny_folder, tab="calculator", d_ff=1024)
    assert app.button_group(key="preset").value is None  # or a click on it would change nothing
    assert app.button_group(key="preset").set_value("base").run().metric[0].value == "63,082,496"


def test_the_equations_have_the_biases_that_are_counted(tiny_folder):
    app = run_page("architecture", model=tiny_folder, block="encoder.0.self", show="weights")
    assert any(f"**{4 * (16 * 16 + 16):,} parameters**" in text.value for text in app.markdown)
    assert app.latex[0].value.count("+ b") == 4
