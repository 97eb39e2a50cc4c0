import pytest

import transformer_viz as tv
from transformer_viz.views.attention.ablation import Effect, changed_words, single_head_changes

TEXT = "the cat saw a dog"


def test_the_change_is_that_of_the_old_translations_log_probability(tiny):
    edits = [tv.AblateHead("encoder", 2, 1)]
    before = tiny.translate(TEXT, beam=1)
    effect = Effect(before, before, tiny.trace(TEXT, before, edits=edits).log_probs.tolist())
    expected = tiny.score([TEXT], [before], edits)[0] - tiny.score([TEXT], [before])[0]
    changes = single_head_changes(tiny, TEXT, before, "encoder")
    assert abs(expected) > 0.01
    assert changes.shape == (3, 2)
    for found in (effect.log_prob_change, effect.frame().change.sum(), changes[2, 1]):
        assert found == pytest.approx(expected, abs=1e-3)


def test_a_head_that_writes_nothing_is_not_needed(tiny_folder):
    model = tv.load(tiny_folder)
    model.output_weight("cross", 1)[:, :8] = 0
    changes = single_head_changes(model, TEXT, model.translate(TEXT, beam=1), "cross")
    assert (changes.abs() < 1e-4).tolist() == [[False, False], [True, False]]


def test_changed_words_are_marked_on_both_sides():
    assert changed_words("Ein großer Hund läuft", "Ein Hund rennt") == (
        [("Ein", False), ("großer", True), ("Hund", False), ("läuft", True)],
        [("Ein", False), ("Hund", False), ("rennt", True)],
    )
