import pytest
import torch
import torch.nn.functional as F

from transformer_viz.training.sampled_loss import sampled_loss, sampling_chances

PIECES = 400


@pytest.fixture
def inputs():
    torch.manual_seed(0)
    states, embeddings = torch.randn(12, 8), 0.3 * torch.randn(PIECES + 1, 8)
    return states.requires_grad_(), embeddings.requires_grad_(), torch.randint(PIECES, (12,))


def with_gradients(loss, inputs):
    return [loss.detach(), *torch.autograd.grad(loss, inputs[:2])]


def exact(states, embeddings, target):
    return F.cross_entropy(states @ embeddings[:-1].T, target, reduction="sum", label_smoothing=0.1)


def test_with_every_piece_drawn_it_is_torchs_loss(inputs):
    loss, _ = sampled_loss(*inputs, 0.1, torch.ones(PIECES))
    torch.testing.assert_close(with_gradients(loss, inputs), with_gradients(exact(*inputs), inputs))


def test_on_average_a_sample_gives_the_whole_vocabularys_gradient(inputs):
    chances = sampling_chances(torch.arange(PIECES), 150)
    mean = sum(sampled_loss(*inputs, 0.1, chances)[0] for _ in range(200)) / 200
    for found, right in zip(
        with_gradients(mean, inputs), with_gradients(exact(*inputs), inputs), strict=True
    ):
        assert (found - right).norm() < 0.03 * right.norm()


def test_chances_add_up_to_the_sample_and_favour_common_pieces():
    chances = sampling_chances(torch.tensor([10**6, 100, 100, 0, 0, 0]), 3)
    assert chances.sum() == pytest.approx(3, rel=0.01)
    assert 1 >= chances[0] > chances[1] > chances[3] > 0


def test_a_piece_that_is_not_drawn_is_not_moved(inputs):
    _, embeddings, target = inputs
    (gradient,) = torch.autograd.grad(sampled_loss(*inputs, 0.1, torch.zeros(PIECES))[0], embeddings)
    assert gradient.any(1).nonzero()[:, 0].tolist() == sorted(set(target.tolist()))
