import re
from dataclasses import replace

import numpy as np
import pytest
import torch
import torch.nn.functional as F
from torch.testing import assert_close

import transformer_viz as tv
from tests.headless import run_page
from tests.packed import tensor
from transformer_viz.app.plain_view import PlainView
from transformer_viz.core.language import speaking
from transformer_viz.views.shared.blocks import scores_formula
from transformer_viz.views.walkthrough.lesson import lesson
from transformer_viz.views.walkthrough.prose import Token, say, share
from transformer_viz.views.walkthrough.report import Report
from transformer_viz.views.walkthrough.tour import clearest_look, plan_tour

TEXT = "the cat saw the dog"
THROUGH_A_LAYER = "overview tokens embeddings positions qkv scores scale softmax values heads add_norm"
THROUGH_THE_STACK = f"{THROUGH_A_LAYER} feed_forward stack"


def tour_of(model, text):
    return Report.of(PlainView.of(model, text)).tour


@pytest.fixture(scope="module")
def tours(copier, tiny_of, tmp_path_factory):
    from tests.hugging_face_models import save, t5_parts

    t5 = tv.load(f"hf:{save(tmp_path_factory.mktemp('t5'), *t5_parts())}")
    return {
        "ours": tour_of(copier, TEXT),
        "t5": plan_tour(t5, t5.trace(TEXT, "the dog saw")),
        "gpt2": tour_of(tiny_of("gpt2"), TEXT),
        "llama": tour_of(tiny_of("llama"), TEXT),
        "bert": tour_of(tiny_of("bert"), "the cat [MASK] the dog"),
        "chat": tour_of(tv.load(tiny_of("chat").name, chat=True), TEXT),
        "classifier": tour_of(tiny_of("classifier"), TEXT),
        "unmasked": tour_of(tiny_of("bert"), TEXT),
        "headless": tour_of(tiny_of("bert", head=False), TEXT),
    }


def step(data, name):
    return next(each for each in data["steps"] if each["name"] == name)


def prose(data, name, stack=None, row=None):
    found = step(data, name)
    stack = stack or next(iter(found["prose"]))
    row = found["followed"][stack] if row is None else row
    return [found["parts"][part] for part in found["prose"][stack][str(row)]]


def told(*which):
    return "".join(text for _, text in prose(*which))


def written(data, name):
    return re.sub("<.*?>", "", " ".join(step(data, name)["equations"]))


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("ours", f"{THROUGH_THE_STACK} mask cross logits next"),
        ("gpt2", f"{THROUGH_THE_STACK.replace('softmax', 'mask softmax')} logits next"),
        ("bert", f"{THROUGH_THE_STACK} logits next"),
        ("unmasked", f"{THROUGH_THE_STACK} logits"),
        ("classifier", f"{THROUGH_THE_STACK} logits"),
        ("headless", THROUGH_THE_STACK),
    ],
)
def test_a_model_has_the_steps_that_it_takes(tours, name, expected):
    assert [each["name"] for each in lesson(tours[name])["steps"]] == expected.split()


@pytest.mark.parametrize("name", ["ours", "t5", "gpt2", "llama", "bert"])
def test_each_head_shown_is_the_traces_and_its_steps_add_up(tours, name):
    tour = tours[name]
    data = lesson(tour)
    for look in data["looks"].values():
        q, k, v, products, scores, weights, blend = (
            tensor(look[site]) for site in ("q", "k", "v", "raw_scores", "scores", "weights", "heads")
        )
        assert_close(weights, tour.trace.attention[look["kind"]][look["layer"], look["head"]])
        assert_close(q @ k.T, products, atol=1e-3, rtol=1e-4)
        assert_close(scores.masked_fill(~tour.trace.visible(look["kind"]), -torch.inf).softmax(-1), weights)
        assert_close(weights @ v, blend, atol=1e-4, rtol=1e-4)
    main = data["looks"]["main"]
    bias = tensor(data["positions"]) if name == "t5" else 0
    assert_close(tensor(main["raw_scores"]) / tour.info.score_divisor + bias, tensor(main["scores"]))
    every = tour.trace.attention[main["kind"]][main["layer"]]
    assert_close(tensor(data["heads"]["weights"]), every, atol=0.002, rtol=0)


