"""§5.4 Label smoothing."""

from typing import Any

import torch
from torch import Tensor

# Logits per chunk. A CPU wants them in its cache; a GPU wants few launches.
_CPU_CHUNK, _GPU_CHUNK = 2**21, 2**28


def smoothed_cross_entropy(logits: Tensor, target: Tensor, smoothing: float) -> Tensor:
    """Per token: cross-entropy against (1 − ε) on the right token plus ε spread over the vocabulary."""
    log_probs = logits.log_softmax(-1)
    nll = -log_probs.gather(-1, target[..., None])[..., 0]
    return (1 - smoothing) * nll - smoothing * log_probs.mean(-1)


def projected_loss(
    states: Tensor, embeddings: Tensor, target: Tensor, smoothing: float
) -> tuple[Tensor, Tensor]:
    """The sums of `smoothed_cross_entropy` and of the plain NLL, for logits `states @ embeddings[:-1].T`.

    The tokens × vocabulary logits are the largest tensor in training. Here they exist one chunk at a
    time, and each chunk gives its gradient, softmax − smoothed target, while it is at hand.
    """
    return _ProjectedLoss.apply(states, embeddings, target, smoothing)


class _ProjectedLoss(torch.autograd.Function):
    @staticmethod
    def forward(
        ctx: Any, states: Tensor, embeddings: Tensor, target: Tensor, smoothing: float
    ) -> tuple[Tensor, Tensor]:
        device = states.device.type
        dtype = torch.get_autocast_dtype(device) if torch.is_autocast_enabled(device) else states.dtype
        weight, classes = embeddings.to(dtype), len(embeddings) - 1
        rows = max(128, (_CPU_CHUNK if device == "cpu" else _GPU_CHUNK) // len(embeddings))
        states_grad, embeddings_grad = torch.empty_like(states), torch.zeros_like(embeddings)
        nll, uniform = embeddings.new_zeros(()), embeddings.new_zeros(())

        with torch.autocast(device, enabled=False):
            for start in range(0, len(states), rows):
                chunk, right = states[start : start + rows].to(dtype), target[start : start + rows, None]
                logits = chunk @ weight.T
                logits[:, -1].fill_(-torch.inf)  # <pad>; slicing it off would misalign a GPU's product
                log_probs = logits.log_softmax(-1)
                right_log_probs = log_probs.gather(1, right).to(nll.dtype)
                nll -= right_log_probs.sum()
                uniform -= log_probs[:, :-1].sum(dtype=nll.dtype) / classes

                grad = log_probs.exp_()
                grad.scatter_(1, right, (right_log_probs.exp() - (1 - smoothing)).to(dtype))
                grad -= smoothing / classes
                grad[:, -1].zero_()
                states_grad[start : start + rows] = grad @ weight
                embeddings_grad += grad.T @ chunk

        ctx.save_for_backward(states_grad, embeddings_grad)
        ctx.mark_non_differentiable(nll)
        return (1 - smoothing) * nll + smoothing * uniform, nll

    @staticmethod
    def backward(ctx: Any, *grads: Tensor) -> tuple[Tensor, Tensor, None, None]:
        states_grad, embeddings_grad = ctx.saved_tensors
        return states_grad * grads[0], embeddings_grad * grads[0], None, None
