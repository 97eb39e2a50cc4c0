import numpy as np
import pytest
import torch

import transformer_viz as tv
from tests.planted_runs import plant_twins
from transformer_viz.views.scaling.scores import (
    DIVISORS,
    rescale,
    saturation_by_head,
    scale_or_start,
    score_histograms,
    sweep_d_k,
    trained_divisor,
)
from transformer_viz.views.shared.twin_results import load_twins

SENTENCE, TARGET = "the cat saw the dog", "die Katze sah"
SETTINGS = {"√d_k": "sqrt_d_k", "nothing": "none", "d_k": "d_k"}


@pytest.fixture(scope="module")
def sweep():
    return sweep_d_k(keys=20, widths=(4, 64, 1024)).set_index(["divisor", "d_k"]).sort_index()


@pytest.mark.parametrize(
    ("divisor", "expected"),
    [("nothing", [0.40, 0.83, 0.96]), ("√d_k", [0.21, 0.21, 0.21]), ("d_k", [0.11, 0.06, 0.05])],
)
def test_mean_top_weight_over_twenty_keys(sweep, divisor, expected):
    assert sweep.loc[divisor, "top_weight"].tolist() == pytest.approx(expected, abs=0.01)


def test_scores_have_variance_d_k_until_divided_by_its_root(sweep):
    assert sweep.loc["nothing", "score_spread"].tolist() == pytest.approx([2, 8, 32], rel=0.11)
    assert sweep.loc["√d_k", "score_spread"].tolist() == pytest.approx([1, 1, 1], rel=0.11)


def test_the_jacobian_norm_equals_autograds_on_other_draws(sweep):
    scores = 8 * torch.randn(4000, 20, generator=torch.Generator().manual_seed(1))
    jacobians = torch.vmap(torch.func.jacrev(lambda row: row.softmax(0)))(scores)
    expected = torch.linalg.matrix_norm(jacobians).mean().item()
    assert sweep.loc[("nothing", 64), "jacobian_norm"] == pytest.approx(expected, abs=0.015)
    assert sweep.loc[("nothing", 1024), "jacobian_norm"] < sweep.loc[("√d_k", 1024), "jacobian_norm"] / 3


@pytest.mark.parametrize("trained", DIVISORS)
def test_switching_equals_the_same_weights_built_with_the_other_divisor(make_checkpoint, trained):
    models = {name: tv.load(make_checkpoint(score_scale=setting)) for name, setting in SETTINGS.items()}
    model = models[trained]
    assert trained_divisor(model.info) == trained
    for divisor, built in models.items():
        switched = model.trace(SENTENCE, TARGET, edits=[rescale(model.info, divisor)])
        expected = built.trace(SENTENCE, TARGET)
        torch.testing.assert_close(switched.attention, expected.attention, atol=1e-4, rtol=0)


def test_histograms_share_their_bins_and_skip_masked_scores(tiny):
    plain = tiny.trace(SENTENCE, TARGET)
    for layer in range(2):
        plain.sites[f"decoder.{layer}.self.scores"][..., ~plain.visible("decoder")] = 1e6
    wide = tiny.trace(SENTENCE, TARGET, edits=[tv.ScaleScores(8.0)])

    table = score_histograms({"√d_k": plain, "nothing": wide}, "decoder")

    shares = table.pivot(index="score", columns="divisor", values="share")
    assert shares.sum().tolist() == pytest.approx([1, 1])
    assert shares.index.max() < 1000
    spread = np.sqrt(shares.mul(shares.index**2, axis=0).sum())
    assert spread["nothing"] > 4 * spread["√d_k"]


def test_a_saturated_head_is_listed_under_its_own_layer_and_head(tiny):
    def sharpen(scores, site):
        return scores * torch.tensor([1.0, 1e5])[:, None, None]

    trace = tiny.trace(SENTENCE, TARGET, edits=[tv.Hook("encoder.2.self.scores", sharpen)])
    table = saturation_by_head({"nothing": trace}, "encoder")
    assert len(table) == 3 * 2
    assert table.loc[table["saturated"] == 1, ["layer", "head"]].values.tolist() == [[2, 1]]


@pytest.mark.parametrize(
    ("unscaled", "small_queries", "conclusion"),
    [
        ([29.8, 30.4], [10.0, 11.0], "nothing to explain"),
        ([10.0, 11.0], [29.5, 30.0], "only the start"),
        ([None, None], [29.5, 30.0], "only the start"),
        ([10.0, 11.0], [25.0, 26.0], "both: the smaller start wins back 75%"),
        ([10.0, 11.0], [10.5, 11.5], "does not replace the scale"),
    ],
)
def test_scale_or_start_follows_the_runs(tmp_path, unscaled, small_queries, conclusion):
    scores = {"baseline": [30.0, 31.0], "unscaled": unscaled, "small-queries": small_queries}
    assert conclusion in scale_or_start(load_twins(plant_twins(tmp_path, scores)))
