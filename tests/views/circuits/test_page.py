import json
import re

import pytest

import transformer_viz as tv
from tests.headless import run_page
from transformer_viz.views.circuits.contrast import suggested
from transformer_viz.views.circuits.deletion import deletion_test
from transformer_viz.views.circuits.examples import examples_for
from transformer_viz.views.circuits.names import head_title, share

CAT, DOG = "The cat is sleeping because it is tired.", "The dog is sleeping because it is tired."


def said(app):
    return " ".join(each.value for each in (*app.markdown, *app.caption)).replace("\\", "")


def chart(app, index=0):
    return json.loads(app.get("plotly_chart")[index].proto.spec)


def test_it_opens_on_the_head_that_restores_most_and_patching_moves_the_choice(en_de):
    best = tv.patch(en_de, CAT, DOG, ("Die", "Der")).nlargest(1, "restored").to_dict("records")[0]
    app = run_page("circuits")
    title = head_title(best["kind"], best["layer"], best["head"])
    assert f"**{title}** alone restores **{share(best['restored'])}**" in said(app)
    assert "rests on this one pair" in said(app)

    app.button("patch").click().run()
    before, after = (
        int(re.search(rf"\*\*{row}\*\* \|[^|]*\| <?(\d+)%", said(app))[1]) for row in ("B", r"B \+ 1 head")
    )
    assert after > before

    app.button("add-pairs").click().run()
    assert "on average over 4 pairs" in said(app)


def test_edited_sentences_are_asked_about_where_their_translations_part(en_de):
    texts = ("I see the woman.", "I see the man.")
    contrast = suggested(en_de, texts)
    for text, prefix, answer in zip(texts, contrast.prefixes, contrast.answers, strict=True):
        assert prefix
        assert en_de.translate(text, beam=1).text.startswith(f"{prefix} {answer}")
    app = run_page("circuits", clean=texts[0], corrupted=texts[1], tab="contributions")
    assert app.text_input("url-prefix_a").value == contrast.prefixes[0]
    bars = chart(app)["data"][0]["x"]
    total = tv.contributions(en_de, texts[0], contrast.answers, contrast.prefixes[0]).value.sum()
    assert [sum(bars[:-1]), bars[-1]] == pytest.approx([total, total], abs=1e-3)


@pytest.mark.parametrize("shape", ["gpt2", "bert", "letters", "untrained"])
def test_every_tab_draws_for_a_model_that_fits_no_example(shape, tiny_of, tiny_folder, letters_folder):
    name = {"letters": letters_folder, "untrained": tiny_folder}.get(shape) or tiny_of(shape).name
    ending = " [MASK] the" if shape == "bert" else ""
    texts = (
        {} if shape == "letters" else {"clean": f"the cat saw{ending}", "corrupted": f"the dog saw{ending}"}
    )
    for tab in ("heads", "positions", "contributions", "attribution"):
        app = run_page("circuits", model=name, tab=tab, lang="zh", **texts)
        assert [each.value for each in (*app.error, *app.warning)] == []
        assert chart(app)["data"]


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"clean": " "}, "Type two sentences"),
        ({"clean": "cat " * 60}, "up to 48 tokens"),
        ({"corrupted": CAT}, "nothing to restore"),
        ({"answer_b": "Die"}, "in which they differ"),
        ({"pairs": "a | b\n" * 8}, "up to 8 pairs"),
        ({"pairs": "a | b\nc"}, "line 2"),
    ],
)
def test_bad_input_is_named_and_stays_in_its_box(parameters, message):
    app = run_page("circuits", **parameters)
    assert message in app.error[0].value
    assert app.text_input("url-clean").value == parameters.get("clean", CAT)


def test_the_default_method_beats_a_random_order_in_the_deletion_test():
    model = tv.load("twin-baseline")
    left = deletion_test(model).set_index(["method", "deleted"]).difference
    assert left.xs(0, level="deleted").round(3).nunique() == 1
    assert left["occlusion", 1] < left["random", 1] < left["random", 0]
    assert examples_for(model)[0].texts == (CAT, DOG)
