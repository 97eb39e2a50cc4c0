"""The loss from a sample of the vocabulary (Jean et al. 2015). The paper's uses all of it.

In a small model with a large vocabulary, the logits are half of a step's work, and nearly all of them are of
pieces that the target language hardly uses.
"""

import torch
import torch.nn.functional as F
from torch import Tensor

from transformer_viz.training.loss import projected_loss


def sampling_chances(counts: Tensor, pieces: int) -> Tensor:
    """Each piece's chance of being drawn. They grow with the root of its count, and add up to `pieces`."""
    chances = (counts + 1.0).sqrt()
    for _ in range(20):  # what is cut off at 1 goes to the others
        chances = (chances * pieces / chances.sum()).clamp(max=1)
    return chances


def sampled_loss(
    states: Tensor, embeddings: Tensor, target: Tensor, smoothing: float, chances: Tensor
) -> tuple[Tensor, Tensor]:
    """Estimates `projected_loss`. In the softmax's denominator, a drawn piece stands for 1 / its chance."""
    chances = chances.index_fill(0, target, 1)
    drawn = (torch.rand_like(chances) < chances).nonzero()[:, 0]
    rows, among_drawn = embeddings.index_select(0, drawn), torch.searchsorted(drawn, target)
    # One more dimension adds −log chance to each logit, and one more row stands for <pad>.
    weighted = F.pad(torch.cat([rows, -chances[drawn, None].log()], dim=1), (0, 0, 0, 1))
    loss, nll = projected_loss(F.pad(states, (0, 1), value=1), weighted, among_drawn, 0)
    # Smoothing moves ε of the target from the right piece's logit to the mean logit. That mean is of the
    # drawn pieces too: Adam would let a piece that smoothing raises at every step outrun the softmax.
    right = (states * rows.index_select(0, among_drawn)).sum()
    shares = F.normalize(1 / chances[drawn], p=1, dim=0)
    return loss + smoothing * (right - states.sum(0) @ (shares @ rows)), nll
