"""oneDNN's products against torch's own, in double precision."""

import pytest
import torch
import torch.nn.functional as F

from transformer_viz.model.fast import products
from transformer_viz.model.fast.products import product, quick_products

CPU = torch.device("cpu")
pytestmark = pytest.mark.skipif(not torch.backends.mkldnn.is_available(), reason="torch has no oneDNN")


@pytest.fixture(autouse=True)
def calls(monkeypatch):
    """On any CPU and at any size. Counts what reaches oneDNN."""
    calls, onednn = [], products._onednn
    monkeypatch.setattr(products, "_ONEDNN_IS_FASTER", True)
    monkeypatch.setattr(products, "_SMALLEST", 1)
    monkeypatch.setattr(products, "_onednn", lambda *tensors: calls.append(1) or onednn(*tensors))
    torch.manual_seed(0)
    return calls


@pytest.mark.parametrize("shape", [(12,), (1, 12), (7, 12), (3, 5, 12)])
@pytest.mark.parametrize("outputs", [1, 5, 40])
@pytest.mark.parametrize("with_bias", [False, True])
@pytest.mark.parametrize("by_columns", [False, True])
def test_a_linear_layer_and_its_gradients_are_torchs(calls, shape, outputs, with_bias, by_columns):
    weight = torch.randn(12, outputs).T if by_columns else torch.randn(outputs, 12)
    tensors = [torch.randn(shape), weight, *[torch.randn(outputs)] * with_bias]
    single = [tensor.requires_grad_() for tensor in tensors]
    double = [tensor.detach().double().requires_grad_() for tensor in tensors]
    with quick_products(CPU):
        ours, theirs = F.linear(*single), F.linear(*double)
    assert len(calls) == 1
    grad = torch.randn_like(ours)
    found = [ours, *torch.autograd.grad(ours, single, grad)]
    expected = [theirs, *torch.autograd.grad(theirs, double, grad.double())]
    torch.testing.assert_close(found, [tensor.float() for tensor in expected])


@pytest.mark.parametrize("columns", [3, 30])
def test_a_product_reads_transposed_and_sliced_matrices(columns):
    for left in (torch.randn(9, 6), torch.randn(6, 9).T, torch.randn(9, 12)[:, ::2]):
        for right in (torch.randn(6, columns), torch.randn(columns + 1, 6)[:-1].T):
            torch.testing.assert_close(product(left, right), (left.double() @ right.double()).float())


def test_mixed_precision_and_code_outside_are_left_alone(calls):
    x, weight = torch.randn(4, 8), torch.randn(6, 8)
    with quick_products(CPU), torch.autocast("cpu", torch.bfloat16):
        assert F.linear(x, weight).dtype == torch.bfloat16
    F.linear(x, weight)
    assert not calls
