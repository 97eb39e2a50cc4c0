import json
import re
from base64 import b64decode

import numpy as np
import pytest

import transformer_viz as tv
from tests.headless import run_page
from transformer_viz.core.spec import KINDS
from transformer_viz.model.embeddings import Embeddings
from transformer_viz.views.attention import page_compare
from transformer_viz.views.attention import page_switch_off as switch_off
from transformer_viz.views.shared.head_statistics import head_statistics
from transformer_viz.views.shared.maps import attention_map

TABS = ["overview", "links", "compare", "inside", "off", "bertviz"]
TEXT, TARGET = "the cat saw a dog", "die Katze sah"


@pytest.fixture
def page(tiny_folder):
    def run(**parameters):
        app = run_page(
            "attention", **{"model": tiny_folder, "text": TEXT, "target": TARGET, "beam": 1} | parameters
        )
        assert not app.error, app.error[0].value
        return app

    return run


def words(app):
    return " ".join(element.value for element in (*app.markdown, *app.caption, *app.info))


def figure(app):
    return json.loads(app.get("plotly_chart")[0].proto.spec)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("tab", TABS)
def test_every_tab_draws_one_word_with_edits_and_every_display_option(page, tab, kind):
    options = {"words": 1, "hide": 1, "norm": 1, "draw": "lines", "head": "mean", "step": "scale"}
    app = page(tab=tab, kind=kind, text="a", target="", edits="cross.1.1,encoder.2.0,x3", **options)
    assert app.get("iframe" if tab == "bertviz" else "plotly_chart")


@pytest.mark.parametrize("tab", TABS)
def test_nonsense_in_the_url_gives_the_default_view(page, tab):
    names = "kind layer head order lowest draw rows words query step whatif model2 layer2 head2 bertviz"
    names += " word to_word heads example same_head"
    assert words(page(tab=tab, **dict.fromkeys(names.split(), "-9<b>"))) == words(page(tab=tab))


@pytest.mark.parametrize("family", ["llama", "bert", "chat", "classifier"])
@pytest.mark.parametrize("tab", TABS)
def test_every_tab_draws_a_single_stack_with_the_scale_switched(page, tiny_of, tab, family):
    options = {"norm": 1, "draw": "lines", "kind": "cross", "edits": "decoder.1.1,encoder.1.1,x3"}
    app = page(tab=tab, model=tiny_of(family).name, text="the [MASK] saw", target="", **options)
    assert app.get("iframe" if tab == "bertviz" else "plotly_chart")


@pytest.mark.parametrize(("head", "reason"), [(True, "in place of a word"), (False, "no prediction to lose")])
def test_switching_off_says_when_an_encoder_predicts_nothing(page, tiny_of, head, reason):
    assert reason in words(page(tab="off", model=tiny_of("bert", head).name, target=""))


def test_inside_a_llama_the_rotation_and_the_shared_keys_have_their_places(page, tiny_of):
    app = page(tab="inside", model=tiny_of("llama").name, target="", step="rotate", layer=1, head=2)
    titles = [each["text"] for each in figure(app)["layout"]["annotations"]]
    assert {"K of heads 2–3", "V of heads 2–3", "<b>K, turned</b>"} <= set(titles)


def test_two_sentences_open_on_the_same_head(page, tiny):
    app = page(tab="compare", text_b="the dog runs", kind="encoder", layer=2, head=1)
    table = [
        np.frombuffer(b64decode(each["z"]["bdata"]), "f4") for each in figure(app)["data"] if "z" in each
    ]
    for shown, text in zip(table, (TEXT, "the dog runs"), strict=True):
        np.testing.assert_allclose(
            shown, tiny.trace(text, "a").attention["encoder"][2, 1].flatten(), atol=1e-6
        )
    app.toggle(key="url-same_head").set_value(False).run()
    assert app.selectbox(key="url-head2")


def test_a_model_of_another_shape_is_compared_by_its_own_kind(page, tiny_of, monkeypatch):
    name = tiny_of("gpt2").name
    monkeypatch.setattr(page_compare, "listed_models", lambda: {name: "tiny"})
    first, second = (
        each["text"] for each in figure(page(tab="compare", model2=name))["layout"]["annotations"]
    )
    assert "· Cross ·" in first
    assert "· Decoder ·" in second


def test_a_link_in_the_url_opens_on_its_strongest_head_and_a_masked_one_is_explained(page, tiny, tiny_of):
    strengths = attention_map(tiny.trace(TEXT, TARGET), "encoder", words=True).weights[:, :, 1, 4]
    layer, head = divmod(int(strengths.argmax()), 2)
    said = words(page(tab="links", word="1-cat", to_word="4-dog"))
    assert f"**Layer {layer}, head {head}**" in said
    assert f"{strengths.max():.0%}" in said
    assert ("is weak" in said) == (strengths.max() < 0.5)
    masked = page(tab="links", model=tiny_of("gpt2").name, target="", word="1-cat", to_word="4-dog")
    assert "mask hides later words" in words(masked)


def test_the_page_opens_on_the_head_that_aligns_best(page, tiny):
    agreement = head_statistics(tiny.trace(TEXT, TARGET), "cross")["agreement"]
    layer, head = divmod(int(agreement.argmax()), 2)
    assert f"**Layer {layer}, head {head}** aligns words best" in words(page())
    assert f"**Layer {layer}, head {head}**" in [element.value for element in page(draw="lines").markdown]


