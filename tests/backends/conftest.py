import pytest
import torch

import transformer_viz as tv
from transformer_viz.checkpoint import Checkpoint


@pytest.fixture(scope="session")
def make_lively(make_checkpoint):
    """A tiny checkpoint with large random weights, biases and norms. Freshly initialised, it would
    repeat one token whatever the source, and so hide mistakes."""

    def make(**changes):
        folder = make_checkpoint(**{"max_positions": 24} | changes)
        checkpoint = Checkpoint.open(folder)
        torch.manual_seed(1)
        with torch.no_grad():
            for name, weight in checkpoint.model.named_parameters():
                if not name.startswith("embeddings"):
                    weight += torch.randn_like(weight) * (0.3 if weight.dim() == 2 else 0.05)
            checkpoint.model.decoder[-1].feed_forward_residual.norm.weight.normal_(std=3)
        checkpoint.save(folder)
        return folder

    return make


@pytest.fixture(scope="session")
def lively(make_lively):
    return tv.load(make_lively())
