"""The Translate page for a decoder alone and an encoder alone."""

import html
import json
import re
from dataclasses import replace
from urllib.parse import parse_qsl

import pytest
import torch
import transformers

import transformer_viz as tv
from tests.app.test_frame import headline, messages
from tests.headless import run_page
from transformer_viz.core.limits import MAX_APP_TOKENS
from transformer_viz.generate.search import Search
from transformer_viz.views.translate import predictions
from transformer_viz.views.translate.charts import candidate_grid, lens_grid

TABS = ("overview", "candidates", "layers", "yours")
TEXT = "the cat saw the"
MASKED = "The [MASK] saw the [MASK]."


def row_labels(app):
    return json.loads(app.get("plotly_chart")[0].proto.spec)["layout"]["yaxis"]["ticktext"]


def written(output):
    return output.text.replace("\n", "↵")


def test_a_decoder_continues_the_text_as_the_library_does(tiny_of):
    model = tiny_of("gpt2")
    app = run_page("translate", model=model.name, text=TEXT, new_tokens=6)
    assert headline(app) == TEXT + written(model.generate(TEXT, 6))

    app.slider(key="url-temperature").set_value(1.5).run()
    app.slider(key="url-top_k").set_value(5).run()
    app.button(key="draw-again").click().run()
    assert headline(app) == TEXT + written(model.generate(TEXT, 6, temperature=1.5, top_k=5, seed=1))
    assert "from 5 tokens" in messages(app.caption)


def test_the_distribution_is_that_after_the_forced_tokens(tiny_of):
    model = tiny_of("llama")
    (dog,) = model.target_ids("dog")
    app = run_page("translate", model=model.name, text=TEXT, prefix=dog)
    assert headline(app).startswith(f"{TEXT} dog")
    expected = tv.figures.distribution(model, model.trace(f"{TEXT} dog"))
    assert row_labels(app) == list(expected.layout.yaxis.ticktext)


def test_chances_equal_those_of_transformers_own_warpers(tiny_of):
    model = tiny_of("gpt2")
    trace = model.trace(TEXT)
    table = predictions.distribution(trace, model, -1, Search(temperature=1.7, top_k=30, top_p=0.9))
    warpers = transformers.LogitsProcessorList(
        [
            transformers.TemperatureLogitsWarper(1.7),
            transformers.TopKLogitsWarper(30),
            transformers.TopPLogitsWarper(0.9),
        ]
    )
    (chances,) = warpers(None, trace.logits[-1:]).softmax(-1)
    assert table.chance[:-1].tolist() == pytest.approx(chances.topk(10).values.tolist(), abs=1e-6)
    assert table.drawable.sum() == chances.count_nonzero()
    assert [table.probability.sum(), table.chance.sum()] == pytest.approx([1, 1], abs=1e-5)


def test_an_encoder_fills_each_mask_in_the_text_as_typed(tiny_of):
    model = tiny_of("bert")
    cat, dog = model.target_ids("cat dog")
    app = run_page("translate", model=model.name, text=MASKED, prefix=f"{cat}.{dog}", mask=1)
    assert headline(app) == "The cat saw the dog."
    trace = model.trace(MASKED)
    expected = tv.figures.distribution(model, trace, trace.target_rows[1])
    assert row_labels(app) == list(expected.layout.yaxis.ticktext)


def test_without_a_mask_a_click_hides_a_word(tiny_of):
    app = run_page("translate", model=tiny_of("roberta").name, text="the cat, the dog")
    assert "<mask>" in messages(app.info)
    app.button(key="hide-9").click().run()
    assert app.text_input(key="url-text").value == "the cat, <mask> dog"
    assert app.get("plotly_chart")


def test_an_encoder_without_its_head_says_so(tiny_of):
    model = tiny_of("bert", head=False)
    app = run_page("translate", model=model.name)
    assert "without the head" in messages(app.info)
    assert "[MASK]" not in app.text_input(key="url-text").value
    for draw in (tv.figures.candidates, tv.figures.logit_lens, tv.figures.distribution):
        with pytest.raises(tv.InputError, match="predicts no token"):
            draw(model, model.trace(TEXT))


@pytest.mark.parametrize(
    ("family", "tab"),
    [("llama", tab) for tab in (*TABS, "beam")] + [("bert", tab) for tab in TABS],
)
def test_every_tab_draws(tiny_of, family, tab):
    text = "the [MASK]" if family == "bert" else "a"
    app = run_page("translate", model=tiny_of(family).name, text=text, target="cat", tab=tab, lang="zh")
    assert len(app.get("plotly_chart")) == 1 and not app.error


def test_a_decoders_text_and_continuation_share_the_limit(tiny_of):
    half = " cat" * (MAX_APP_TOKENS // 2 + 1)
    app = run_page("translate", model=tiny_of("gpt2").name, text=half, target=half, tab="layers")
    assert "with its continuation" in messages(app.error)


def test_a_deep_models_lens_shows_evenly_spaced_layers_up_to_the_last(make_checkpoint):
    model = tv.load(make_checkpoint(decoder_layers=14))
    trace = model.trace("cat", "Katze")
    table = predictions.logit_lens(trace, model)
    figure = lens_grid(table, trace)
    assert figure.layout.xaxis.ticktext == ("1", "3", "5", "7", "9", "11", "13")
    torch.testing.assert_close(torch.tensor(figure.data[0].z[:, -1]), trace.logits.softmax(-1).amax(-1))


@pytest.mark.parametrize(
    ("family", "text"), [("gpt2", TEXT), ("bert", MASKED), ("chat", TEXT), ("classifier", TEXT)]
)
def test_the_last_token_of_any_output_links_to_its_own_fork(tiny_of, family, text):
    model = tv.load(tiny_of(family).name, chat=True) if family == "chat" else tiny_of(family)
    app = run_page("translate", model=model.name, text=text, new_tokens=3)
    *_, address = re.findall(r'href="circuits\?([^"]*)"', "".join(one.proto.body for one in app.get("html")))
    link = dict(parse_qsl(html.unescape(address)))
    lead = [int(id_) for id_ in link.get("fork", "").split(".") if id_]
    ids = model.predict(text, replace(model.default_search, new_tokens=3)).ids
    assert [*lead, int(link["answer"])] == ids[: len(lead) + 1]
    circuits = run_page("circuits", **link)
    assert not circuits.error and model.task.pieces([ids[len(lead)]]) in messages(circuits.markdown)


def test_a_chats_answer_opens_a_word_without_a_space(tiny_of):
    model = tv.load(tiny_of("chat").name, chat=True)
    trace = model.trace(TEXT, "cats")
    assert not trace.target_tokens[0].startswith("▁")
    grid = candidate_grid(predictions.candidates(trace, model), trace)
    assert [label.startswith("·") for label in grid.layout.yaxis.ticktext[:2]] == [False, True]
