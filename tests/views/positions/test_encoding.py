import math

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from transformer_viz.model.embeddings import sinusoids
from transformer_viz.views.positions.encoding import (
    bias_by_offset,
    cosine_similarities,
    initial_norms,
    input_norms,
    input_terms,
    rotation,
    rotation_error,
    similarity_by_offset,
)

SENTENCE, TARGET = "the cat saw the dog", "die Katze sah"


def encoding(position, d_model):
    waves = [math.sin, math.cos] * (d_model // 2)
    return torch.tensor([wave(position / 10000 ** (i // 2 * 2 / d_model)) for i, wave in enumerate(waves)])


@given(position=st.integers(0, 500), offset=st.integers(-100, 100), pairs=st.integers(1, 32))
def test_one_rotation_moves_every_position_by_the_offset(position, offset, pairs):
    d_model = 2 * pairs
    turn = rotation(offset, d_model)
    torch.testing.assert_close(turn @ encoding(position, d_model), encoding(position + offset, d_model))
    torch.testing.assert_close(turn @ turn.T, torch.eye(d_model))


def test_the_rotations_error_is_rounding():
    assert 0 < rotation_error(offset=7, d_model=128, positions=200) < 1e-6


def test_the_dot_product_of_sinusoids_depends_on_the_offset_alone():
    table = similarity_by_offset(sinusoids(100, 64), positions=[2, 50, 98], reach=5)
    assert table.groupby("position")["offset"].agg(["min", "max"]).values.tolist() == [
        [-2, 5],
        [-5, 5],
        [-5, 1],
    ]
    expected = [sum(math.cos(k / 10000 ** (i / 32)) for i in range(32)) for k in table["offset"]]
    assert table["dot_product"].tolist() == pytest.approx(expected, abs=1e-4)


def test_cosine_similarity_ignores_length():
    table = torch.tensor([[3.0, 0], [0, 1], [-0.5, 0]])
    assert cosine_similarities(table).tolist() == [[1, 0, -1], [0, 1, 0], [-1, 0, 1]]


def test_the_terms_are_what_the_encoder_reads(tiny):
    trace = tiny.trace(SENTENCE, TARGET)
    terms = input_terms(trace)
    torch.testing.assert_close(terms["sum"], trace.sites["encoder.input"])
    torch.testing.assert_close(terms["position"][3], encoding(3, 16))


def test_stored_lengths_are_those_of_the_embedding_matrix(tiny):
    trace = tiny.trace(SENTENCE, TARGET)
    norms = input_norms(trace, tiny.info.embedding_scale)
    stored = tiny.backend.network.embeddings.tokens.weight[trace.source_ids].norm(dim=-1)
    assert norms["stored"].tolist() == pytest.approx(stored.tolist(), rel=1e-5)
    assert norms["scaled"].tolist() == pytest.approx((4 * stored).tolist(), rel=1e-5)
    assert norms["position"].tolist() == pytest.approx([math.sqrt(8)] * len(norms))


def test_lengths_before_training_at_the_papers_width():
    assert initial_norms(512) == pytest.approx({"stored": 1, "scaled": 22.6, "position": 16}, rel=0.005)


def test_a_bias_table_is_cut_around_offset_zero():
    table = torch.arange(10.0).view(2, 5)
    expected = [[0, -1, 1], [0, 0, 2], [0, 1, 3], [1, -1, 6], [1, 0, 7], [1, 1, 8]]
    assert bias_by_offset(table, reach=1).values.tolist() == expected
