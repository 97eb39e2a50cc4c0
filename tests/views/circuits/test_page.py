import json
import re

import pytest

import transformer_viz as tv
from tests.headless import run_page
from transformer_viz.app.edits import describe_edit, parse_edits, spell_edits
from transformer_viz.core.wording import percent
from transformer_viz.views.circuits.asked import Asked
from transformer_viz.views.circuits.deletion import deletion_test
from transformer_viz.views.circuits.findings import about_attribution
from transformer_viz.views.circuits.names import head_title, share

CAT, DOG = "The cat is sleeping because it is tired.", "The dog is sleeping because it is tired."
SOUP = "The boy didn't eat the soup because it was too hot."


def said(app):
    parts = (*app.markdown, *app.caption, *app.info)
    return " ".join(each.value for each in parts).replace("\\", "").replace("*", "")


def chart(app, index=0):
    return json.loads(app.get("plotly_chart")[index].proto.spec)


def parameter(app, name):
    value = app.query_params.get(name)
    return value[0] if isinstance(value, list) else value


def at_token(ids, position, **more):
    return {"fork": ".".join(map(str, ids[:position])), "answer": ids[position], **more}


def test_a_click_on_a_token_finds_the_edge_whose_cut_changes_the_output(en_de):
    output = en_de.translate(SOUP)
    app = run_page("circuits", text=SOUP, **at_token(output.ids, 8))
    chances = en_de.trace(SOUP, output).logits[8].softmax(-1)
    assert f"“es” {percent(chances[output.ids[8]].item())}, and “er”" in said(app)
    assert "Decoder layer 5, head 5 looks from “weil” at “die”" in said(app)
    assert "A test: cutting the 10 strongest edges" in said(app)

    app.button("toggle-5").click().run()
    edits = parse_edits(parameter(app, "edits"), en_de.info)
    assert "weil er" in en_de.translate(SOUP, edits=edits).text
    assert f"Without your edits: {output.text}" in said(app)
    assert parameter(app, "answer") == str(output.ids[8])
    app.button("toggle-5").click().run()
    assert parameter(app, "edits") is None


def test_a_block_opens_on_its_neurons_and_one_can_be_switched_off(en_de):
    ids = en_de.translate(CAT).ids
    app = run_page("circuits", text=CAT, open="decoder.4.1", **at_token(ids, 1))
    assert ":orange-background[" in said(app)
    neuron, promised = re.search(
        r"Neuron (\d+) writes towards .*?If off: (“[^”]*” <?\d+%)", said(app), re.S
    ).groups()
    app.button(f"toggle-{neuron}").click().run()
    assert parameter(app, "edits") == f"decoder.4.n{neuron}"
    assert promised in re.search(r"he model gives .*?%\.", said(app))[0]


def test_neurons_whose_loss_changes_nothing_are_not_called_a_cause(en_de):
    text = "My sister never drinks coffee in the evening."
    app = run_page("circuits", text=text, open="decoder.2.2", **at_token(en_de.translate(text).ids, 2))
    before, after = (re.search(rf"{lead} “trinkt” (\d+)%", said(app))[1] for lead in ("gives", "If off:"))
    assert before == after and "No neuron found here matters much" in said(app)


def test_attribution_explains_its_colours_and_says_when_a_taller_bar_stands_in_the_other_panel(en_de):
    table = tv.attribute(en_de, CAT, ("Katze", "Kuh"), prefix="Die")
    assert table.nlargest(1, "attention")["side"].item() != table.nlargest(1, "score")["side"].item()
    app = run_page("circuits", text=CAT, tab="attribution", prefix_a="Die", answer_a="Katze", answer_b="Kuh")
    assert "among the tokens of its panel" in said(app) and "Blue speaks for “Katze”" in said(app)
    assert "panel" not in about_attribution(table[table["side"] == "source"], "Katze")


def test_edits_come_back_from_the_address_and_those_that_do_not_fit_are_dropped(tiny):
    edits = (
        tv.CutEdge("cross", 1, 0, 2, 3),
        tv.AblateNeuron("encoder", 2, 31),
        tv.AblateHead("decoder", 0, 1),
    )
    spelt = f"{spell_edits(edits)},decoder.0.0.1.2,cross.0.2.0.0,encoder.0.n32,cross.0.n1"
    assert parse_edits(spelt, tiny.info) == edits
    assert len(set(map(describe_edit, edits))) == 3


def test_it_names_the_token_that_it_measures():
    app = run_page("circuits", text=CAT, tab="lens", answer_a="Diebstahl", answer_b="Derzeit")
    assert "The model gives “Die”" in said(app)
    assert "“Diebstahl” has several tokens, and the one measured is “Die”." in said(app)


