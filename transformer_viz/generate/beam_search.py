"""§6.1 Beam search with a length penalty. A beam of 1 is greedy decoding."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Protocol

import torch
from torch import Tensor

BEAM = 4
LENGTH_PENALTY = 0.6
EXTRA_LENGTH = 50  # a translation is at most this much longer than its source
LOOKAHEAD = 10  # the search ends when no hypothesis could win with this many more tokens for free


class Decoder(Protocol):
    """One call's decoding state. It starts with one row per sentence."""

    def step(self, tokens: Tensor | None) -> Tensor:
        """Read each row's newest token (None at the start) and give logits `[row, vocabulary]`."""

    def select(self, rows: Tensor, same_sentences: bool) -> None:
        """Go on from these rows: equally many for each sentence that remains, in the sentences' order.

        With `same_sentences`, each row still belongs to the sentence it did.
        """


@dataclass(frozen=True)
class Hypothesis:
    ids: list[int]
    log_probs: list[float]
    score: float  # their sum over the length penalty


@dataclass(frozen=True)
class Branch:
    """A candidate that the search weighed. Its parent is `ids[:-1]`."""

    ids: tuple[int, ...]
    log_prob: float  # of the last token
    total: float
    kept: bool


def penalty(length: int, alpha: float) -> float:
    """Wu et al. 2016: ((5 + length) / 6)^α."""
    return ((5 + length) / 6) ** alpha


def beam_search(
    decoder: Decoder,
    max_lengths: Sequence[int],
    end_ids: Sequence[int],
    beam: int = BEAM,
    alpha: float = LENGTH_PENALTY,
    n_best: int = 1,
    prefix: Sequence[int] = (),
    on_step: Callable[[list[Branch]], None] | None = None,
) -> list[list[Hypothesis]]:
    """Each sentence's finished hypotheses, best first. `on_step` follows the first sentence.

    Every step keeps the `beam` likeliest continuations, and those that end leave the beam. A sentence is
    done once it has `n_best` hypotheses and nothing left in its beam could beat the best within `LOOKAHEAD`.
    """
    finished: list[list[Hypothesis]] = [[] for _ in max_lengths]
    sentences = list(range(len(max_lengths)))  # those still searching
    totals = torch.zeros(len(sentences), 1)  # [sentence, beam]; -inf marks an empty place
    ids = torch.zeros(len(sentences), 0, dtype=torch.long)  # [sentence × beam, length]
    log_probs = torch.zeros(len(sentences), 0)
    ends = torch.tensor(end_ids, dtype=torch.long)

    def searching(sentence: int, best_total: float, length: int) -> bool:
        best = max((hypothesis.score for hypothesis in finished[sentence]), default=-torch.inf)
        # A total only falls as it grows, so the penalty at a later length bounds its score there.
        bound = best_total / penalty(min(length + LOOKAHEAD, max_lengths[sentence]), alpha)
        return bound > (best if len(finished[sentence]) >= n_best else -torch.inf)

    for length in range(1, max(max_lengths) + 1):
        next_log_probs = decoder.step(ids[:, -1] if length > 1 else None).float().log_softmax(-1)
        if length <= len(prefix):
            option_ids = torch.full((len(ids), 1), prefix[length - 1])
            options = next_log_probs[:, prefix[length - 1], None].cpu()
        else:  # one more than can be kept, so that even a greedy search has a runner-up to show
            top = next_log_probs.topk(min(beam + 1, next_log_probs.size(1)))
            options, option_ids = top.values.cpu(), top.indices.cpu()

        option_totals = (totals.view(-1, 1) + options).view(len(sentences), -1)
        width, per_sentence = totals.size(1), option_totals.size(1)
        totals, picked = option_totals.topk(min(beam, per_sentence))
        if on_step and sentences[0] == 0:
            on_step(_branches(ids[:width], option_ids, options, option_totals[0], picked[0].tolist()))

        picked = (picked + per_sentence * torch.arange(len(sentences))[:, None]).flatten()
        parents = picked // options.size(1)
        ids = torch.cat([ids[parents], option_ids.view(-1, 1)[picked]], dim=1)
        log_probs = torch.cat([log_probs[parents], options.view(-1, 1)[picked]], dim=1)

        at_limit = torch.tensor([length == max_lengths[sentence] for sentence in sentences])
        ended = (torch.isin(ids[:, -1], ends).view_as(totals) | at_limit[:, None]) & (totals > -torch.inf)
        for row in ended.flatten().nonzero().flatten().tolist():
            score = totals.view(-1)[row].item() / penalty(length, alpha)
            hypothesis = Hypothesis(ids[row].tolist(), log_probs[row].tolist(), score)
            finished[sentences[row // totals.size(1)]].append(hypothesis)
        totals = totals.masked_fill(ended, -torch.inf)

        going = [searching(*pair, length) for pair in zip(sentences, totals.amax(1).tolist(), strict=True)]
        if not any(going):
            break
        if not all(going):
            sentences = [sentence for sentence, goes in zip(sentences, going, strict=True) if goes]
            rows = torch.tensor(going).repeat_interleave(totals.size(1))
            totals, ids, log_probs, parents = totals[going], ids[rows], log_probs[rows], parents[rows]
        decoder.select(parents, same_sentences=all(going) and totals.size(1) == width)

    return [sorted(hypotheses, key=lambda hypothesis: -hypothesis.score) for hypotheses in finished]


def _branches(
    parents: Tensor, option_ids: Tensor, options: Tensor, totals: Tensor, kept: list[int]
) -> list[Branch]:
    each = options.size(1)
    paths = torch.cat([parents.repeat_interleave(each, dim=0), option_ids[: len(parents)].reshape(-1, 1)], 1)
    candidates = zip(paths.tolist(), options[: len(parents)].flatten().tolist(), totals.tolist(), strict=True)
    return [
        Branch(tuple(path), log_prob, total, index in kept)
        for index, (path, log_prob, total) in enumerate(candidates)
        if total > -torch.inf
    ]
