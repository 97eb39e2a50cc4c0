import pytest

import transformer_viz as tv
from transformer_viz.analysis.ablation import check_predicts
from transformer_viz.analysis.removal import Bench

TEXTS = ["the cat saw the dog", "the dog"]


def test_a_classifier_loses_what_scoring_its_labels_without_the_head_gives(tiny_of):
    model, labels, head = tiny_of("classifier"), ["positive", "negative"], tv.AblateHead("encoder", 1, 0)
    check_predicts(model, TEXTS[0])
    ((_, order, rises),) = Bench(model, TEXTS, labels).each_alone([head])
    whole, without = model.score(TEXTS, labels), model.score(TEXTS, labels, [head])
    assert rises.tolist() == pytest.approx([whole[at] - without[at] for at in order], abs=1e-4)


def test_a_chat_model_is_scored_on_the_message_and_not_its_template(tiny_of):
    model = tv.load(tiny_of("chat").name, chat=True)
    scored = [model.vocabulary.decode(example.target).strip() for example in Bench(model, TEXTS).examples]
    assert scored == TEXTS