@pytest.mark.parametrize("name", ["ours", "t5", "gpt2", "llama", "bert"])
def test_each_column_of_vectors_follows_from_those_before(tours, name):
    tour = tours[name]
    data, model, layer = lesson(tour), tour.model, f"{tour.first}.{tour.main.layer}"
    shown = {column: tensor(packed) for column, packed in data["vectors"].items()}

    def then(norm, x):
        return model.normalised(f"{layer}.{norm}", x) if tour.info.norm == "post" else x

    added = shown["embedding"] + shown.get("position", 0)
    assert_close(model.normalised(f"{tour.first}.input_norm", added), shown["input"])
    values = model.parts[f"{layer}.self.value"](shown.get("normed", shown["x"]))
    owner = tour.main.head // (tour.info.heads // tour.info.key_heads)
    assert_close(values.chunk(tour.info.key_heads, -1)[owner], tensor(data["looks"]["main"]["v"]))
    assert_close(shown["x"] + shown["attended"], shown["sum"])
    assert_close(then("self_norm", shown["sum"]), shown["residual"])
    assert_close(model.parts[f"{layer}.feed_forward.contract"](shown["hidden"]), shown["fed"])
    assert_close(then("feed_forward_norm", shown["residual"] + shown["fed"]), shown["passed"])
    states = tensor(data["layers"][tour.first]["states"])
    assert_close(states[tour.main.layer : tour.main.layer + 2], torch.stack([shown["x"], shown["passed"]]))
    probabilities = model.project(shown["output"]).softmax(-1).amax(-1)
    assert [row[0]["probability"] for row in data["candidates"]] == pytest.approx(
        probabilities.tolist(), 1e-3
    )


@pytest.mark.parametrize("at", range(5))
def test_the_words_quote_the_numbers_of_whichever_token_is_followed(tours, at):
    tour = tours["ours"]
    data, look = lesson(tour), tour.main
    said = {each["name"]: told(data, each["name"], None, at) for each in data["steps"][:13]}
    row = tour.trace.attention["encoder"][look.layer, look.head, at]
    product = tour.trace.stack("encoder", "raw_scores")[look.layer, look.head, at, row.argmax()]
    query, key = (data["tokens"]["encoder"][each]["label"] for each in (at, row.argmax()))
    assert f"{query} gives {share(row.max().item())} of its attention to {key}." in said["softmax"]
    assert f"with {key} it is {product:z.1f}".replace("-", "−") in said["scores"]
    assert f"from {product:z.1f} to {product / 8**0.5:z.1f}".replace("-", "−") in said["scale"]
    assert f"{query} is number {tour.trace.source_ids[at]}." in said["tokens"]
    active = tour.trace.sites[f"encoder.{look.layer}.feed_forward.hidden"][at].count_nonzero()
    assert f"for {query} leaves {active} switched on" in said["feed_forward"]


@pytest.mark.parametrize(
    "text", ["The little girl has bought a red ball for her dog.", "Could you please turn off the light?"]
)
def test_the_first_step_is_one_journey(en_de, text):
    tour = plan_tour(en_de, en_de.trace(text))
    source, row = step(lesson(tour), "overview")["followed"].values()
    weights = tour.trace.attention["cross"][tour.cross.layer, tour.cross.head]
    assert (weights[row].argmax(), weights[:, source].argmax()) == (source, row)


