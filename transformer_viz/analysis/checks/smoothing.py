"""§5.4: `f(logits, targets, epsilon, pad_id)` gives the loss with label smoothing."""

from contextlib import suppress
from itertools import product
from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor

from transformer_viz.analysis.checks.calling import (
    Function,
    Stopped,
    as_arrays,
    call,
    first_that_runs,
    numbers,
    taking,
    wrong_shape,
)
from transformer_viz.analysis.checks.findings import (
    Findings,
    Picture,
    Way,
    agree,
    closest,
    conventions_of,
    mended,
    mistakes_of,
    unknown,
)
from transformer_viz.core.language import marked, tr

_SECTION = "5.4"


class _Case(NamedTuple):
    logits: Tensor  # [batch, position, vocabulary]
    targets: Tensor
    epsilon: float
    pad_id: int

    @classmethod
    def of(cls, lengths: tuple[int, ...], size: int, epsilon: float, pad_id: int) -> "_Case":
        """Sentences of these lengths, which use every id in turn. Their logits favour the right token."""
        words = torch.tensor([each for each in range(size) if each != pad_id])
        targets = words[torch.arange(len(lengths) * max(lengths)) % len(words)].view(len(lengths), -1)
        targets = targets.where(torch.arange(max(lengths)) < torch.tensor(lengths)[:, None], pad_id)
        noise = torch.randn(*targets.shape, size, generator=torch.Generator().manual_seed(0))
        return cls((2 * noise).round() + 2 * F.one_hot(targets, size), targets, epsilon, pad_id)


_NOT_ONE = marked(
    "The smoothed target does not add up to 1. The right token must give up what the others get."
)
# For ε and V: the shares of the right token, of any other, and of the pad token.
_SPREADS = (
    Way(lambda e, v: (1 - e + e / v, e / v, e / v), marked("ε is spread over all V tokens.")),
    Way(lambda e, v: (1 - e, e / (v - 1), e / (v - 1)), marked("ε is spread over the V − 1 wrong tokens.")),
    Way(
        lambda e, v: (1 - e + e / (v - 1), e / (v - 1), 0), marked("ε is spread over all tokens but the pad.")
    ),
    Way(
        lambda e, v: (1 - e, e / (v - 2), 0),
        marked("ε is spread over the V − 2 wrong tokens, the pad left out."),
    ),
    Way(
        lambda e, v: (1, 0, 0), marked("ε changes nothing: this is the plain cross-entropy."), "no-smoothing"
    ),
    Way(
        lambda e, v: (e + (1 - e) / v, (1 - e) / v, (1 - e) / v),
        marked("ε and 1 − ε have changed places. The right token keeps 1 − ε."),
        "epsilon-swapped",
    ),
    *(
        Way(shares, marked("Every token gets the whole of ε. They should share it."), "epsilon-undivided")
        for shares in (lambda e, v: (1, e, e), lambda e, v: (1 - e, e, e))
    ),
    *(
        Way(shares, _NOT_ONE, "not-a-distribution")
        for shares in (
            lambda e, v: (1 - e, e / v, e / v),
            lambda e, v: (1 + e / v, e / v, e / v),
            lambda e, v: (1 - e + e / (v - 1), e / (v - 1), e / (v - 1)),
            lambda e, v: (1 - e, e / (v - 1), 0),
            lambda e, v: (1 - e, e / (v - 2), e / (v - 2)),
        )
    ),
)
_LOGS = (
    Way(lambda logits: logits.log_softmax(-1)),
    Way(
        lambda logits: logits,
        marked("The logits are taken for log-probabilities, with no log_softmax."),
        "no-softmax",
    ),
    Way(lambda logits: logits.softmax(-1), marked("It has the softmax, but not its logarithm."), "no-log"),
    Way(
        lambda logits: logits.softmax(-1).log_softmax(-1),
        marked("The softmax is taken twice. cross_entropy and log_softmax want the logits themselves."),
        "softmax-twice",
    ),
    Way(
        lambda logits: logits.log_softmax(1),
        marked("The softmax runs over the positions. It should run over the vocabulary: dim=-1."),
        "softmax-axis",
    ),
    Way(lambda logits: -logits.log_softmax(-1), marked("The loss lacks its minus sign."), "sign"),
)
_MEASURES = (
    Way(False),
    Way(True, marked("It gives the KL divergence, which differs from the cross-entropy by a constant.")),
)
_COUNTED = (
    Way(lambda case: case.targets != case.pad_id),
    Way(
        lambda case: torch.ones_like(case.targets, dtype=torch.bool),
        marked("Padding counts towards the loss, so the model is taught to predict it."),
        "padding-counted",
    ),
    Way(lambda case: case.targets != 0, marked("Padding is taken to be id 0, whatever pad_id is."), "pad-id"),
    Way(
        lambda case: case.targets == case.pad_id,
        marked("Only the padding counts towards the loss: its mask is inverted."),
        "padding-inverted",
    ),
)
# Each takes the losses, zero where they do not count, where they count, and V.
_TOTALS = (
    Way(
        lambda losses, counted, v: losses.sum() / counted.sum(), marked("It gives the mean over the tokens.")
    ),
    Way(lambda losses, counted, v: losses.sum(), marked("It gives the sum over the tokens.")),
    Way(lambda losses, counted, v: losses.flatten(), marked("It gives each token's loss.")),
    Way(lambda losses, counted, v: losses.sum(1).mean(), marked("It gives the mean of the sentences' sums.")),
    Way(
        lambda losses, counted, v: (losses.sum(1) / counted.sum(1)).mean(),
        marked("It gives the mean of the sentences' means."),
    ),
    Way(
        lambda losses, counted, v: losses.mean(),
        marked(
            "The sum is divided by all positions, so more padding lowers the loss. Count the real tokens."
        ),
        "mean-over-padding",
    ),
    *(
        Way(
            total,
            marked("The loss is averaged over the vocabulary too, where it should be summed."),
            "mean-over-v",
        )
        for total in (
            lambda losses, counted, v: losses.mean() / v,
            lambda losses, counted, v: losses.sum() / counted.sum() / v,
        )
    ),
)


