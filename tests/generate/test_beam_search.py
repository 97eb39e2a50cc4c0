import itertools
import zlib

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from transformer_viz.backends.native import NativeBackend
from transformer_viz.backends.passes import Decoding, Example, padded
from transformer_viz.core.probe import NO_PROBE
from transformer_viz.core.settings import About, ModelConfig
from transformer_viz.generate.beam_search import beam_search, penalty
from transformer_viz.model import Transformer
from transformer_viz.store.checkpoint import Checkpoint

EOS = 0
seeds, alphas = st.integers(0, 10**6), st.sampled_from([0.0, 0.6, 2.0])


def logits_after(seed, ids, vocabulary):
    """A made-up language model: any logits at all, fixed by the sentence and what came before."""
    generator = torch.Generator().manual_seed(zlib.crc32(repr((seed, *ids)).encode()))
    return 2 * torch.randn(vocabulary, generator=generator)


class MadeUp:
    def __init__(self, seeds, vocabulary):
        self.rows, self.vocabulary = [(seed, ()) for seed in seeds], vocabulary

    def step(self, tokens):
        if tokens is not None:
            self.rows = [
                (seed, (*ids, id_)) for (seed, ids), id_ in zip(self.rows, tokens.tolist(), strict=True)
            ]
        return torch.stack([logits_after(seed, ids, self.vocabulary) for seed, ids in self.rows])

    def select(self, rows, same_sentences):
        before, self.rows = self.rows, [self.rows[row] for row in rows.tolist()]
        if same_sentences:
            assert [seed for seed, _ in self.rows] == [seed for seed, _ in before]


def log_probs_of(seed, ids, vocabulary):
    return [logits_after(seed, ids[:at], vocabulary).log_softmax(0)[id_].item() for at, id_ in enumerate(ids)]


def every_sequence(vocabulary, limit):
    for length in range(1, limit + 1):
        for ids in itertools.product(range(vocabulary), repeat=length):
            if EOS not in ids[:-1] and (ids[-1] == EOS or length == limit):
                yield list(ids)


def plain_beam_search(seed, vocabulary, limit, beam, alpha):
    """With lists, and without stopping early."""
    live, finished = [((), 0.0)], []
    for length in range(1, limit + 1):
        options = [
            ((*ids, id_), total + log_prob)
            for ids, total in live
            for id_, log_prob in enumerate(logits_after(seed, ids, vocabulary).log_softmax(0).tolist())
        ]
        kept = sorted(options, key=lambda option: -option[1])[:beam]
        live = [(ids, total) for ids, total in kept if ids[-1] != EOS and length < limit]
        finished += [(total / penalty(length, alpha), list(ids)) for ids, total in set(kept) - set(live)]
    return max(finished)[1]


def test_the_length_penalty_is_gnmts():
    assert [penalty(1, 0.6), penalty(7, 1), penalty(19, 0.5), penalty(30, 0)] == [1, 2, 2, 1]


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("alpha", [0, 0.6, 3])
@torch.inference_mode()
def test_a_wide_beam_equals_exhaustive_search_on_a_tiny_transformer(seed, alpha):
    torch.manual_seed(seed)
    shape = {
        "d_model": 8,
        "d_ff": 8,
        "heads": 2,
        "d_k": 4,
        "d_v": 4,
        "encoder_layers": 1,
        "decoder_layers": 2,
    }
    model, source = Transformer(ModelConfig(vocab_size=5, **shape)).eval(), torch.tensor([[2, 3, 1, EOS]])
    sequences = list(every_sequence(4, 4))
    targets = torch.tensor([ids + [EOS] * (4 - len(ids)) for ids in sequences])
    chosen = model(source.expand(len(targets), -1), targets).log_softmax(-1).gather(2, targets[..., None])
    scores = [
        chosen[row, : len(ids)].sum().item() / penalty(len(ids), alpha) for row, ids in enumerate(sequences)
    ]

    backend, pad_id = NativeBackend(Checkpoint(model, None, About())), model.config.pad_id
    opening = Example({"encoder": source[0].tolist(), "decoder": [pad_id]}, [], [])
    decoder = Decoding(backend, padded([opening], [0], pad_id, backend.device), NO_PROBE)
    ((best, *_),) = beam_search(decoder, [4], [EOS], beam=108, alpha=alpha)
    assert best.ids == sequences[scores.index(max(scores))]
    assert best.score == pytest.approx(max(scores), abs=1e-5)


