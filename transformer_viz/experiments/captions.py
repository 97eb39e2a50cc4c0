"""Translating Multi30k's captions from English to French, alone or several in a row."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import pairwise

import numpy as np
import torch
from sacrebleu.metrics import BLEU
from torch import Tensor

from transformer_viz.core.settings import DataConfig
from transformer_viz.data.batches import Batch, group_by_length
from transformer_viz.data.corpora import Pair, read_pairs
from transformer_viz.data.pairs import Pairs, Sentences
from transformer_viz.data.prepare import prepare
from transformer_viz.data.tokenizer import Tokenizer
from transformer_viz.experiments.recurrent import RecurrentTranslator
from transformer_viz.model import Transformer
from transformer_viz.model.attention import padding_mask
from transformer_viz.model.fast.cache import DecoderCache
from transformer_viz.training.loss import projected_loss

Network = Transformer | RecurrentTranslator
_SCORING_TOKENS = 4096


@dataclass(frozen=True)
class Captions:
    tokenizer: Tokenizer
    train: Pairs
    valid: list[Pair]
    test: list[Pair]

    def batches(self, size: int, most_joined: int, tokens: int, seed: int) -> Iterator[Batch]:
        """From `size` of the pairs. Each epoch joins them anew, with as many words at each length."""
        random = np.random.default_rng([seed, most_joined])
        kept = np.random.default_rng(seed).permutation(len(self.train))[:size]
        while True:
            shares = enumerate(np.array_split(random.permutation(kept), most_joined), start=1)
            groups = [group for count, rows in shares for group in _in_groups(rows.tolist(), count)]
            source, target = (_joined(side, groups) for side in (self.train.source, self.train.target))
            batches = list(self._by_length(source, target, tokens))
            yield from (batches[index][1] for index in random.permutation(len(batches)))

    @torch.no_grad()
    def validation_loss(self, model: Network, joined: int = 1) -> float:
        """Nats for each token, without smoothing."""
        total = tokens = 0.0
        for _, batch in self._scored(_joined_text(self.valid, joined)):
            total += float(mean_loss(model, batch, smoothing=0)) * len(batch.scored)
            tokens += len(batch.scored)
        return round(total / tokens, 4)

    def bleu(self, model: Network, pairs: Sequence[Pair], joined: int) -> float:
        """Lower-cased sacreBLEU of greedy translations, of `joined` captions at a time."""
        pairs, texts = _joined_text(pairs, joined), {}
        for rows, batch in self._scored(pairs):
            for row, ids in zip(rows, greedy(model, batch.source, self.tokenizer.eos_id), strict=True):
                texts[row] = self.tokenizer.decode(ids)
        references = [reference for _, reference in pairs]
        score = BLEU(lowercase=True).corpus_score([texts[row] for row in range(len(pairs))], [references])
        return round(float(score.score), 2)

    def _scored(self, pairs: Sequence[Pair]) -> Iterator[tuple[list[int], Batch]]:
        source, target = map(Sentences.from_lists, self.tokenizer.encode_pairs(pairs))
        return self._by_length(source, target, _SCORING_TOKENS)

    def _by_length(
        self, source: Sentences, target: Sentences, tokens: int
    ) -> Iterator[tuple[list[int], Batch]]:
        pairs = Pairs(source, target, np.ones(len(source.lengths), np.float32))
        for rows in group_by_length(pairs, np.arange(len(pairs)), tokens):
            yield rows.tolist(), Batch.of(pairs, rows, self.tokenizer.pad_id)


@cache
def load_captions(corpus: str, vocab_size: int) -> Captions:
    config = DataConfig(train=(corpus,), valid=(corpus,), lowercase=True)
    prepared = prepare(config, vocab_size)
    return Captions(prepared.tokenizer, prepared.train, prepared.valid, list(read_pairs(corpus, config)))


def mean_loss(model: Network, batch: Batch, smoothing: float = 0.1) -> Tensor:
    embeddings = model.embeddings.tokens.weight
    batch = batch.to(embeddings.device)
    states = model.states(batch.source, batch.target).flatten(0, 1).index_select(0, batch.scored)
    return projected_loss(states, embeddings, batch.target.flatten()[batch.scored], smoothing)[0] / len(
        states
    )


@torch.inference_mode()
def greedy(model: Network, source: Tensor, eos_id: int) -> list[list[int]]:
    source = source.to(model.embeddings.tokens.weight.device)
    tokens = torch.full_like(source[:, :1], model.config.pad_id)
    if isinstance(model, Transformer):
        visible, cache = padding_mask(source, model.config.pad_id), DecoderCache(len(model.decoder))
        memory = model.encode(source, visible)
    else:
        encoded, state = model.encode(source), None
    while tokens.size(1) < 1.5 * source.size(1) + 10 and not (tokens == eos_id).any(1).all():
        if isinstance(model, Transformer):
            x = model.decode(tokens[:, -1:], memory, visible, cache=cache)
        else:
            x, state = model.decode(tokens[:, -1:], *encoded, state)
        tokens = torch.cat([tokens, model.embeddings.logits(x).argmax(-1)], dim=1)
    return [row[1 : [*row, eos_id].index(eos_id)] for row in tokens.tolist()]


def _in_groups(rows: Sequence[int], count: int) -> list[Sequence[int]]:
    return [rows[start:end] for start, end in pairwise(range(0, len(rows) + 1, count))]


def _joined(side: Sentences, groups: Sequence[Sequence[int]]) -> Sentences:
    ids, offsets = side.ids.tolist(), side.offsets.tolist()
    return Sentences.from_lists(  # only the last of a group keeps its </s>
        [
            [id_ for row in rows for id_ in ids[offsets[row] : offsets[row + 1] - (row != rows[-1])]]
            for rows in groups
        ]
    )


def _joined_text(pairs: Sequence[Pair], count: int) -> list[Pair]:
    groups = _in_groups(range(len(pairs)), count)
    return [
        (" ".join(pairs[row][0] for row in rows), " ".join(pairs[row][1] for row in rows)) for rows in groups
    ]
