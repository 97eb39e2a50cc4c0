"""§3: `f(source, target)` gives logits. Its weights are the student's, so only its behaviour can be judged.

Each trial changes the input, and sees whether the logits change when they must, and only then.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from transformer_viz.analysis.checks.calling import Function, call, first_that_runs, numbers, wrong_shape
from transformer_viz.analysis.checks.findings import Findings, Mistake, Picture
from transformer_viz.core.errors import InputError
from transformer_viz.core.language import marked, tr

_BATCH, _SOURCE, _TARGET = 3, 7, 5
_MOST_DRAWN = 5  # columns of the logits


class _Trial(NamedTuple):
    name: str
    section: str
    says: str  # marked; true if the trial fails
    before: Tensor  # [batch, position, vocabulary]
    after: Tensor
    must_change: bool = False

    def fails(self) -> bool:
        """Rounding lies well under the one threshold, and a random model's real changes over the other."""
        rounding = torch.finfo(self.before.dtype).eps * float(self.before.abs().float().nanquantile(0.75))
        change = float((self.after.float() - self.before.float()).abs().max())
        coarse = torch.finfo(self.before.dtype).bits < 32
        if self.must_change:
            return change <= (0 if coarse else 100) * rounding
        return change > (16 if coarse else 4000) * rounding


@dataclass(frozen=True)
class _Caller:
    function: Function
    positions_first: bool

    def __call__(self, source: Tensor, target: Tensor) -> Tensor:
        """`[batch, position, vocabulary]`. A model that cuts its own target may give one position fewer."""
        owner = getattr(self.function, "__self__", self.function)
        weight = next(owner.parameters(), source) if isinstance(owner, nn.Module) else source
        given = {"source": source, "target": target}
        given = {name: (ids.T if self.positions_first else ids).contiguous() for name, ids in given.items()}
        with torch.no_grad():
            result = call(self.function, {name: ids.to(weight.device) for name, ids in given.items()})
        result = getattr(result, "logits", result)
        logits = numbers(result[0] if isinstance(result, tuple | list) and result else result)
        if logits.dim() == 2 and len(logits) == target.numel():
            logits = logits.unflatten(0, given["target"].shape)
        ours = logits.transpose(0, 1) if self.positions_first and logits.dim() == 3 else logits
        batch, length = target.shape
        if ours.shape[:-1] not in ((batch, length), (batch, length - 1)) or not ours.is_floating_point():
            raise wrong_shape(given, logits, (*given["target"].shape, "V"))
        ours = ours.float() if ours.dtype == torch.float64 else ours  # its masks or positions may be single
        return ours.masked_fill(ours.isneginf(), 0)  # a token that is never predicted


def check(function: Function, vocab_size: int | None = None, pad_id: int | None = None) -> Findings:
    """With two vocabularies, `vocab_size` is the smaller one's."""
    if vocab_size is None or pad_id is None or vocab_size < 4:
        raise InputError(tr("To check a model, give vocab_size, at least 4, and pad_id."))
    words = torch.tensor([each for each in range(min(vocab_size, 1000)) if each != pad_id])
    chance = torch.Generator().manual_seed(0)
    source, other, target, changed = (
        words[(start + torch.arange(length)) % len(words)]  # neighbours always differ
        for first, length in zip(
            torch.randint(len(words), (2, _BATCH, 1), generator=chance), (_SOURCE, _TARGET), strict=True
        )
        for start in (first, first + 1)
    )
    run, logits = first_that_runs(
        (_Caller(function, first) for first in (False, True)), lambda run: run(source, target)
    )
    conventions = [tr("It takes positions first: [position, batch].")] if run.positions_first else []
    if not logits.isfinite().all():
        return Findings(
            [Mistake("nan", tr("The logits hold NaN or ∞, with no padding at all."), "")], conventions
        )

    again = marked(
        "Two calls give different results, so dropout stays on. Call eval(), and give F.dropout "
        "training=self.training. The other trials need that first."
    )
    trials = [_Trial("dropout", "5.4", again, logits, run(source, target))]
    if not trials[0].fails():
        trials = [
            *_of_the_target(run, source, target, changed, pad_id),
            *_of_the_source(run, source, other, target, pad_id),
        ]
    failed = [trial for trial in trials if trial.after.isnan().any() or trial.fails()]
    mistakes = list(
        {trial.name: Mistake(trial.name, tr(trial.says), trial.section) for trial in failed}.values()
    )
    if logits.min() >= 0 and torch.allclose(logits.sum(-1).float(), torch.ones(()), atol=1e-2):
        message = tr("It gives probabilities. The loss takes its own softmax, so give it the logits.")
        mistakes.append(Mistake("probabilities", message, "3.4"))
    if not mistakes and _shifts(run, source, target, changed):
        conventions.append(tr("It shifts the target itself: position i predicts target[i]."))
    return Findings(mistakes, conventions, _picture(failed[0]) if failed else None)


