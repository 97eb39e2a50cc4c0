import pytest
import torch
from torch.overrides import TorchFunctionMode

from transformer_viz.core.saturation import jacobian_norm, saturation


@pytest.mark.parametrize("top", [0.5, 2.0, 12.0, 25.0])
def test_the_jacobian_norm_is_autograds_even_when_saturated(top):
    scores = torch.tensor([0.3, -1.0, top, 0.5], dtype=torch.float64)
    expected = torch.autograd.functional.jacobian(lambda x: x.softmax(-1), scores).norm()
    torch.testing.assert_close(jacobian_norm(scores.float().softmax(-1)), expected.float(), rtol=1e-4, atol=0)


def test_nothing_is_computed_in_double_precision_which_mps_lacks():
    kinds = set()

    class Watching(TorchFunctionMode):
        def __torch_function__(self, function, types, given=(), named=None):
            result = function(*given, **named or {})
            kinds.add(getattr(result, "dtype", None))
            return result

    with Watching():
        measure(torch.eye(2), torch.ones(2, 2, dtype=torch.bool))
    assert torch.float32 in kinds
    assert torch.float64 not in kinds


def measure(scores, visible):
    figures = saturation(scores.masked_fill(~visible, -torch.inf).softmax(-1), scores, visible)
    return {name: value.item() for name, value in figures.items()}


def test_a_uniform_causal_head_has_full_entropy_whatever_the_mask_hides():
    visible = torch.ones(3, 3, dtype=torch.bool).tril()
    figures = measure(torch.zeros(3, 3).masked_fill(~visible, 50), visible)
    assert figures["entropy"] == pytest.approx(1)
    assert figures["top_weight"] == pytest.approx((1 / 2 + 1 / 3) / 2)
    assert figures["saturated"] == figures["score_spread"] == 0


def test_a_head_that_picks_one_key_is_saturated():
    figures = measure(40 * torch.eye(2), torch.ones(2, 2, dtype=torch.bool))
    expected = {"entropy": 0, "top_weight": 1, "saturated": 1, "score_spread": 20, "jacobian_norm": 0}
    assert figures == pytest.approx(expected, abs=1e-6)


def test_a_row_with_one_key_gives_no_nan():
    assert set(measure(torch.ones(1, 1), torch.ones(1, 1, dtype=torch.bool)).values()) == {0}
