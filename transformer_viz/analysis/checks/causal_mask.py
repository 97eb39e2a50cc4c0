"""§3.2.3: `f(length)` gives the mask that keeps a position from seeing later ones."""

import torch
from torch import Tensor

from transformer_viz.analysis.checks.calling import Function, call, numbers, wrong_shape
from transformer_viz.analysis.checks.findings import Findings, Mistake, Picture, unknown
from transformer_viz.core.language import tr
from transformer_viz.model.attention import causal_mask

_SECTION = "3.2.3"
_SHOWN, _LENGTHS = 5, (1, 2, 3, 4, 5, 8, 31)
_HIDES = -100  # added to a score, anything lower leaves the key no weight


def check(function: Function) -> Findings:
    mask, ours = _mask(function, _SHOWN), _ours(_SHOWN)
    additive = mask.dtype != torch.bool and not ((mask == 0) | (mask == 1)).all()
    # With True and False either may mean "seen", so take the reading that is nearer to being right.
    true_is_seen = (mask.bool() == ours).float().mean() >= 0.5

    def read(mask: Tensor) -> Tensor:
        return mask > _HIDES if additive else mask.bool() == true_is_seen

    seen = read(mask)
    picture = Picture(tr("1 where a query (down) sees a key (across)"), seen.float(), ours.float())
    if mistake := (_in_the_values(mask) if additive else None) or _in_the_pattern(seen, either=not additive):
        return Findings([mistake], picture=picture)
    for length in _LENGTHS:
        if not torch.equal(read(theirs := _mask(function, length)), _ours(length)):
            right = torch.where(_ours(length), mask[0, 0], mask[0, -1])
            return Findings([unknown(_SECTION, {"length": length}, theirs, right)], picture=picture)
    if additive:
        convention = tr("The mask is added to the scores: 0 for a key that is seen, −∞ for a hidden one.")
    elif true_is_seen:
        convention = tr("In the mask, True or 1 marks a key that is seen.")
    else:
        convention = tr("In the mask, True or 1 marks a key that is hidden.")
    return Findings(conventions=[convention], picture=picture)


def _ours(length: int) -> Tensor:
    return causal_mask(length, torch.device("cpu"))


def _mask(function: Function, length: int) -> Tensor:
    """Without any axes for the batch and the heads, along which it must not vary."""
    mask = numbers(call(function, {"length": length}))
    if mask.shape[-2:] == (length, length):
        copies = mask.reshape(-1, length, length)
        if len(copies) and ((copies == copies[0]) | copies.isnan()).all():
            return copies[0]
    if mask.numel() == length**2 and (mask.squeeze().dim() == 2 or length == 1):
        return mask.reshape(length, length)
    raise wrong_shape({"length": length}, mask, (length, length))


def _in_the_values(mask: Tensor) -> Mistake | None:
    if mask.isnan().any():
        return Mistake("mask-nan", tr("The mask holds NaN, which is what 0 × ∞ gives."), _SECTION)
    if mask.max() > -_HIDES:
        message = tr(
            "Masked scores become a large positive number, and take all the weight. A minus is missing."
        )
        return Mistake("mask-sign", message, _SECTION)
    if len(mask[mask > _HIDES].unique()) > 1:
        message = tr(
            "Adding {value:.3g} to a score does not hide its key. It takes −∞, or a number such as -1e9.",
            value=float(mask[mask > _HIDES][mask[mask > _HIDES].abs().argmax()]),
        )
        return Mistake("mask-leaks", message, _SECTION)
    return None


def _in_the_pattern(seen: Tensor, either: bool) -> Mistake | None:
    every = torch.ones_like(seen)
    if seen.all() or not seen.any():
        return Mistake(
            "no-mask", tr("The mask is the same everywhere, so it hides nothing, or all."), _SECTION
        )
    if torch.equal(seen, every.tril(1)):
        message = tr("Each position sees the next one, which is the very token that it must predict.")
        return Mistake("sees-next", message, _SECTION)
    if torch.equal(seen, every.tril(-1)) and either:
        message = tr(
            "Read one way, the mask hides each position from itself. Read the other way, it shows the future "
            "and hides the past. The diagonal belongs with the past."
        )
        return Mistake("diagonal", message, _SECTION)
    if torch.equal(seen, every.tril(-1)):
        message = tr("Each position is hidden from itself, so the first sees nothing and its softmax is NaN.")
        return Mistake("diagonal", message, _SECTION)
    if torch.equal(seen, every.triu()) or torch.equal(seen, every.triu(1)):
        message = tr("The mask is on the wrong side: it hides the past and shows the future.")
        return Mistake("wrong-side", message, _SECTION)
    return None
