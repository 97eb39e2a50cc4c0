"""Contributions, attribution and gradients."""

from concurrent.futures import ThreadPoolExecutor

import pytest
import torch
import transformers
from captum.attr import InputXGradient, IntegratedGradients

import transformer_viz as tv
from transformer_viz.analysis import attribution
from transformer_viz.analysis.lens import follow
from transformer_viz.analysis.question import ask

TEXT, ANSWERS = "the cat saw the dog", ("cat", "dog")


def difference(model, text, answers, prefix="", edits=()):
    question = ask(model, text, answers, prefix)
    logits = model.trace_examples([text], [""], [question.example], edits)[0].logits[question.position]
    return (logits[question.answer[0]] - logits[question.rival]).item()


def test_the_measure_is_taken_after_the_prefix_where_the_answers_first_differ(copier):
    first, second = (copier.trace(TEXT, f"a {answer}") for answer in ("der", "die"))
    at = next(
        at
        for at, ids in enumerate(zip(first.target_ids, second.target_ids, strict=False))
        if ids[0] != ids[1]
    )
    expected = first.log_probs[at] - second.log_probs[at]
    assert difference(copier, TEXT, ("der", "die"), "a") == pytest.approx(expected.item(), abs=1e-4)


def test_the_contributions_add_up_through_every_norm(case):
    model, text, _, answers, prefix = case
    table = tv.contributions(model, text, answers, prefix)
    assert table.value.sum() == pytest.approx(difference(model, text, answers, prefix), abs=1e-3)
    stack = model.info.stacks[-1]
    assert table["head"].count() == model.info.heads * model.info.layers(stack) * len(model.info.stacks)


def test_neurons_split_their_blocks_and_one_answer_adds_up_to_its_log_probability(case):
    model, text, _, (answer, _), prefix = case
    blocks, neurons = (tv.contributions(model, text, answer, prefix, by) for by in ("head", "neuron"))
    assert blocks.value.sum() == pytest.approx(
        ask(model, text, answer, prefix)
        .trace()
        .log_probs[-len(ask(model, text, answer, prefix).answer) :]
        .sum()
        .item(),
        abs=1e-3,
    )
    assert neurons.neuron.count() == model.info.d_ff * model.info.layers(model.info.stacks[-1])
    by_site = (table.groupby("site").value.sum().tolist() for table in (blocks, neurons))
    assert next(by_site) == pytest.approx(next(by_site), abs=1e-4)


def test_a_last_neurons_contribution_is_what_it_adds_before_the_norm(tiny_of):
    model = tiny_of("llama")
    site, last = f"decoder.{model.info.decoder_layers - 1}.feed_forward", model.info.decoder_layers - 1
    table = tv.contributions(model, TEXT, ANSWERS, by="neuron").query("site == @site")
    best = table.loc[table.value.abs().idxmax()]

    def unnormalised(edits):
        stream = model.trace(TEXT, edits=edits).sites[f"{site}.residual"][-1]
        return difference(model, TEXT, ANSWERS, edits=edits) * stream.norm().item(), stream.norm().item()

    (whole, size), (without, _) = (
        unnormalised([]),
        unnormalised([tv.AblateNeuron("decoder", last, best.neuron)]),
    )
    assert best.value == pytest.approx((whole - without) / size, rel=0.02)


def test_without_answers_each_token_of_the_output_gets_what_it_alone_would(copier):
    output = copier.translate("der a")
    for method in attribution.METHODS:
        table = tv.attribute(copier, "der a", method=method)
        assert table.drop_duplicates("output_position").output_token.tolist() == output.tokens
        alone = tv.attribute(copier, "der a", output.ids[1], output.ids[:1], method)
        own = table.query("output_position == 1")
        assert own.token.tolist() == alone.token.tolist()
        assert own.score.tolist() == pytest.approx(alone.score.tolist(), abs=0.02)
    assert tv.figures.attribution(table).data[0].z.shape[0] == len(output.ids)


def change_from_the_baseline(model, text, answers):
    table = model.parts["decoder.embedding"].weight

    def blank(value, site):
        value[:] = table.mean(0)

    edits = [tv.Hook("decoder.embeddings", blank)]
    change = difference(model, text, answers) - difference(model, text, answers, edits=edits)
    return pytest.approx(change, abs=0.01, rel=0.01)


def test_integrated_gradients_add_up_where_a_norm_would_undo_a_zero_baseline(tiny_of):
    table = tv.attribute(tiny_of("llama"), TEXT, ANSWERS, method="integrated_gradients")
    assert table.score.sum() == change_from_the_baseline(tiny_of("llama"), TEXT, ANSWERS)


def test_integrated_gradients_that_miss_their_sum_are_refused(tiny_of, monkeypatch):
    monkeypatch.setattr(attribution, "baseline", lambda question: 0.0)
    monkeypatch.setattr(attribution, "MOST_STRETCHES", 1)
    monkeypatch.setattr(attribution, "FIRST_POINTS", 1)
    with pytest.raises(tv.InputError, match="do not converge"):
        tv.attribute(tiny_of("llama"), TEXT, ANSWERS, method="integrated_gradients")


def test_the_lens_ends_on_the_models_own_probabilities(case):
    model, text, _, answers, prefix = case
    question = ask(model, text, answers, prefix)
    last = follow(question).groupby("id", sort=False).tail(1)
    assert last.probability.tolist() == pytest.approx(question.chances(), abs=1e-4)
    assert len(tv.figures.word_lens(model, text, answers, prefix).data) == 2


@pytest.mark.hub
@pytest.mark.parametrize(
    ("name", "text", "answers", "expected"),
    [
        ("openai-community/gpt2", "She is a well-", "known", -0.66),
        ("openai-community/gpt2", "Thank you very ", "much", -0.008),
        ("openai-community/gpt2", "He looked at me and said,", (' "', " '"), -0.61),
        ("HuggingFaceTB/SmolLM2-135M-Instruct", "中国的首都是", ("北京", "上海"), 0.82),
    ],
)
def test_answers_have_the_tokens_of_the_joined_text(real, name, text, answers, expected):
    """The values are transformers' own."""
    assert tv.contributions(real(name), text, answers).value.sum() == pytest.approx(expected, abs=0.01)


@pytest.mark.hub
def test_integrated_gradients_converge_on_smollm2(real):
    model = real("HuggingFaceTB/SmolLM2-135M-Instruct")
    asked = model, "The capital of Spain is", ("Madrid", "Rome")
    scores = tv.attribute(*asked, method="integrated_gradients").set_index("token").score
    assert scores.sum() == change_from_the_baseline(*asked)
    assert scores.idxmax() == "▁Spain"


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
