"""The route, and the edits that try it: cut edges and neurons switched off."""

import pytest
import torch

import transformer_viz as tv
from transformer_viz.analysis.cutting import decisive_edges, try_route
from transformer_viz.analysis.flow import route
from transformer_viz.analysis.neurons import pushing_neurons
from transformer_viz.analysis.question import ask
from transformer_viz.analysis.rerun import Rerun

TEXT = "the cat saw a dog"


def test_all_that_reaches_the_token_comes_from_the_inputs(case):
    model, text, _, (answer, _), _ = case
    table = tv.flow(model, text, answer, position=-1)
    entering = table.groupby(["to_site", "to_position"]).share.sum()
    assert entering.tolist() == pytest.approx([1] * len(entering), abs=1e-4)
    assert table[table.from_site.str.endswith(".input")].flow.sum() == pytest.approx(1, abs=1e-4)
    assert set(model.info.attention) <= set(table.kind)
    assert not len(table.query("kind == 'decoder' and from_position > to_position"))
    assert tv.figures.flow(table).data


def test_shares_are_ferrando_and_voitas_term_by_term(copier):
    trace, table = copier.trace(TEXT, "der die"), tv.flow(copier, TEXT, "der die", position=1)
    sites, matrix = trace.sites, copier.output_weight("cross", 1)
    residual = sites["decoder.1.self.residual"][1]
    whole = residual + sites["decoder.1.cross.output"][1]

    def near(term):
        return max(0.0, (whole.norm(p=1) - (whole - term).norm(p=1)).item())

    weights, values = sites["decoder.1.cross.weights"], sites["decoder.1.cross.v"]
    terms = torch.tensor(
        [
            [
                near(weights[head, 1, key] * matrix[:, 8 * head : 8 * head + 8] @ values[head, key])
                for head in (0, 1)
            ]
            for key in range(len(trace.source_ids))
        ]
    )
    edges = table.query("kind == 'cross' and layer == 1")
    expected = terms[edges.from_position.tolist()] / (terms.sum() + near(residual))
    assert len(edges) == terms.any(1).sum() > 0
    assert edges.share.tolist() == pytest.approx(expected.sum(1).tolist(), abs=1e-5)
    assert edges["head"].tolist() == expected.argmax(1).tolist()


@pytest.mark.parametrize("position", [9, -9, "1"])
def test_a_position_outside_the_output_is_refused(copier, position):
    with pytest.raises(tv.InputError, match="from 0 to 1"):
        tv.flow(copier, TEXT, "der", position)


def test_cutting_the_routes_strongest_edges_costs_far_more_than_cutting_others(en_de):
    strongest = others = 0
    for text in ("The boy is standing behind a tall tree.", "They drink milk with their dinner."):
        ids = en_de.translate(text, beam=1).ids
        for at in (1, 2, 3):
            question = ask(en_de, text, ids[at], ids[:at])
            test = try_route(question, route(en_de, question.trace(), question.position))
            strongest, others = strongest + test.strongest, others + abs(test.others)
    assert strongest < -10 * others


@pytest.mark.parametrize("kind", ["encoder", "decoder", "cross"])
def test_a_cut_takes_one_weight_and_acts_alike_while_decoding(copier, kind):
    edits = [tv.CutEdge(kind, 1, 0, 1, 0), tv.ScaleScores(-1)]
    output = copier.translate("der die a", edits=edits, prefix=copier.target_ids("der die")[:-1])
    trace, whole = (
        copier.trace("der die a", output, edits=edits),
        copier.trace("der die a", output, edits=edits[1:]),
    )
    assert trace.log_probs.tolist() == pytest.approx(output.log_probs, abs=1e-3)
    expected = whole.attention[kind][1].clone()
    expected[0, 1, 0] = 0
    torch.testing.assert_close(trace.attention[kind][1], expected / expected.sum(-1, keepdim=True))
    assert all(values.isfinite().all() for values in trace.saturation(kind).values())


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: tv.CutEdge("decoder", 0, 0, 0, 0), "nothing to look at"),
        (lambda: tv.CutEdge("decoder", 0, 0, 1, 2), "already hides"),
        (lambda: tv.CutEdge("cross", 0, 0, -1, 2), "two positions"),
        (lambda: tv.CutEdge("cross", 0, 2, 0, 0), "matches nothing"),
        (lambda: tv.AblateNeuron("decoder", 0, 32), "matches nothing"),
        (lambda: tv.AblateNeuron("cross", 0, 0), "matches nothing"),
    ],
)
def test_edits_that_cannot_be_made_say_why(copier, make, message):
    with pytest.raises(tv.InputError, match=message):
        copier.trace(TEXT, "der", edits=[make()])


def test_a_rerun_of_mixed_trials_equals_plain_passes(case):
    model, *texts, answers, prefix = case
    examples, (first, *_), last = (
        [ask(model, each, answers, prefix).example for each in texts],
        model.info.stacks,
        model.info.stacks[-1],
    )
    standing = [tv.AblateHead(first, 0, 0)]
    trials = [
        [tv.AblateNeuron(last, 1, 3)],
        [tv.AblateHead(last, 1, 0), tv.CutEdge(last, 1, 1, 1, 0)],
        [],
        [tv.ScaleScores(2)],
    ]
    for edits, states in zip(trials, Rerun(model, examples, standing).each(trials), strict=True):
        expected = model.forward(model.batch(examples), [*standing, *edits])
        torch.testing.assert_close(states, expected, atol=1e-4, rtol=1e-4)


def test_the_decisive_edge_is_the_best_of_all_single_cuts(copier):
    question = ask(copier, "der a die", ("a", "die"), "der")
    sizes = {kind: weights.shape for kind, weights in question.trace().attention.items()}
    every = [
        tv.CutEdge(kind, *place)
        for kind, size in sizes.items()
        for place in torch.ones(size).nonzero().tolist()
        if kind != "decoder" or 0 < place[2] >= place[3]
    ]
    changes = dict(
        zip(every, (each.change for each in question.outcomes([cut] for cut in every)), strict=True)
    )
    cut, outcome = next(iter(decisive_edges(question).items()))
    assert cut == min(changes, key=changes.get)
    assert outcome.chances == pytest.approx(question.chances([cut]), abs=1e-4)


def test_neurons_are_ranked_by_a_real_switch_and_excited_as_traces_show(tiny_of):
    model = tiny_of("gpt2")
    question = ask(model, TEXT, ("cat", "dog"))
    neurons = pushing_neurons(question, "decoder", 1, question.position)
    changes = [each.without.change for each in neurons]
    assert changes == sorted(changes)
    assert changes[-1] < 0
    assert neurons[0].without.chances == pytest.approx(question.chances([neurons[0].switch]), rel=1e-3)
    excited = neurons[0].excited_by[0]
    hidden = model.trace(model.vocabulary.decode(excited.ids)).sites["decoder.1.feed_forward.hidden"]
    assert hidden[excited.position, neurons[0].switch.neuron].item() == pytest.approx(
        excited.activation, abs=1e-4
    )