def test_spaces_bytes_and_the_missing_logit_are_explained(tours, copier):
    data = lesson(plan_tour(copier, copier.trace("龘 the", "the")))
    assert "␣ is the space before a word" in told(data, "tokens")
    assert "by its bytes, as in <0x" in told(data, "tokens")
    assert "scores 339 tokens: all 340 but the filler <pad>" in told(data, "logits")
    assert "filler" not in told(lesson(tours["gpt2"]), "logits")
    assert "guess is not used" in told(lesson(tours["gpt2"]), "logits", "decoder", 0)


def test_words_and_equations_follow_the_spec(tours):
    ours, t5, gpt2, llama, bert = (lesson(tours[name]) for name in ("ours", "t5", "gpt2", "llama", "bert"))
    assert "√dk" in written(ours, "scale") and "√dmodel" in written(ours, "embeddings")
    assert written(t5, "scale") == "S = QKT + B" and "this model does not" in told(t5, "scale")
    assert "y = LayerNorm(x + MultiHead(x))" in written(ours, "add_norm")
    assert "y = x + MultiHead(LayerNorm(x))" in written(gpt2, "add_norm")
    assert "Q = Rotate(RMSNorm(x) WQ)" in written(llama, "qkv") and "V = RMSNorm" in written(llama, "qkv")
    assert "(SiLU(yW0) ⊙ (yW1)) W2" in written(llama, "feed_forward") and "2 shared" in told(llama, "heads")
    assert "sines" in told(ours, "positions") and "learned a vector" in told(gpt2, "positions")
    assert written(bert, "positions") == "xi = LayerNorm(ei + Pi)"
    assert written(bert, "logits").startswith("logits = LayerNorm(GELU(x W + b))")
    assert "without the part that predicts" in told(lesson(tours["headless"]), "stack")
    assert "type [MASK]" in told(lesson(tours["unmasked"]), "logits")


def test_a_decoder_alone_goes_on_writing_from_its_last_token(tours):
    tour = tours["gpt2"]
    own = tour.model.generate(TEXT, tour.model.default_search.new_tokens)
    assert tour.row == len(tour.model.source_ids(TEXT)) - 1
    assert [each["probability"] for each in lesson(tour)["written"]] == pytest.approx(
        np.exp(own.log_probs), 1e-3
    )
    assert len(lesson(tour)["tokens"]["decoder"]) == tour.row + len(own.ids)


def test_the_visitors_unlikely_word_is_among_the_candidates(copier):
    trace = copier.trace("the cat", "schläft Katze")
    rows = lesson(plan_tour(copier, trace))["candidates"]
    chosen = [each["probability"] for row in rows for each in row if each["chosen"]]
    assert chosen == pytest.approx(trace.log_probs.exp().tolist(), 1e-3)


def test_a_link_between_two_words_beats_a_sink_a_neighbour_and_the_diagonal(tiny_of):
    trace = tiny_of("bert").trace("the cat saw the dog")  # with [CLS] first
    same = torch.eye(7)
    sink, link = F.one_hot(torch.full([7], 3), 7).float(), torch.full([7, 7], 1 / 7)
    link[5] = 0.3 * link[5] + 0.7 * same[2]
    planted = {"encoder.0.self.weights": [same, sink], "encoder.1.self.weights": [link, same.roll(1, 0)]}
    sites = trace.sites | {site: torch.stack(maps) for site, maps in planted.items()}
    look = clearest_look(replace(trace, sites=sites), "encoder", torch.ones(7))
    assert (look.layer, look.head, look.query_label, look.key_label) == (1, 0, "dog", "cat")


@pytest.mark.parametrize(
    "name", ["ours", "t5", "llama", "bert", "chat", "classifier", "unmasked", "headless"]
)
def test_every_step_is_told_in_chinese(tours, name):
    with speaking("zh"):
        data = lesson(tours[name])
    for each in data["steps"]:
        plain = "".join(text for style, text in each["parts"] if style == "plain")
        assert re.search("[一-龥]", each["title"]) and not re.search("[a-z]+ [a-z]+ [a-z]+", plain), plain


