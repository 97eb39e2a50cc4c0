"""Contributions, attribution and gradients."""

from concurrent.futures import ThreadPoolExecutor

import pytest
import torch
import transformers
from captum.attr import InputXGradient, IntegratedGradients

import transformer_viz as tv
from transformer_viz.analysis.question import ask, likeliest

TEXT, ANSWERS = "the cat saw the dog", ("cat", "dog")


def difference(model, text, answers, prefix="", edits=()):
    question = ask(model, text, answers, prefix)
    return question.difference(question.trace(edits).logits[question.position]).item()


def test_the_measure_is_taken_after_the_prefix_where_the_answers_first_differ(copier):
    first, second = (copier.trace(TEXT, f"a {answer}") for answer in ("der", "die"))
    at = next(
        at
        for at, ids in enumerate(zip(first.target_ids, second.target_ids, strict=False))
        if ids[0] != ids[1]
    )
    expected = first.log_probs[at] - second.log_probs[at]
    assert difference(copier, TEXT, ("der", "die"), "a") == pytest.approx(expected.item(), abs=1e-4)


def test_the_candidates_are_words_with_the_models_own_probabilities(copier):
    candidates = likeliest(copier, TEXT, "a", count=3)
    assert len(candidates) == 3
    for word, chance in candidates.items():
        assert copier.trace(TEXT, f"a {word}").log_probs[-2].exp().item() == pytest.approx(chance, abs=1e-4)


def test_the_contributions_add_up_through_every_norm(case):
    model, text, _, answers, prefix = case
    table = tv.contributions(model, text, answers, prefix)
    assert table.value.sum() == pytest.approx(difference(model, text, answers, prefix), abs=1e-3)
    stack = model.info.stacks[-1]
    assert table["head"].count() == model.info.heads * model.info.layers(stack) * len(model.info.stacks)


def test_a_head_that_writes_nothing_contributes_nothing(tiny_folder):
    model = tv.load(tiny_folder)
    model.output_weight("cross", 0)[:, 8:] = 0
    table = tv.contributions(model, TEXT, ("der", "die")).dropna(subset="head")
    assert table.query("value == 0")[["site", "head"]].to_numpy().tolist() == [["decoder.0.cross", 1]]


def test_occlusion_is_what_a_zero_embedding_loses(case):
    model, text, _, answers, prefix = case
    table, stacks = tv.attribute(model, text, answers, prefix, "occlusion"), model.info.stacks
    assert table.side.unique().tolist() == ["source", "target"][: len(stacks)]
    row = table.iloc[-1]

    def blank(value, site):
        value[:, row.position] = 0

    without = difference(model, text, answers, prefix, [tv.Hook(f"{stacks[-1]}.embeddings", blank)])
    assert row.score == pytest.approx(difference(model, text, answers, prefix) - without, abs=1e-3)


@pytest.mark.parametrize(
    ("method", "peer"), [("gradient", InputXGradient), ("integrated_gradients", IntegratedGradients)]
)
def test_gradient_methods_equal_captums_on_transformers_model(tiny_of, method, peer):
    model = tiny_of("gpt2")
    network = transformers.AutoModelForCausalLM.from_pretrained(model.name.removeprefix("hf:"))
    (cat,), (dog,) = map(model.target_ids, ANSWERS)

    def measure(embeddings):
        logits = network(inputs_embeds=embeddings).logits[:, -1]
        return logits[:, cat] - logits[:, dog]

    embeddings = network.transformer.wte(torch.tensor([model.source_ids(TEXT)])).detach().requires_grad_()
    expected = peer(measure).attribute(embeddings)[0].sum(-1).tolist()
    assert tv.attribute(model, TEXT, ANSWERS, method=method).score.tolist() == pytest.approx(
        expected, abs=1e-3
    )


def test_gradients_equal_finite_differences_on_many_threads(copier):
    sites = ["encoder.1.self.weights", "decoder.0.cross.heads", "decoder.input"]
    with ThreadPoolExecutor(3) as pool:
        found = list(pool.map(lambda site: copier.gradients(TEXT, site, target="der Hund")[site], sites * 3))
    for site, gradient in zip(sites * 3, found, strict=True):
        step = 0.002 * gradient / gradient.norm()
        up, down = (
            copier.score([TEXT], ["der Hund"], [tv.Hook(site, lambda value, _, by=by: value + by)])[0]
            for by in (step, -step)
        )
        assert (up - down) / 0.004 == pytest.approx(gradient.norm().item(), rel=0.05)
    assert all(weight.grad is None for weight in copier.backend.network.parameters())
