"""How an output is chosen from the model's distributions, and the output itself."""

from dataclasses import dataclass, field
from numbers import Integral

import torch
from torch import Tensor

from transformer_viz.core.errors import InputError
from transformer_viz.core.limits import MAX_BEAM, MAX_TOKENS
from transformer_viz.generate.beam_search import BEAM, LENGTH_PENALTY, Decoder, Hypothesis


@dataclass(frozen=True)
class Search:
    """Beam search or, at a temperature above 0, sampling."""

    beam: int = BEAM
    length_penalty: float = LENGTH_PENALTY
    prefix: tuple[int, ...] = ()  # ids that the output must start with
    new_tokens: int = 12  # how far a text is continued
    temperature: float = 0.0
    top_k: int = 0  # 0 keeps every token
    top_p: float = 1.0
    seed: int = 0

    def __post_init__(self) -> None:
        wholes = {
            "beam": (1, MAX_BEAM),
            "new_tokens": (1, MAX_TOKENS),
            "top_k": (0, 10**6),
            "seed": (0, 2**31),
        }
        for name, (low, high) in wholes.items():
            if not isinstance(value := getattr(self, name), Integral) or not low <= int(value) <= high:
                raise InputError(f"The {name} must be a whole number from {low} to {high}, not {value!r}.")
        for name, high in {"length_penalty": 5, "temperature": 100, "top_p": 1}.items():
            if not 0 <= (value := getattr(self, name)) <= high:
                raise InputError(f"The {name.replace('_', ' ')} must be between 0 and {high}, not {value}.")

    def chances(self, logits: Tensor) -> Tensor:
        """What a token is drawn from: the softmax at this temperature, cut to the top k, then the top p."""
        ranked, order = logits.float().sort(descending=True)
        kept = 1 if self.temperature == 0 else self.top_k or None
        chances = ((ranked[..., :kept] - ranked[..., :1]) / (self.temperature or 1)).softmax(-1)
        if self.top_p < 1:  # a token stays while those before it fall short of p
            chances[..., 1:] *= chances.cumsum(-1)[..., :-1] < self.top_p
        return torch.zeros_like(ranked).scatter(
            -1, order[..., :kept], chances / chances.sum(-1, keepdim=True)
        )


@dataclass(frozen=True)
class Output:
    """A translation, a text's continuation, or the words behind its masks."""

    text: str
    tokens: list[str] = field(repr=False)
    ids: list[int] = field(repr=False)
    log_probs: list[float] = field(repr=False)  # of each token
    score: float  # their sum over the length penalty
    complete: bool = True  # false when the length limit ended it
    alternatives: tuple["Output", ...] = field(default=(), repr=False)  # the search's others, best first


def sample(decoder: Decoder, max_length: int, end_ids: tuple[int, ...], search: Search) -> list[Hypothesis]:
    """One sentence's tokens, drawn one by one. Their log-probabilities are the model's own, uncut."""
    chance = torch.Generator().manual_seed(search.seed)
    ids: list[int] = []
    log_probs: list[float] = []
    while len(ids) < max_length and not (ids and ids[-1] in end_ids):
        (logits,) = decoder.step(torch.tensor(ids[-1:]) if ids else None).float().cpu()
        if not logits.isfinite().all():
            return []
        drawn = int(torch.multinomial(search.chances(logits), 1, generator=chance))
        ids.append(search.prefix[len(ids)] if len(ids) < len(search.prefix) else drawn)
        log_probs.append(logits.log_softmax(-1)[ids[-1]].item())
    return [Hypothesis(ids, log_probs, sum(log_probs))]
