import math

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from transformer_viz.core.spec import KINDS, attention_site
from transformer_viz.core.trace import Stream, Trace
from transformer_viz.views.heads.labels import labels
from transformer_viz.views.shared.alignment import aligned_words
from transformer_viz.views.shared.head_statistics import head_statistics, statistics_of

SIZE = 7  # six words and </s>, on both sides
END = SIZE - 1
ALIGNED = [2, 0, 4, 1, 5, 3]  # the source of each target word


def picks(keys):
    return torch.eye(SIZE)[keys]


UNIFORM = torch.full((SIZE, SIZE), 1 / SIZE)
SINK = picks([END] * SIZE)
PREDICTED, READ = picks([*ALIGNED, END]), picks([END, *ALIGNED])
PREVIOUS, NEXT = picks([0, *range(END)]), picks([*range(1, SIZE), END])
CAUSAL_UNIFORM = torch.ones(SIZE, SIZE).tril() / torch.arange(1, SIZE + 1)[:, None]


def planted(**heads):
    """A one-layer trace with the given maps as its heads."""
    sites = {}
    for kind in KINDS:
        weights = torch.stack(heads.get(kind, [CAUSAL_UNIFORM]))
        sites[attention_site(kind, 0, "weights")] = weights
        sites[attention_site(kind, 0, "scores")] = weights.clamp(min=1e-9).log()
    ids, tokens, special = list(range(SIZE)), [*(f"▁{c}" for c in "abcdef"), "</s>"], [False] * END + [True]
    source, target = Stream(ids, tokens, special, "en"), Stream(ids, tokens, special, "de")
    streams = {"encoder": source, "decoder": target.shifted_right(0)}
    return Trace("", "", streams, target, ids, torch.zeros(SIZE), sites)


def measured(kind, *heads):
    found = head_statistics(planted(**{kind: list(heads)}), kind)
    return [{name: values[0, head].item() for name, values in found.items()} for head in range(len(heads))]


def test_positional_sink_and_uniform_heads_are_told_apart():
    previous, following, sink, uniform = measured("encoder", PREVIOUS, NEXT, SINK, UNIFORM)
    assert (previous["previous"], previous["next"], previous["entropy"]) == (1, 0, 0)
    assert (following["previous"], following["next"], following["distance"]) == (0, 1, 1)
    assert (sink["special"], sink["next"], sink["distance"]) == (1, 0, 3.5)
    assert (uniform["entropy"], uniform["special"]) == pytest.approx((1, 1 / SIZE))
    assert labels(previous) == {"positional": "previous", "saturated": "saturated"}
    assert labels(following) == {"positional": "next", "saturated": "saturated"}
    assert list(labels(sink)) == ["sink", "saturated"]
    assert list(labels(uniform)) == ["uniform"]


def test_masked_keys_and_rows_without_a_choice_are_skipped():
    uniform, start = measured("decoder", CAUSAL_UNIFORM, picks([0] * SIZE))
    assert (uniform["entropy"], uniform["saturated"]) == pytest.approx((1, 0))
    assert (start["special"], start["previous"]) == (1, 0)


@pytest.mark.parametrize("resting_place", [END, 5], ids=["end of sentence", "full stop"])
def test_sinks_that_agree_with_each_other_do_not_align(resting_place):
    *sinks, one, other = measured("cross", *[picks([resting_place] * SIZE)] * 6, PREDICTED, PREDICTED)
    assert not any("aligning" in labels(sink) for sink in sinks)
    assert one["agreement"] == other["agreement"] == 1


def test_heads_that_are_all_sinks_or_uniform_agree_on_nothing():
    assert {head["agreement"] for head in measured("cross", SINK, SINK, UNIFORM, picks([0] * SIZE))} == {0}


def test_a_word_for_word_head_beats_heads_that_give_a_whole_phrase_to_one_word():
    by_phrase = picks([ALIGNED[2]] * 3 + [*ALIGNED[3:], END])
    blurred = 0.7 * by_phrase + 0.3 * PREDICTED
    *_, exact, phrasal = measured("cross", *[blurred] * 3, *[PREDICTED] * 3, by_phrase)
    assert exact["agreement"] == 1 > phrasal["agreement"]


def test_a_head_does_not_agree_with_itself():
    assert measured("cross", PREDICTED, SINK)[0]["agreement"] == 0


def test_a_head_may_align_the_token_read_instead_of_the_token_predicted():
    heads = [SINK, PREDICTED, PREDICTED, PREDICTED, READ, UNIFORM]
    _, predicted, _, _, read, _ = measured("cross", *heads)
    assert (predicted["agreement"], predicted["agreement_read"]) == (1, 0)
    assert (read["agreement"], read["agreement_read"]) == (0, 1)
    assert labels(read)["aligning"] == "agreement_read"


def test_distance_across_sentences_is_from_the_diagonal():
    diagonal, crossing = measured("cross", torch.eye(SIZE), PREDICTED)
    assert diagonal["distance"] == 0
    assert crossing["distance"] == pytest.approx(sum(abs(s - t) for t, s in enumerate(ALIGNED)) / END)


@given(source=st.integers(1, 5), target=st.integers(0, 5))
def test_any_lengths_give_finite_statistics_for_every_head(tiny, source, target):
    trace = tiny.trace("cat " * source, "Hund " * target)
    for kind in KINDS:
        found = head_statistics(trace, kind)
        assert list(found) == list(statistics_of(kind))
        for name, values in found.items():
            assert values.shape == (tiny.info.layers(kind), 2)
            assert 0 <= values.min() <= values.max() < (math.inf if name == "distance" else 1.001)
        assert torch.allclose(found["entropy"], trace.saturation(kind)["entropy"])
    assert aligned_words(trace)[0].weights.isfinite().all()
