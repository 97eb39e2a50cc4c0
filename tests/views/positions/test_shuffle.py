import pytest
from hypothesis import given
from hypothesis import strategies as st

import transformer_viz as tv
from transformer_viz.views.positions.shuffle import shuffle_experiment, shuffled_order

SENTENCE = "the big cat saw a red dog."


def test_without_positions_a_shuffle_only_shuffles_the_encoders_output(make_checkpoint):
    result = shuffle_experiment(tv.load(make_checkpoint(positions="none")), SENTENCE, seed=0)
    assert result.shuffled_text != SENTENCE
    assert max(result.change) < 1e-5
    assert result.shuffled_translation == result.translation


def test_with_positions_the_result_is_that_of_typing_the_shuffled_words(tiny):
    result = shuffle_experiment(tiny, SENTENCE, seed=0)
    plain, typed = tiny.trace(SENTENCE), tiny.trace(result.shuffled_text)
    assert result.shuffled_translation == typed.text

    token = next(token for token in result.tokens if result.tokens.count(token) == 1)
    before, after = (t.sites["encoder.output"][t.source_tokens.index(token)] for t in (plain, typed))
    change = result.change[result.tokens.index(token)]
    assert change == pytest.approx(((after - before).norm() / before.norm()).item(), rel=1e-4)
    assert max(result.change) > 0.05


@given(seed=st.integers(0, 10_000))
def test_words_move_whole_between_the_prefix_and_the_full_stop(seed):
    tokens = ["▁translate", ":", "▁a", "▁sn", "ow", "man", "▁melt", "s", ".", "</s>"]
    special = [True, True, *[False] * 7, True]
    order = shuffled_order(tokens, special, seed)
    assert sorted(order) == list(range(10)) != order
    assert (order[:2], order[-2:]) == ([0, 1], [8, 9])
    assert sorted("".join(tokens[i] for i in order[2:-2]).split("▁")) == ["", "a", "melts", "snowman"]


@pytest.mark.parametrize("text", ["cat", "cat.", "cat cat cat", "?", ". . ?"])
def test_a_sentence_with_nothing_to_shuffle_gets_a_message(tiny, text):
    with pytest.raises(tv.InputError, match="two different words"):
        shuffle_experiment(tiny, text, seed=0)
