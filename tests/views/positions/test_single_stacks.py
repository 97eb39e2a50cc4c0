import numpy as np
import pytest
import torch

import transformer_viz as tv
from tests.headless import run_page
from transformer_viz.views.positions.encoding import own_similarity, speeds, turned_queries

TEXT = "the cat saw the dog"


@pytest.mark.parametrize("family", ["gpt2", "llama", "bert"])
def test_every_tab_of_the_loaded_model_draws(tiny_of, family):
    for tab in ("encoding", "norms", "sentence", "offsets"):
        app = run_page("positions", model=tiny_of(family).name, text=TEXT, tab=tab)
        assert app.get("plotly_chart") and not app.error, tab


def test_a_learned_table_is_the_models_own(tiny_of):
    model = tiny_of("gpt2")
    (cells,) = tv.figures.positions(model, 10).data
    np.testing.assert_array_equal(cells.z.T, model.backend.network.transformer.wpe.weight[:10])


def test_the_hands_turn_a_query_as_the_model_does(tiny_of):
    model = tiny_of("llama")
    terms = turned_queries(model, model.trace(TEXT), head=3)
    before, after = (torch.complex(*terms[name].chunk(2, dim=-1)) for name in ("query", "turned"))
    angles = (torch.arange(len(before))[:, None] * speeds(model.info.d_model, model)).float()
    torch.testing.assert_close(after, before * torch.exp(1j * angles))
    np.testing.assert_allclose(tv.figures.positions(model, len(before)).data[0].z.T, angles.cos(), atol=1e-6)


@pytest.mark.parametrize(("family", "relative"), [("llama", True), ("gpt2", False)])
def test_only_rotations_make_the_dot_product_a_matter_of_the_offset(tiny_of, family, relative):
    by_offset = own_similarity(tiny_of(family), position=5).groupby("offset")["dot_product"]
    assert (by_offset.std().max() < 1e-4) == relative


@pytest.mark.parametrize("family", ["gpt2", "bert"])
def test_a_single_stack_notices_a_shuffle(tiny_of, family):
    assert max(tv.figures.shuffle(tiny_of(family), TEXT).data[0].y) > 0.05
