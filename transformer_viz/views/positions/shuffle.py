"""Does a model notice word order? Shuffle a sentence and follow each token through the first stack."""

import random
from collections.abc import Sequence
from dataclasses import dataclass

from torch import Tensor

from transformer_viz.core.edits import Hook
from transformer_viz.core.errors import InputError
from transformer_viz.core.language import tr
from transformer_viz.core.trace import Trace
from transformer_viz.generate.model import Model


@dataclass(frozen=True)
class Shuffle:
    shuffled_text: str
    translation: str
    shuffled_translation: str
    tokens: list[str]  # in their first order
    change: list[float]  # how far each token's output moved, as a share of its length


def shuffle_experiment(model: Model, text: str, seed: int) -> Shuffle:
    plain = model.trace(text)
    order = shuffled_order(plain.source_tokens, plain.source_special, seed)

    def reorder(embeddings: Tensor, site: str) -> Tensor:
        """The same as typing the shuffled words, except that the pieces are sure to stay as they are."""
        return embeddings[:, order]

    shuffled = model.trace(text, edits=[Hook(f"{model.info.stacks[0]}.embeddings", reorder)])
    return Shuffle(
        shuffled_text=model.vocabulary.decode([plain.source_ids[i] for i in order]),
        translation=plain.text,
        shuffled_translation=shuffled.text,
        tokens=plain.source_tokens,
        change=_change(plain, shuffled, order).tolist(),
    )


def shuffled_order(tokens: Sequence[str], special: Sequence[bool], seed: int) -> list[int]:
    """Token indices with the words in another order. Special tokens and the closing punctuation stay put."""
    start = special.index(False)
    lettered = [i for i, token in enumerate(tokens) if not special[i] and any(map(str.isalnum, token))]
    end = max(lettered, default=start) + 1
    openings = [i for i in range(start, end) if i == start or tokens[i].startswith("▁")]
    words = [range(first, last) for first, last in zip(openings, [*openings[1:], end], strict=True)]
    if len({tuple(tokens[i] for i in word) for word in words}) < 2:
        raise InputError(tr("Shuffling needs at least two different words. Type a longer sentence."))

    generator = random.Random(seed)
    while True:
        generator.shuffle(words)
        order = [*range(start), *(i for word in words for i in word), *range(end, len(tokens))]
        if [tokens[i] for i in order] != list(tokens):
            return order


def _change(plain: Trace, shuffled: Trace, order: list[int]) -> Tensor:
    site = f"{next(iter(plain.streams))}.output"
    before = plain.sites[site]
    after = before.clone()
    after[order] = shuffled.sites[site]  # back into the first order
    return (after - before).norm(dim=-1) / before.norm(dim=-1)
