import pytest
import torch

import transformer_viz as tv
from tests.hugging_face_models import save, t5_parts
from transformer_viz.analysis import rerun
from transformer_viz.analysis.ablation import Effect, changed_words, single_head_changes

TEXT = "the cat saw a dog"


def test_the_change_is_that_of_the_old_translations_log_probability(tiny):
    edits = [tv.AblateHead("encoder", 2, 1)]
    before = tiny.translate(TEXT, beam=1)
    effect = Effect(before, tiny.trace(TEXT, before, edits=edits).log_probs.tolist())
    expected = tiny.score([TEXT], [before], edits)[0] - tiny.score([TEXT], [before])[0]
    changes = single_head_changes(tiny, TEXT, before, "encoder")
    assert abs(expected) > 0.01
    assert changes.shape == (3, 2)
    for found in (effect.log_prob_change, effect.frame().change.sum(), changes[2, 1]):
        assert found == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize("family", ["ours", "t5", "llama", "bert"])
def test_a_batch_that_skips_earlier_layers_equals_one_plain_pass_a_head(
    tiny, tiny_of, tmp_path, monkeypatch, family
):
    monkeypatch.setattr(rerun, "PASS_TOKENS", 40)  # so that a layer of the Llama takes two passes
    if family == "t5":
        model = tv.load(f"hf:{save(tmp_path, *t5_parts())}")
    else:
        model = tiny if family == "ours" else tiny_of(family)
    text, target = ("the [MASK] saw a dog", "cat") if family == "bert" else (TEXT, "the dog")
    (whole,) = model.score([text], [target])
    for kind in model.info.attention:
        done = []
        changes = single_head_changes(model, text, target, kind, lambda *step, done=done: done.append(step))
        plain = [
            [
                model.score([text], [target], [tv.AblateHead(kind, layer, head)])[0]
                for head in range(model.info.heads)
            ]
            for layer in range(model.info.layers(kind))
        ]
        assert torch.allclose(changes, torch.tensor(plain) - whole, atol=1e-3)
        assert done[-1] == (changes.numel(), changes.numel())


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
