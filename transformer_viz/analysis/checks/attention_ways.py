"""§3.2.1: the ways in which equation 1 gets written, right and wrong."""

import torch
from torch import Tensor

from transformer_viz.analysis.checks.findings import Way
from transformer_viz.core.language import marked

# Each divisor is a function of q and v, [batch, head, position, width].
BY_D_MODEL = Way(
    lambda q, v: (q.size(1) * q.size(3)) ** 0.5,
    marked("The scores are divided by √d_model. It should be √d_k, the width of one head."),
    "scale-d-model",
)
DIVISORS = (
    Way(lambda q, v: q.size(3) ** 0.5),
    Way(lambda q, v: 1, marked("The scores are not divided by √d_k, so the softmax saturates."), "no-scale"),
    BY_D_MODEL,
    Way(
        lambda q, v: q.size(3),
        marked("The scores are divided by d_k: its square root is missing."),
        "scale-d-k",
    ),
    Way(
        lambda q, v: q.size(3) / 2,
        marked("The scores are divided by d_k / 2. In Python, d_k ** 1/2 means (d_k ** 1) / 2."),
        "scale-half",
    ),
    Way(
        lambda q, v: q.size(3) ** -0.5,
        marked("The scores are multiplied by √d_k, where they should be divided by it."),
        "scale-multiplied",
    ),
    *(
        Way(
            size,
            marked("The scores are divided by the root of another size. d_k is q's last axis."),
            "scale-axis",
        )
        for size in (
            lambda q, v: v.size(3) ** 0.5,
            lambda q, v: v.size(2) ** 0.5,
            lambda q, v: q.size(2) ** 0.5,
            lambda q, v: q.size(1) ** 0.5,
            lambda q, v: q.size(0) ** 0.5,
        )
    ),
)

_OTHER_AXIS = marked("The softmax runs over the heads or the batch. It should run over the keys: dim=-1.")
# Each takes the scores and d_k.
SOFTMAXES = (
    Way(lambda scores, d_k: scores.softmax(-1)),
    Way(
        lambda scores, d_k: scores.softmax(-2),
        marked(
            "The softmax runs over the queries. Each query's weights on the keys must add up to 1: dim=-1."
        ),
        "softmax-axis",
    ),
    Way(lambda scores, d_k: scores.softmax(1), _OTHER_AXIS, "softmax-axis"),
    Way(lambda scores, d_k: scores.softmax(0), _OTHER_AXIS, "softmax-axis"),
    Way(
        lambda scores, d_k: scores.flatten().softmax(0).view_as(scores),
        marked("The softmax adds up all the scores at once. Each query needs a sum of its own."),
        "softmax-axis",
    ),
    Way(
        lambda scores, d_k: (scores * d_k**0.5).softmax(-1) / d_k**0.5,
        marked("The division by √d_k comes after the softmax. It belongs inside, on the scores."),
        "scale-after-softmax",
    ),
    Way(lambda scores, d_k: scores, marked("The scores mix the values with no softmax."), "no-softmax"),
    Way(
        lambda scores, d_k: scores.log_softmax(-1),
        marked("The weights are a log-softmax, and so negative. They should be the softmax itself."),
        "log-softmax",
    ),
    Way(
        lambda scores, d_k: scores.softmax(-1).softmax(-1),
        marked("The softmax is taken twice, which flattens the weights."),
        "softmax-twice",
    ),
    Way(
        lambda scores, d_k: scores.exp(),
        marked("The exponentials are never divided by their sum."),
        "no-softmax",
    ),
)


def _future(scores: Tensor) -> Tensor:
    return torch.ones(scores.shape[-2:], dtype=torch.bool).triu(1)


# What happens with no mask given.
UNASKED = (
    Way(lambda scores: scores),
    Way(
        lambda scores: scores.masked_fill(_future(scores), -torch.inf),
        marked("Later keys are hidden even with no mask. Only the decoder's self-attention hides them."),
        "always-causal",
    ),
)

_AFTER = marked("The mask comes after the softmax, so a row no longer adds up to 1. Mask the scores first.")
# Each takes the scores, where the keys are seen, and the student's own softmax.
MASKINGS = (
    *(
        Way(lambda scores, seen, softmax, fill=fill: softmax(scores.masked_fill(~seen, fill)))
        for fill in (-torch.inf, -1e9)
    ),
    Way(
        lambda scores, seen, softmax: softmax(scores.masked_fill(~seen, 0)),
        marked(
            "Hidden scores become 0, or a tiny number such as -1e-9. Since e⁰ = 1, those keys still get "
            "weight. They should become −∞."
        ),
        "mask-zero",
    ),
    *(
        Way(
            lambda scores, seen, softmax, fill=fill: softmax(scores).where(seen, fill),
            _AFTER,
            "mask-after-softmax",
        )
        for fill in (0.0, -1e9)
    ),
    Way(
        lambda scores, seen, softmax: softmax(scores.masked_fill(~seen, 1e9)),
        marked("Masked scores become a large positive number, and take all the weight. A minus is missing."),
        "mask-sign",
    ),
)

# Each spells where the keys are seen as a mask.
SPELLINGS = (
    Way(lambda seen: seen, marked("In the mask, True or 1 marks a key that is seen.")),
    Way(lambda seen: ~seen, marked("In the mask, True or 1 marks a key that is hidden.")),
    Way(lambda seen: seen.float(), marked("In the mask, 1 marks a key that is seen, and 0 a hidden one.")),
    Way(lambda seen: (~seen).float(), marked("In the mask, 1 marks a hidden key, and 0 one that is seen.")),
    Way(
        lambda seen: torch.where(seen, 0.0, -torch.inf),
        marked("The mask is added to the scores: 0 for a key that is seen, −∞ for a hidden one."),
    ),
)