def test_a_token_that_looks_like_a_field_stays_a_token():
    parts = say("{token} is {id}.", token=Token("{id}"), id=1200)
    assert [part for part in parts if part[1]] == [
        ("token", "{id}"),
        ("plain", " is "),
        ("number", "1,200"),
        ("plain", "."),
    ]


@pytest.mark.parametrize(("family", "text"), [("gpt2", "a"), ("bert", "a [MASK] [MASK]")])
def test_the_page_runs_for_one_stack(tiny_of, family, text):
    app = run_page("walkthrough", model=tiny_of(family).name, text=text)
    assert not app.error and len(app.get("download_button")) == 1


def test_a_classifier_scores_its_labels_at_the_first_token_alone(tours):
    data, chances = lesson(tours["classifier"]), tours["classifier"].model.classify(TEXT)
    first, *others = data["candidates"]
    assert {each["label"]: each["probability"] for each in first} == pytest.approx(chances, 1e-3)
    assert not any(others) and list(step(data, "logits")["prose"]["encoder"]) == ["0"]
    assert "x0 W" in written(data, "logits") and not {"\\", "_"} & set(written(data, "logits"))
    assert "each of the 3 labels" in told(data, "logits") and f"{next(iter(chances))} leads" in told(
        data, "logits"
    )


def test_a_chat_is_followed_in_its_answer_and_not_in_its_template(tours):
    tour = tours["chat"]
    assert tour.row in tour.trace.target_rows and not tour.trace.source.special[tour.row]
    assert "are the chat template's" in told(lesson(tour), "tokens")


def test_a_saved_lesson_says_what_was_edited_and_what_to_beware_of(copier):
    view = PlainView.of(copier, "the cat 龘")
    assert "Edited" not in Report.of(view).html()
    edited = replace(view, edits=(tv.AblateHead("cross", 1, 0),), target="<b>der")
    notices = re.search("<aside>(.*)</aside>", Report.of(edited).html())[1]
    assert "Edited: cross layer 1 head 0 off · your translation “&lt;b&gt;der”" in notices
    assert "never saw 龘" in notices


def test_the_page_and_its_links_keep_the_temperature_and_the_seed(tiny_of, monkeypatch):
    model, shown = tiny_of("gpt2"), {}
    monkeypatch.setattr("streamlit.components.v2.component", lambda *_, **__: shown.update)
    run_page("walkthrough", model=model.name, text=TEXT, temperature=1.5, seed=7, new_tokens=5)
    drawn = model.generate(TEXT, 5, temperature=1.5, seed=7)
    assert [token["id"] for token in shown["data"]["tokens"]["decoder"][-4:]] == drawn.ids[:-1]
    assert all(
        "temperature=1.5" in link["address"] and "seed=7" in link["address"]
        for link in shown["data"]["links"]
    )


def test_a_cut_edge_reaches_the_browser_as_a_place_and_not_as_an_infinity(copier):
    edits = [tv.CutEdge("encoder", layer, head, 1, 0) for layer in range(3) for head in range(2)]
    look = lesson(plan_tour(copier, copier.trace(TEXT, "the", edits=edits)))["looks"]["main"]
    assert look["cut"] == [[1, 0]] and tensor(look["scores"]).isfinite().all()


def test_a_divisor_of_the_models_own_is_not_called_the_root_of_d_k(tiny_of, tours):
    gemma = tiny_of("gemma3_text")
    assert gemma.info.score_divisor == 3 != gemma.info.d_k**0.5
    told = str(lesson(tour_of(gemma, TEXT))["steps"])
    assert "√9 = 3.0" in told
    assert '√<span class="root">9</span>' in told
    assert r"\sqrt{9}" in scores_formula("decoder", gemma.info, "S", "B")
    assert r"\sqrt{d_k}" in scores_formula("decoder", tours["gpt2"].info, "S", "B")
