import math

import pytest
import torch

import transformer_viz as tv
from transformer_viz.generate.beam_search import Branch
from transformer_viz.views.translate import predictions
from transformer_viz.views.translate.beam_tree import beam_tree, first_step_behind

TEXT, TARGET = "the cat saw a dog", "die Katze sah ein Hund"


@pytest.mark.parametrize("norm", ["post", "pre"])
def test_candidates_are_the_models_own_likeliest_tokens(make_checkpoint, norm):
    model = tv.load(make_checkpoint(norm=norm))
    trace = model.trace(TEXT, TARGET)
    expected = model.backend.network(torch.tensor([trace.source_ids]), torch.tensor([trace.target_ids]))
    table = predictions.candidates(trace, model, count=4)

    assert table[table.place == 0].id.tolist() == expected[0].argmax(-1).tolist()
    taken = table[table.taken]
    assert taken.id.tolist() == trace.target_ids
    assert taken.probability.tolist() == pytest.approx(trace.log_probs.exp().tolist(), rel=1e-4)


def test_the_lens_at_a_layer_is_the_model_cut_off_there(tiny, tiny_folder):
    trace = tiny.trace(TEXT, TARGET)
    shallow = tv.load(tiny_folder).backend.network
    del shallow.decoder[1:]
    expected = shallow(torch.tensor([trace.source_ids]), torch.tensor([trace.target_ids]))[0].softmax(-1)
    first = predictions.logit_lens(trace, tiny).query("layer == 0")

    assert first.id.tolist() == expected.argmax(-1).tolist()
    assert first.probability.tolist() == pytest.approx(expected.amax(-1).tolist(), rel=1e-4)


def test_pieces_spell_the_translation_and_a_characters_bytes_are_one(tiny):
    ids = tiny.target_ids("die 注 Katze")
    translation = tv.Translation("die 注 Katze", tiny.vocabulary.tokens(ids), ids, [-0.1] * len(ids), 0.0)
    pieces = {piece.text: piece.probability for piece in predictions.pieces(tiny, "cat", translation)}

    assert "".join(pieces) == "die 注 Katze"
    assert pieces[" 注"] == pytest.approx(math.exp(-0.4))  # the space and three bytes


@pytest.mark.parametrize("beam", [1, 3])
def test_the_tree_holds_the_translation_in_lane_0_and_pruned_branches_end(tiny, beam):
    steps = []
    translation = tiny.translate(TEXT, beam, on_step=steps.append)
    tree = beam_tree(steps, translation.ids, tiny.vocabulary)

    winner = tree[tree.fate == "winner"]
    assert (winner.token.tolist(), set(winner.lane)) == (translation.tokens, {0})
    assert winner.total.iloc[-1] == pytest.approx(sum(translation.log_probs), rel=1e-4)
    assert (tree.fate == "pruned").any()
    parents = tree.assign(step=tree.step + 1, parent_lane=tree.lane)
    edges = tree[tree.step > 0].merge(parents, on=["step", "parent_lane"], suffixes=("", "_before"))
    assert len(edges) == (tree.step > 0).sum()
    assert "pruned" not in set(edges.fate_before)
    assert edges.total.tolist() == pytest.approx((edges.total_before + edges.log_prob).tolist(), rel=1e-4)


def test_a_winner_that_started_behind_is_noticed(tiny):
    steps = [
        [Branch((5,), -1, -1, True), Branch((6,), -2, -2, True)],
        [Branch((5, 0), -4, -5, True), Branch((6, 0), -1, -3, True)],
    ]
    assert first_step_behind(beam_tree(steps, [6, 0], tiny.vocabulary)) == 0
    assert first_step_behind(beam_tree(steps[:1], [5], tiny.vocabulary)) is None