@given(seeds, alphas)
def test_a_wide_beam_equals_exhaustive_search(seed, alpha):
    ((best, *_),) = beam_search(MadeUp([seed], 3), [4], [EOS], beam=24, alpha=alpha)
    assert best.ids == max(
        every_sequence(3, 4), key=lambda ids: sum(log_probs_of(seed, ids, 3)) / penalty(len(ids), alpha)
    )


@given(st.lists(st.tuples(seeds, st.integers(1, 8)), min_size=1, max_size=5), st.integers(1, 6), alphas)
def test_a_batch_that_stops_early_finds_what_a_plain_search_does_alone(sentences, beam, alpha):
    found = beam_search(
        MadeUp([seed for seed, _ in sentences], 5), [n for _, n in sentences], [EOS], beam, alpha
    )
    assert [best.ids for best, *_ in found] == [plain_beam_search(s, 5, n, beam, alpha) for s, n in sentences]


@pytest.mark.parametrize("vocabulary", [1000, 1024, 4099])
def test_a_large_vocabulary_and_batch(vocabulary):
    found = beam_search(MadeUp(range(20), vocabulary), [3] * 20, [EOS], beam=3)
    assert [best.ids for best, *_ in found[:5]] == [
        plain_beam_search(s, vocabulary, 3, 3, 0.6) for s in range(5)
    ]


@given(seeds, st.integers(1, 5), alphas, st.lists(st.integers(1, 5), max_size=3))
def test_hypotheses_are_distinct_ordered_rightly_scored_and_keep_the_prefix(seed, beam, alpha, prefix):
    (found,) = beam_search(MadeUp([seed], 6), [7], [EOS], beam, alpha, n_best=beam, prefix=prefix)
    assert len({tuple(hypothesis.ids) for hypothesis in found}) == len(found) >= beam
    assert [h.score for h in found] == sorted((h.score for h in found), reverse=True)
    for hypothesis in found:
        ids = hypothesis.ids
        assert ids[: len(prefix)] == prefix
        assert EOS not in ids[:-1] and (ids[-1] == EOS or len(ids) == 7)
        assert hypothesis.log_probs == pytest.approx(log_probs_of(seed, ids, 6), abs=1e-5)
        assert hypothesis.score == pytest.approx(
            sum(hypothesis.log_probs) / penalty(len(ids), alpha), abs=1e-4
        )


@given(seeds, st.integers(1, 4))
def test_the_branches_form_the_tree_that_was_searched(seed, beam):
    steps = []
    ((best, *_),) = beam_search(MadeUp([seed], 6), [6], [EOS], beam, on_step=steps.append)
    parents = {()}
    for branches in steps:
        kept, pruned = [b for b in branches if b.kept], [b for b in branches if not b.kept]
        assert len(kept) == beam
        assert min(branch.total for branch in kept) >= max(branch.total for branch in pruned)
        assert {branch.ids[:-1] for branch in branches} == parents
        assert kept[0].total == pytest.approx(sum(log_probs_of(seed, kept[0].ids, 6)), abs=1e-4)
        parents = {branch.ids for branch in kept if branch.ids[-1] != EOS}
    assert tuple(best.ids) in {branch.ids for branch in steps[len(best.ids) - 1] if branch.kept}


@given(seeds, st.integers(1, 4))
def test_stopping_short_of_a_far_limit_loses_nothing_at_the_papers_penalty(seed, beam):
    ((best, *_),) = beam_search(MadeUp([seed], 5), [40], [EOS], beam, n_best=beam)
    assert best.ids == plain_beam_search(seed, 5, 40, beam, 0.6)