def check(function: Function) -> Findings:
    function = taking(function, *_Case._fields)
    cases = [_Case.of((5, 2, 4), 7, 0.1, 6), _Case.of((3, 6), 11, 0.3, 0), _Case.of((4, 4, 1), 9, 0.2, 1)]
    (flat, arrays), theirs = first_that_runs(
        product((False, True), repeat=2), lambda form: [_theirs(function, case, *form) for case in cases]
    )
    steps = (_SPREADS, _LOGS, _MEASURES, _COUNTED, _TOTALS)
    ways = closest(
        steps,
        lambda *does: all(agree(loss, _loss(case, *does)) for case, loss in zip(cases, theirs, strict=True)),
    )
    ours = mended(steps, ways)
    if not ways and theirs[0].dim():
        ours[-1] = _TOTALS[2].does

    sweep = [cases[0]._replace(epsilon=share / 20) for share in range(1, 11)]
    picture = Picture(
        tr("The loss of one batch, for each ε"),
        torch.stack([_theirs(function, case, flat, arrays).sum() for case in sweep]),
        torch.stack([_loss(case, *ours).sum() for case in sweep]),
        torch.tensor([case.epsilon for case in sweep]),
    )
    forms = {tr("It takes logits as [token, V]."): flat, tr("It takes NumPy arrays."): arrays}
    conventions = [message for message, holds in forms.items() if holds]
    if ways:
        return Findings(mistakes_of(ways, _SECTION), conventions + conventions_of(ways), picture)

    for case in (_Case.of((1,), 3, 0.1, 0), _Case.of((2,), 3, 0.1, 0), _Case.of((2, 1), 3, 0.1, 0), *cases):
        with suppress(Stopped):
            loss = _theirs(function, case, flat, arrays)
            if not _is_right(case, loss):
                break
    loss = _theirs(function, case, flat, arrays)
    return Findings([unknown(_SECTION, _given(case, flat), loss, _loss(case, *ours))], conventions, picture)


def _is_right(case: _Case, loss: Tensor) -> bool:
    rights = [
        [way for way in step if not way.slip] for step in (_SPREADS, _LOGS, _MEASURES, _COUNTED, _TOTALS)
    ]
    return bool(closest(rights, lambda *does: agree(loss.flatten(), _loss(case, *does).flatten())))


def _loss(
    case: _Case, spread: Function, logs: Function, kl: bool, counts: Function, total: Function
) -> Tensor:
    size, counted = case.logits.size(-1), counts(case)
    right, other, pad = spread(case.epsilon, size)
    wanted = torch.full_like(case.logits, other)
    wanted[..., case.pad_id] = pad
    wanted.scatter_(-1, case.targets[..., None], right)
    losses = (kl * wanted.xlogy(wanted) - wanted * logs(case.logits)).sum(-1)
    return total(losses * counted, counted, size)


def _given(case: _Case, flat: bool) -> dict[str, object]:
    flattened = {"logits": case.logits.flatten(0, 1), "targets": case.targets.flatten()}
    return case._asdict() | (flattened if flat else {})


def _theirs(function: Function, case: _Case, flat: bool, arrays: bool) -> Tensor:
    """One number, or each position's, with zero for padding that was left out."""
    given = _given(case, flat)
    result = call(function, as_arrays(given) if arrays else given)
    loss = numbers(result[0] if isinstance(result, tuple) and result else result).float().flatten()
    real = (case.targets != case.pad_id).flatten()
    if len(loss) == 1:
        return loss[0]
    if len(loss) == real.sum():
        return torch.zeros(len(real)).masked_scatter(real, loss)
    if len(loss) != len(real):
        raise wrong_shape(given, loss, ())
    return loss
