from dataclasses import replace

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

import transformer_viz as tv
from transformer_viz.core.spec import KINDS, attention_site
from transformer_viz.core.words import spell, word_spans
from transformer_viz.views.shared.maps import AttentionMap, attention_map, value_norms

PIECES = st.lists(
    st.sampled_from(["▁the", "▁c", "at", "▁", ".", "'", '▁"', "注", "<0xC3>", "</s>"]), min_size=1
)


@pytest.fixture(scope="module")
def trace(tiny):
    return tiny.trace("the cat saw the cat", "die Katze sah")


def words(*tokens):
    spans = word_spans(tokens, [token == "</s>" for token in tokens])
    return [spell(tokens[span.start : span.stop]) for span in spans]


def test_each_kind_has_its_own_axes_and_only_the_decoder_is_causal():
    source, target = [f"▁s{at}" for at in range(7)], [f"▁t{at}" for at in range(4)]
    read = ["<start>", *target[:-1]]
    expected = {"encoder": (source, source), "decoder": (target, read), "cross": (target, source)}
    for kind, (queries, keys) in expected.items():
        shown = AttentionMap.from_tokens(torch.zeros(len(queries), len(keys)), kind, source, target)
        assert (shown.queries.labels, shown.keys.labels) == (queries, keys)


@pytest.mark.parametrize("kind", KINDS)
def test_a_map_is_the_traces_own(trace, kind):
    shown = attention_map(trace, kind, 1, 0)
    assert torch.equal(shown.weights, trace.attention[kind][1, 0])
    assert shown.weights.shape == (len(shown.queries.labels), len(shown.keys.labels))
    assert (shown.weights.triu(1).sum() == 0) == (kind == "decoder")
    assert torch.allclose(attention_map(trace, kind, 1).weights, trace.attention[kind][1].sum(0) / 2)


def test_rows_are_labelled_by_the_token_read_or_predicted(trace):
    assert attention_map(trace, rows="predicted").queries.labels == trace.target_tokens
    assert attention_map(trace, rows="read").queries.labels == trace.read_tokens
    assert attention_map(trace, "decoder", rows="predicted").keys.labels == trace.read_tokens


def test_repeated_words_stay_apart(trace):
    shown = attention_map(trace, "encoder", 0, 0, words=True, hide_special=True)
    assert shown.keys.labels == ["the", "cat", "saw", "the", "cat"]
    assert len(shown.frame().groupby(["query_position", "key_position"])) == 25


def test_a_word_receives_the_sum_of_its_pieces_and_gives_their_mean():
    weights = torch.tensor([[0.1, 0.2, 0.7], [0.3, 0.4, 0.3], [0.0, 0.0, 1.0]])
    merged = AttentionMap.from_tokens(weights, "encoder", ["▁c", "at", "▁ran"], []).merge_words()
    assert merged.keys.labels == ["cat", "ran"]
    assert torch.allclose(merged.weights, torch.tensor([[0.5, 0.5], [0.0, 1.0]]))


def test_words_are_what_a_reader_sees():
    assert words("▁it", "'", "s", "▁a", '▁"', "c", "at", '"', ".", "</s>") == [
        *("it's", "a", '"', "cat", '"', ".", "</s>")
    ]
    assert words("▁Gr", "<0xC3>", "<0xB6>", "ße", "▁3", ".", "5") == ["Größe", "3.5"]
    assert words("▁", "我", "喜欢", "狗", "。") == ["我", "喜欢", "狗", "。"]


@given(PIECES, PIECES, st.sampled_from(KINDS), st.sampled_from(["read", "predicted"]))
def test_merging_keeps_every_piece_and_rows_sum_to_one(source, target, kind, rows):
    axes = AttentionMap.from_tokens(torch.empty(0), kind, source, target, rows=rows)
    scores = torch.randn(len(axes.queries.labels), len(axes.keys.labels), generator=torch.manual_seed(0))
    merged = replace(axes, weights=scores.softmax(-1)).merge_words()
    spans = word_spans(axes.keys.labels, axes.keys.special)
    assert [at for span in spans for at in span] == list(range(len(axes.keys.labels)))
    for shown in (merged, merged.hide_special()):
        assert shown.weights.shape == (len(shown.queries.labels), len(shown.keys.labels))
        assert torch.allclose(shown.weights.sum(-1), torch.tensor(1.0))


def test_hiding_the_end_of_sentence_rescales_and_states_its_share():
    shown = AttentionMap.from_tokens(torch.tensor([[0.1, 0.2, 0.7]]), "cross", ["▁a", "▁b", "</s>"], ["▁x"])
    hidden = shown.hide_special()
    assert hidden.weights.tolist() == [pytest.approx([1 / 3, 2 / 3])]
    assert hidden.hidden_share == pytest.approx(0.7)


def test_a_row_with_only_special_keys_gives_no_nan(trace):
    assert attention_map(trace, "decoder", 0, 0, hide_special=True).weights[0].sum() == 0


@pytest.mark.parametrize("kind", KINDS)
def test_norm_weighting_is_the_size_of_what_a_key_adds_to_the_output(tiny, trace, kind):
    """The oracle is the model: keep one weight, and see how far the block's output moves."""
    layer, head, query, key = 1, 1, 2, 1

    def output(kept):
        def only(weights, site):
            return weights * kept

        hook = tv.Hook(attention_site(kind, layer, "weights"), only)
        return tiny.trace(trace.source_text, trace.text, edits=[hook]).sites[
            attention_site(kind, layer, "output")
        ]

    kept = torch.zeros_like(trace.attention[kind][layer])
    nothing = output(kept)
    kept[head, query, key] = 1
    shown = attention_map(trace, kind, layer, head, norms=value_norms(trace, kind, tiny))
    assert shown.weights[query, key] == pytest.approx((output(kept) - nothing)[query].norm().item(), rel=1e-3)


def test_the_table_of_a_stack_names_every_cell(trace):
    row = attention_map(trace).frame().query("layer == 1 and head == 0 and query_position == 2").iloc[3]
    assert (row["query"], row["key"]) == (trace.target_tokens[2], trace.source_tokens[3])
    assert row["weight"] == trace.attention["cross"][1, 0, 2, 3]


@pytest.mark.parametrize(
    "wrong", [{"kind": "self"}, {"layer": 2}, {"layer": 0, "head": -1}, {"rows": "both"}]
)
def test_a_map_that_does_not_exist_is_refused(trace, wrong):
    with pytest.raises(tv.InputError):
        attention_map(trace, **wrong)
