import pytest
import torch
import torch.nn.functional as F
from hypothesis import given
from hypothesis import strategies as st

from transformer_viz.core.errors import InputError
from transformer_viz.views.experiments import layer_types
from transformer_viz.views.experiments.layer_types import ATTENTION, CONVOLUTIONAL, RECURRENT, WINDOWED
from transformer_viz.views.experiments.normalisation import batch_norm, layer_norm, norm_experiment
from transformer_viz.views.experiments.smoothing import best_confidence, loss_by_confidence, smoothed_loss


def test_both_norms_equal_torchs():
    x = torch.randn(3, 5, 8, generator=torch.Generator().manual_seed(0)) * 3 + 1
    torch.testing.assert_close(layer_norm(x), F.layer_norm(x, [8]))
    torch.testing.assert_close(batch_norm(x), F.batch_norm(x.mT, None, None, training=True).mT)


def test_the_activations_are_what_the_models_own_first_layer_norm_reads(tiny):
    alone, _ = norm_experiment(tiny, "a dog runs", [], 0).outputs("LayerNorm")
    torch.testing.assert_close(alone, tiny.trace("a dog runs", "ein Hund").sites["encoder.0.self.residual"])


@pytest.mark.parametrize(("mates", "padding"), [(["the big red cat sleeps", "a cat"], 0), ([], 6)])
def test_batch_mates_and_padding_each_move_batch_norm_alone(tiny, mates, padding):
    experiment = norm_experiment(tiny, "a dog runs", mates, padding)
    assert experiment.largest_change("LayerNorm") < 1e-5
    assert experiment.largest_change("BatchNorm") > 0.1
    table = experiment.table()
    moved = (table["in_batch"] - table["alone"]).abs().groupby(table["norm"]).max()
    assert moved["BatchNorm"] == pytest.approx(experiment.largest_change("BatchNorm"))


def test_padding_past_the_models_positions_is_refused(tiny):
    with pytest.raises(InputError, match="less padding"):
        norm_experiment(tiny, "dog", [], tiny.info.max_positions)


@given(st.floats(0.01, 0.99), st.floats(0, 0.5), st.integers(2, 500))
def test_the_smoothed_loss_equals_torchs(confidence, smoothing, classes):
    probabilities = torch.full((classes,), (1 - confidence) / (classes - 1), dtype=torch.float64)
    probabilities[0] = confidence
    expected = F.cross_entropy(probabilities.log(), torch.tensor(0), label_smoothing=smoothing)
    assert smoothed_loss(confidence, smoothing, classes) == pytest.approx(expected.item())


def test_smoothing_of_a_tenth_is_best_met_by_a_confidence_of_nine_tenths():
    losses = loss_by_confidence(0.1, 37_000).set_index("confidence")
    assert losses["smoothed"].idxmin() == pytest.approx(best_confidence(0.1, 37_000), abs=1e-4) == 0.9
    assert losses["plain"].is_monotonic_decreasing


def test_table_1_worked_out():
    table = layer_types.table_1(n=125, d=10, k=5, r=20)[["work", "steps", "path"]]
    assert table.T.to_dict("list") == {
        ATTENTION: [156_250, 1, 1],
        RECURRENT: [12_500, 125, 125],
        CONVOLUTIONAL: [62_500, 1, 3],
        WINDOWED: [25_000, 1, 7],
    }


def test_the_gradient_reaches_everywhere_fades_or_stops_at_the_kernel():
    reach = layer_types.gradient_reach(n=40, d=64, k=5)
    assert reach[ATTENTION].min() > 1e-3
    assert 0 < reach[RECURRENT].iloc[-1] < 1e-4 * reach[RECURRENT].iloc[0]
    assert (reach[CONVOLUTIONAL] > 0).tolist() == [True] * 5 + [False] * 35


def test_every_layer_is_timed_at_every_length():
    times = layer_types.time_layers(d=16, k=3, lengths=[4, 8], repeats=1)
    assert (list(times.index), list(times)) == ([4, 8], [ATTENTION, RECURRENT, CONVOLUTIONAL])
    assert (times > 0).all(axis=None)
