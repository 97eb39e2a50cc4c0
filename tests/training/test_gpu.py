"""Skipped without CUDA."""

import copy

import numpy as np
import pytest
import torch

import transformer_viz as tv
from transformer_viz.core.settings import ModelConfig
from transformer_viz.data.batches import Batch
from transformer_viz.data.pairs import Pairs, Sentences
from transformer_viz.model import Transformer
from transformer_viz.training.learner import Learner
from transformer_viz.training.presets import PRESETS
from transformer_viz.training.processes import Processes
from transformer_viz.training.settings import TrainSettings
from transformer_viz.training.start import train

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs CUDA")

CONFIG = ModelConfig(512, 2, 2, d_model=64, d_ff=128, heads=4, d_k=16, d_v=16, dropout=0.0)


def batch_on(device):
    random = np.random.default_rng(0)
    sides = [
        Sentences.from_lists([random.integers(500, size=n) for n in random.integers(3, 20, 48)]) for _ in "st"
    ]
    return Batch.of(Pairs(*sides, np.ones(48, np.float32)), np.arange(48), CONFIG.pad_id).to(
        torch.device(device)
    )


def loss_and_gradient(model, device, **changes):
    learner = Learner(copy.deepcopy(model), TrainSettings(CONFIG, **changes), Processes(torch.device(device)))
    batch = batch_on(device)
    learner.step(1, [batch], len(batch.scored))
    return learner.totals.cpu(), torch.cat([p.grad.flatten().cpu() for p in learner.model.parameters()])


@pytest.mark.parametrize(
    ("precision", "compiled", "tolerance"),
    [("fp32", False, 1e-4), ("bf16", False, 5e-2), ("fp16", False, 2e-2), ("bf16", True, 5e-2)],
)
def test_a_gpu_step_agrees_with_the_cpu(precision, compiled, tolerance):
    torch.manual_seed(0)
    model = Transformer(CONFIG)
    expected_loss, expected = loss_and_gradient(model, "cpu")
    loss, gradient = loss_and_gradient(model, "cuda", precision=precision, compile=compiled)
    error = (gradient - expected).norm() / expected.norm()
    print(f"{precision}, compiled {compiled}: relative gradient error {error:.1e}")
    torch.testing.assert_close(loss, expected_loss, rtol=tolerance / 10, atol=0)
    assert error < tolerance


@pytest.mark.parametrize("precision", ["bf16", "fp16"])
def test_a_step_never_waits_for_the_gpu(precision):
    settings = TrainSettings(CONFIG, precision=precision, clip_norm=1.0).changed(dropout=0.1)
    learner = Learner(Transformer(settings.model), settings, Processes(torch.device("cuda")))
    learner.step(1, [batch_on("cuda")], 500)
    torch.cuda.set_sync_debug_mode("error")
    try:
        learner.step(2, [batch_on("cuda")], 500, measure=True)
    finally:
        torch.cuda.set_sync_debug_mode("default")
    assert learner.is_finite()


def test_a_gpu_run_resumes_and_translates_as_on_the_cpu(tmp_path):
    settings = PRESETS["smoke"]
    assert train(settings.changed(max_seconds=1e-6), tmp_path, "cuda")["status"] == "stopped"
    assert train(settings, tmp_path, "cuda", resume=True)["status"] == "finished"
    on_cpu, on_gpu = (tv.load(tmp_path, device=device).trace("a b c d") for device in ("cpu", "cuda"))
    assert on_gpu.target_ids == on_cpu.target_ids
    torch.testing.assert_close(on_gpu.attention, on_cpu.attention, atol=1e-4, rtol=0)