@pytest.mark.parametrize("tab", TABS)
def test_changing_the_layer_or_the_head_never_reruns_the_model(page, monkeypatch, tab):
    app = page(tab=tab, text="a", target="", edits="cross.0.0", layer=0, head=1)
    calls = []
    monkeypatch.setattr(Embeddings, "forward", lambda *arguments: calls.append(arguments))
    app.query_params.update(layer="1", head="0")
    assert not app.run().exception
    assert calls == []


def test_the_hidden_share_is_stated(page, tiny):
    share = tiny.trace(TEXT, TARGET).attention["cross"][1, 0, :-1, -1].mean()
    assert f"{share:.0%} went to special tokens" in words(page(layer=1, head=0, hide=1))


def test_two_models_share_one_scale(page):
    layout = figure(page(tab="compare", model2="en-de", layer2=5, head2=7))["layout"]
    assert layout["annotations"][1]["text"] == "B · en-de · Layer 5, head 7"
    assert [name for name in layout if name.startswith("coloraxis")] == ["coloraxis"]


def test_random_values_leave_the_weights_and_a_late_division_does_not(page):
    assert re.search(
        r"output moves by [\d.]*[1-9].* weights by 0:", words(page(tab="inside", whatif="values"))
    )
    assert f"sum to {8**-0.5:.2f}" in words(page(tab="inside", whatif="late"))


def test_a_what_if_marks_the_step_that_it_changes(page):
    app = page(tab="inside", step="keys")
    app.selectbox(key="url-whatif").select("late").run()
    assert app.session_state["url-step"] == "softmax"


def test_the_change_shown_is_the_models_own(page, tiny):
    before = tiny.translate(TEXT, beam=1)
    (edited,) = tiny.score([TEXT], [before], [tv.AblateHead("encoder", 2, 1)])
    shown = page(tab="off", target="", edits="encoder.2.1").metric[1].value
    assert float(shown.split()[0].replace("−", "-")) == pytest.approx(
        edited - sum(before.log_probs), abs=0.011
    )


def test_switching_off_scores_the_translation_that_the_tiles_draw(page, tiny, monkeypatch):
    def change(*edits):
        return tiny.score([TEXT], [TARGET], edits)[0] - tiny.score([TEXT], [TARGET])[0]

    grid, grid_of = {}, switch_off.grid_of
    monkeypatch.setattr(
        switch_off, "grid_of", lambda *args, **more: grid.update(more) or grid_of(*args, **more)
    )
    app = page(tab="off", edits="encoder.2.1")
    shown = float(app.metric[1].value.split()[0].replace("−", "-"))
    assert shown == pytest.approx(change(tv.AblateHead("encoder", 2, 1)), abs=0.011)
    assert grid["values"][1, 0] == pytest.approx(change(tv.AblateHead("cross", 1, 0)), abs=1e-4)
    assert "your output" in app.metric[1].label


def test_bertviz_says_when_a_sentence_is_too_long_for_it(page):
    app = page(tab="bertviz", bertviz="model", kind="encoder", model="en-de", text=" ".join(["dog"] * 70))
    assert "would stall the browser" in words(app)
    assert not app.get("iframe")


def test_head_b_stays_when_head_a_changes(page):
    apps = [page(tab="compare", layer=layer, head=head) for layer in range(2) for head in range(2)]
    assert len({figure(app)["layout"]["annotations"][1]["text"] for app in apps}) == 1


def test_a_second_model_gets_a_sentence_and_a_translation_in_its_own_languages(page):
    app = page(tab="compare", model2="zh-en")
    assert "reads Chinese only" in words(app)
    assert "Katze" not in "".join(figure(app)["layout"]["yaxis2"]["ticktext"])


@pytest.mark.parametrize(("tab", "suffix"), [("inside", ""), ("compare", ""), ("compare", "2")])
def test_changing_the_layer_keeps_the_head(page, tab, suffix):
    app = page(tab=tab, model="en-de", kind="encoder")
    head = app.selectbox(key=f"url-head{suffix}").value
    for layer in (0, 2, 5):
        app.selectbox(key=f"url-layer{suffix}").select(layer).run()
        assert app.selectbox(key=f"url-head{suffix}").value == head


def test_a_decoders_query_belongs_to_the_token_read(page):
    said = words(page(tab="inside", kind="cross", query=1))
    assert "once it has read “die”" in said and "“Katze” is yet to be predicted" in said
    assert "what “the” is looking for" in words(page(tab="inside", kind="encoder", query=0))


def test_the_head_needed_most_is_sought_among_every_kind(page, copier):
    heads = [(kind, at, head) for kind in KINDS for at in range(copier.info.layers(kind)) for head in (0, 1)]
    worst = min(heads, key=lambda head: copier.score(["the cat"], ["the cat"], [tv.AblateHead(*head)]))
    named = "all 14 heads, this output needs **{} · Layer {}, head {}**".format(worst[0].title(), *worst[1:])
    for kind in KINDS:
        assert named in words(page(tab="off", model=copier.name, text="the cat", target="the cat", kind=kind))


def test_sentence_b_is_read_as_a_is_and_the_slide_names_both(page):
    app = page(tab="compare", model="en-de", target="", text_b="THE DOG SLEEPS", hide=1)
    assert "dog" in figure(app)["layout"]["xaxis2"]["ticktext"] and "B reads “The dog sleeps" in words(app)
    slide = next(each.proto.body for each in app.get("html") if "data-about" in each.proto.body)
    assert all(part in slide for part in ("cat saw a dog", "The dog sleeps", "special tokens hidden"))