def _of_the_target(
    run: _Caller, source: Tensor, target: Tensor, changed: Tensor, pad_id: int
) -> Iterator[_Trial]:
    logits = run(source, target)
    future = marked(
        "The decoder sees the future: changing later target tokens changes the logits before them. "
        "Look at the causal mask, and at how heads are split and joined."
    )
    for kept in range(_TARGET - 1, 0, -1):
        later = torch.cat([target[:, :kept], changed[:, kept:]], 1)
        peeking = _Trial("sees-future", "3.2.3", future, logits[:, :kept], run(source, later)[:, :kept])
        if peeking.fails():
            yield peeking
            break
    else:
        padded = run(source, F.pad(target, (0, 3), value=pad_id))[:, : logits.size(1)]
        message = marked(
            "Padding after the target changes the logits before it. A query that sees no key is NaN."
        )
        yield _Trial("target-padding", "3.2.3", message, logits, padded)
    earlier = torch.cat([changed[:, :2], target[:, 2:]], 1)
    deaf = _Trial(
        "past-ignored",
        "3.2.3",
        marked("Earlier target tokens change nothing after them. Is the causal mask on the wrong side?"),
        logits[:, -1:],
        run(source, earlier)[:, -1:],
        must_change=True,
    )
    yield deaf
    if not deaf.fails():
        message = marked("The order of earlier target tokens changes nothing: the decoder lacks positions.")
        swapped = run(source, target[:, [0, 2, 1, 3, 4]])
        yield _Trial("target-order", "3.5", message, logits[:, -1:], swapped[:, -1:], must_change=True)


def _of_the_source(
    run: _Caller, source: Tensor, other: Tensor, target: Tensor, pad_id: int
) -> Iterator[_Trial]:
    logits = run(source, target)
    message = marked(
        "The source changes nothing. Cross-attention must take its keys and values from the encoder."
    )
    deaf = _Trial("source-ignored", "3.2.3", message, logits, run(other, target), must_change=True)
    yield deaf
    if not deaf.fails():
        message = marked("The order of the source's words changes nothing: no positions are added along it.")
        shuffled = source[:, [3, 6, 0, 5, 1, 4, 2]]
        yield _Trial("word-order", "3.5", message, logits, run(shuffled, target), must_change=True)

    message = marked(
        "Padding the source changes the result. Hide padded keys in the encoder, and in cross-attention too."
    )
    yield _Trial("padding", "3.2.3", message, logits, run(F.pad(source, (0, 2), value=pad_id), target))
    message = marked(
        "A sentence's result depends on its batch-mates, or on its place among them. "
        "Is the batch taken for the positions, or normalised over?"
    )
    yield _Trial("batch-mates", "3.2.2", message, logits[-1:], run(source[-1:], target[-1:]))
    uneven = source.clone()  # a mask that is broadcast along the wrong axis hides another sentence's words
    uneven[0, 3:] = pad_id
    yield _Trial("batch-mates", "3.2.2", message, logits[1:], run(uneven, target)[1:])


def _shifts(run: _Caller, source: Tensor, target: Tensor, changed: Tensor) -> bool:
    after = run(source, torch.cat([target[:, :-1], changed[:, -1:]], 1))
    return after.size(1) == _TARGET and not _Trial("", "", "", run(source, target), after).fails()


def _picture(trial: _Trial) -> Picture | None:
    """Where the logits had to stay, what they were is what they should be."""
    if trial.must_change:
        return None
    row = int((trial.after - trial.before).abs().flatten(1).amax(1).argmax())
    theirs, ours = (logits[row, :, :_MOST_DRAWN].float() for logits in (trial.after, trial.before))
    return Picture(
        tr("Logits that should have stayed as they were: positions down, tokens across"), theirs, ours
    )
