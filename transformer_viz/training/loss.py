"""§5.4 Label smoothing."""

import math
from typing import Any

import torch
from torch import Tensor

from transformer_viz.model.fast.products import product

# Logits per chunk. A CPU wants them in its cache; a GPU wants few launches.
_CPU_CHUNK, _GPU_CHUNK = 2**21, 2**28
_LN_2 = math.log(2)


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
        log_totals = states.new_empty(len(states), 1)  # the log of each softmax's denominator

        with torch.autocast(device, enabled=False):
            for start in range(0, len(states), rows):
                part = slice(start, start + rows)
                chunk, right = states[part], target[part, None]
                # In base 2, since a CPU takes 2^x faster than e^x.
                logits = product((chunk / _LN_2).to(dtype), weight.T)
                logits[:, -1].fill_(-torch.inf)  # <pad>; slicing it off would misalign a GPU's product
                top = logits.amax(1, keepdim=True)
                powers = logits.sub_(top).exp2_()
                total = powers.sum(1, keepdim=True, dtype=states.dtype)
                log_totals[part] = total.log() + _LN_2 * top.to(states.dtype)

                # The gradient times `total`: dividing the narrow tensors spares a pass over the wide one.
                right_grad = powers.gather(1, right) - (1 - smoothing) * total
                grad = powers.scatter_(1, right, right_grad.to(dtype))
                grad -= (smoothing / classes * total).to(dtype)
                grad[:, -1].zero_()
                states_grad[part] = product(grad, weight) / total
                embeddings_grad += product(grad.T, (chunk / total).to(dtype))
                del logits, powers, grad  # one tensor, whose memory the next chunk takes

            # −log p = log total − logit, and the logits' mean is the logit of the mean embedding.
            nll = log_totals.sum() - (states * embeddings[target]).sum()
            uniform = log_totals.sum() - states.sum(0) @ embeddings[:-1].mean(0)

        ctx.save_for_backward(states_grad, embeddings_grad)
        ctx.mark_non_differentiable(nll)
        return (1 - smoothing) * nll + smoothing * uniform, nll

    @staticmethod
    def backward(ctx: Any, *grads: Tensor) -> tuple[Tensor, Tensor, None, None]:
        states_grad, embeddings_grad = ctx.saved_tensors
        return states_grad * grads[0], embeddings_grad * grads[0], None, None
