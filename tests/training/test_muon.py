import pytest
import torch

from tests.quick_training import arguments
from transformer_viz.cli import main
from transformer_viz.store.checkpoint import load_tensors
from transformer_viz.store.runs import read_metrics, read_record
from transformer_viz.training.muon import Muon, orthogonalised


@pytest.mark.parametrize("shape", [(16, 48), (48, 16)])
@pytest.mark.parametrize("scale", [1e-6, 1e3])
def test_orthogonalising_keeps_the_singular_vectors_and_brings_the_values_near_one(shape, scale):
    torch.manual_seed(0)
    u, _, vh = torch.linalg.svd(torch.randn(shape), full_matrices=False)
    values = scale * torch.logspace(0, -2, 16)
    middle = u.T @ orthogonalised(torch.stack([u @ values.diag() @ vh, torch.randn(shape)]))[0] @ vh.T
    torch.testing.assert_close(middle, middle.diag().diag(), atol=1e-3, rtol=0)
    assert 0.65 < middle.diag().min() <= middle.diag().max() < 1.25


def test_a_zero_gradient_moves_nothing():
    assert orthogonalised(torch.zeros(1, 2, 3)).equal(torch.zeros(1, 2, 3))


def test_matrices_of_several_shapes_move_as_with_torchs_own_muon():
    torch.manual_seed(0)
    shapes = [(16, 48), (48, 16), (16, 48), (24, 24)]
    ours, theirs = ([torch.zeros(shape, requires_grad=True) for shape in shapes] for _ in range(2))
    muon = Muon(ours)
    muon.param_groups[0]["lr"] = 0.1
    peer = torch.optim.Muon(theirs, lr=0.1, weight_decay=0, momentum=0.9, adjust_lr_fn="match_rms_adamw")
    for _ in range(3):
        for scale, (mine, other) in enumerate(zip(ours, theirs, strict=True)):
            mine.grad = other.grad = 10**scale * torch.randn_like(mine)
        muon.step()
        peer.step()
    for mine, other in zip(ours, theirs, strict=True):
        assert (mine - other).norm() < 0.05 * other.norm()  # torch's works in bf16


def test_a_run_with_muon_learns_and_resumes_to_the_very_same_weights(tmp_path):
    whole, resumed = tmp_path / "whole", tmp_path / "resumed"
    assert main(arguments(whole, settings="optimizer=muon")) == 0
    rows = read_metrics(whole)
    assert rows[-1]["nll"] < rows[0]["nll"] - 1
    assert load_tensors(whole / "resume.safetensors")["muon/0/momentum"].any()

    assert main(arguments(resumed, settings="optimizer=muon max_seconds=1e-9")) == 0
    assert read_record(resumed)["status"] == "stopped"
    assert main(arguments(resumed, "--resume", settings="optimizer=muon max_seconds=0")) == 0
    assert (resumed / "model.safetensors").read_bytes() == (whole / "model.safetensors").read_bytes()