def test_patching_names_the_head_that_restores_most_and_moves_the_choice(en_de):
    best = tv.patch(en_de, CAT, DOG, ("Die", "Der")).nlargest(1, "restored").to_dict("records")[0]
    app = run_page("circuits", clean=CAT, corrupted=DOG)
    title = head_title(best["kind"], best["layer"], best["head"])
    assert f"{title} does most: alone it restores {share(best['restored'])}" in said(app)

    app.button("patch").click().run()
    before, after = (
        int(re.search(rf"\| {row} \|[^|]*\| <?(\d+)%", said(app))[1]) for row in ("B", r"B \+ 1 head")
    )
    assert after > before

    app.button("add-pairs").click().run()
    assert re.search(r"mean over [34] pairs", said(app))
    app.text_input("url-text_b").set_value("The car is slow.").run()
    assert parameter(app, "pairs") is None


@pytest.mark.parametrize(
    ("parameters", "message", "drawn"),
    [
        ({}, "Type sentence B", False),
        ({"text_b": CAT.upper()}, "so there is no difference to explain", False),
        ({"text_b": DOG, "answer_a": "Das", "answer_b": "Ein"}, "does not tell the sentences apart", False),
        (
            {
                "text_b": "The dogs sleep.",
                "prefix_a": "Die",
                "answer_a": "Katze",
                "answer_b": "Kuh",
                "prefix_b": "Der",
            },
            "B's start “Der” is forced",
            False,
        ),
        (
            {"text": "The cat sleeps.", "text_b": "The old dog sleeps.", "by": "position"},
            "has no partner in A",
            True,
        ),
    ],
)
def test_patching_makes_up_no_finding(parameters, message, drawn):
    app = run_page("circuits", **{"text": CAT, "tab": "heads"} | parameters)
    assert message in said(app)
    assert bool(app.get("plotly_chart")) == drawn


@pytest.mark.parametrize("family", ["gpt2", "bert", "chat", "classifier", "letters"])
def test_every_tab_draws_for_every_task(family, tiny_of, letters_folder):
    model = tv.load(letters_folder) if family == "letters" else tiny_of(family)
    text = {"bert": "the [MASK] saw [MASK]", "letters": "a b c"}.get(family, "the cat saw")
    block = f"{model.info.stacks[-1]}.0.0"
    views = [{}, {"open": block, "rival": "none"}, {"tab": "lens"}, {"tab": "contributions", "neurons": 1}]
    for view in [*views, {"tab": "attribution"}, {"tab": "attribution", "whole": 1}]:
        app = run_page("circuits", model=model.name, text=text, new_tokens=3, lang="zh", **view)
        assert [each.value for each in app.error] == []
        assert chart(app)["data"]
    assert not run_page("circuits", model=model.name, case=0).exception


def test_a_chats_first_token_is_no_rest_of_a_word(tiny_of):
    model = tv.load(tiny_of("chat").name, chat=True)
    piece = next(id_ for id_ in range(model.info.vocab_size) if model.output_tokens([id_])[0] == "a")
    assert Asked("the cat", (), (piece,)).labels(model) == ["a"]
    assert Asked("the cat", (piece,), (piece,)).labels(model) == ["·a"]


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"answer_a": "Die", "answer_b": "Die"}, "in which they differ"),
        ({"pairs": "a | b\n" * 8}, "up to 8 pairs"),
        ({"pairs": "a | b\nc"}, "line 2"),
    ],
)
def test_bad_input_is_named_and_stays_in_its_box(parameters, message):
    app = run_page("circuits", text=CAT, text_b=DOG, tab="heads", **parameters)
    assert message in app.error[0].value
    assert app.text_input("url-text").value == CAT


def test_the_french_example_opens_on_a_pair_that_its_answers_fit():
    app = run_page("circuits", model="en-fr", case=0)
    assert parameter(app, "text") == "The car is slow because it is old."
    assert "of the swing to “La”" in said(app)


def test_nonsense_in_the_address_falls_back_to_the_closest_call(copier):
    plain = run_page("circuits", model=copier.name, text="der die")
    odd = {"fork": "1.x", "answer": 10**6, "rival": -1, "open": "decoder.0.0.9", "edges": 3}
    assert said(run_page("circuits", model=copier.name, text="der die", **odd)) == said(plain)


@pytest.mark.parametrize(
    ("page", "more"),
    [
        ("attention", {"tab": "inside", "kind": "cross", "layer": 1, "head": 0}),
        ("attention", {}),
        ("walkthrough", {}),
        ("architecture", {}),
        ("scaling", {}),
    ],
)
def test_other_pages_show_a_cut_edge_without_a_stray_nan(copier, page, more):
    edits = "cross.1.0.0.1,encoder.0.0.0.1,decoder.1.n3"
    app = run_page(page, model=copier.name, text="der die", edits=edits, **more)
    assert not app.error
    assert not re.search(r"\bnan\b", said(app), re.IGNORECASE)


def test_the_default_method_beats_a_random_order_in_the_deletion_test():
    left = deletion_test(tv.load("twin-baseline")).set_index(["method", "deleted"]).difference
    assert left.xs(0, level="deleted").round(3).nunique() == 1
    assert left["occlusion", 1] < left["random", 1] < left["random", 0]
