import copy
from itertools import islice

import numpy as np
import pytest
import torch
import torch.nn.functional as F
from hypothesis import given
from hypothesis import strategies as st

from transformer_viz.core.settings import ModelConfig
from transformer_viz.data import batches as batches_module
from transformer_viz.data.batches import Batch, group_by_length, shuffled_batches
from transformer_viz.data.pairs import Pairs, Sentences
from transformer_viz.model import Transformer
from transformer_viz.training import learner as learner_module
from transformer_viz.training import loss as loss_module
from transformer_viz.training.learner import Learner
from transformer_viz.training.loss import projected_loss, smoothed_cross_entropy
from transformer_viz.training.processes import Processes
from transformer_viz.training.schedule import learning_rate
from transformer_viz.training.settings import TrainSettings

CONFIG = ModelConfig(20, 1, 1, d_model=8, d_ff=16, heads=2, d_k=4, d_v=4, dropout=0.0)


def pairs_of(lengths, weights=None):
    random = np.random.default_rng(0)
    sides = [
        Sentences.from_lists([random.integers(19, size=n) for n in side])
        for side in zip(*lengths, strict=True)
    ]
    return Pairs(*sides, np.array(weights or [1] * len(lengths), np.float32))


def test_the_schedule_gives_the_papers_rates():
    assert learning_rate(1, 512, 4000) == pytest.approx(1.747e-7, rel=1e-3)
    assert learning_rate(4000, 512, 4000) == pytest.approx(6.988e-4, rel=1e-3)
    assert TrainSettings().rate(16_000) == pytest.approx(6.988e-4 / 2, rel=1e-3)


def test_without_the_ramp_the_rate_starts_at_its_peak_and_a_cooldown_ends_near_zero():
    paper, changed = TrainSettings(), TrainSettings(ramp=False, cooldown=0.5)
    assert changed.rate(1) == changed.rate(4000) == paper.rate(4000)
    assert changed.rate(50_000) == paper.rate(50_000)
    assert changed.rate(75_001) == pytest.approx(paper.rate(75_001) / 2)
    assert 0 < changed.rate(100_000) < 1e-8


@pytest.mark.parametrize("smoothing", [0.0, 0.1])
def test_the_chunked_loss_and_its_gradients_are_torchs(smoothing, monkeypatch):
    monkeypatch.setattr(loss_module, "_CPU_CHUNK", 1)  # 300 tokens then take three chunks
    torch.manual_seed(0)
    states, table = (torch.randn(rows, 8, dtype=torch.float64, requires_grad=True) for rows in (300, 20))
    target = torch.randint(19, (300,))
    logits = states @ table[:-1].T
    expected = F.cross_entropy(logits, target, label_smoothing=smoothing, reduction="sum")
    loss, nll = projected_loss(states, table, target, smoothing)
    torch.testing.assert_close(loss, expected)
    torch.testing.assert_close(smoothed_cross_entropy(logits, target, smoothing).sum(), expected)
    torch.testing.assert_close(nll, F.cross_entropy(logits, target, reduction="sum"))
    torch.testing.assert_close(*(torch.autograd.grad(3 * each, (states, table)) for each in (loss, expected)))


@pytest.mark.parametrize(("dtype", "tolerance"), [(torch.bfloat16, 3e-2), (torch.float16, 4e-3)])
def test_half_precision_keeps_the_small_gradient_of_a_token_that_is_nearly_learnt(dtype, tolerance):
    torch.manual_seed(0)
    table, target = F.normalize(torch.randn(500, 64)).requires_grad_(), torch.randint(3, (2000,))
    states = (8 * table.detach()[target] + torch.randn(2000, 64)).requires_grad_()
    expected = F.cross_entropy(states @ table[:-1].T, target, label_smoothing=0.1, reduction="sum")
    with torch.autocast("cpu", dtype):
        loss, _ = projected_loss(states, table, target, 0.1)
    torch.testing.assert_close(loss, expected, rtol=tolerance / 10, atol=0)
    for ours, exact in zip(
        *(torch.autograd.grad(each, (states, table)) for each in (loss, expected)), strict=True
    ):
        assert (ours - exact).norm() < tolerance * exact.norm()


@pytest.mark.parametrize("pass_tokens", [1, 14, 1024])
@pytest.mark.parametrize("parts", [[[0, 1, 2]], [[0], [1, 2]], [[0, 1, 2], []]])
@pytest.mark.parametrize("decay", [0.0, 0.1])
def test_steps_equal_a_plain_loop_however_the_batch_is_split(parts, pass_tokens, decay, monkeypatch):
    monkeypatch.setattr(learner_module, "_CPU_PASS", pass_tokens)
    torch.manual_seed(0)
    pairs, plain = pairs_of([(3, 7), (5, 2), (2, 4)]), Transformer(CONFIG).double()
    settings = TrainSettings(CONFIG, warmup=10, clip_norm=0.5, weight_decay=decay)
    learner = Learner(copy.deepcopy(plain), settings, Processes(torch.device("cpu")))
    groups = [
        {"params": [each for each in plain.parameters() if each.dim() == dims], "weight_decay": share}
        for dims, share in ((1, 0), (2, decay))
    ]
    adam = torch.optim.AdamW(groups, betas=(0.9, 0.98), eps=1e-9)
    whole = Batch.of(pairs, np.arange(3), 19)
    for step in (1, 2, 3):
        learner.step(
            step, [Batch.of(pairs, np.array(rows, np.int64), 19) for rows in parts], 13, measure=True
        )
        adam.zero_grad()
        logits = plain(whole.source, whole.target)
        F.cross_entropy(logits.mT, whole.target, ignore_index=19, label_smoothing=0.1).backward()
        norm = torch.nn.utils.clip_grad_norm_(plain.parameters(), 0.5)
        for group in adam.param_groups:
            group["lr"] = 8**-0.5 * step * 10**-1.5
        adam.step()
        torch.testing.assert_close(learner.gradient_norms["grad_norm"], norm)
    torch.testing.assert_close(learner.model.state_dict(), plain.state_dict())
    assert not learner.model.embeddings.tokens.weight[-1].any()


lengths = st.lists(st.tuples(st.integers(1, 30), st.integers(1, 30)), min_size=1, max_size=40)


@given(lengths, st.integers(1, 200))
def test_batches_hold_every_pair_once_unchanged_and_within_the_budget(lengths, tokens):
    pairs = pairs_of(lengths)
    groups = group_by_length(pairs, np.arange(len(pairs)), tokens)
    assert sorted(np.concatenate(groups)) == list(range(len(pairs)))
    for rows in groups:
        batch = Batch.of(pairs, rows, 19)
        assert len(rows) == 1 or max(batch.source.numel(), batch.target.numel()) <= tokens
        starts = pairs.target.offsets
        expected = np.concatenate([pairs.target.ids[starts[row] : starts[row + 1]] for row in rows])
        assert batch.target.flatten()[batch.scored].tolist() == expected.tolist()


@given(lengths, st.integers(1, 200))
def test_the_parts_of_a_batch_score_the_same_tokens(lengths, tokens):
    batch = Batch.of(pairs_of(lengths), np.arange(len(lengths)), 19)
    parts = list(batch.split(tokens))
    assert torch.cat([part.source for part in parts]).equal(batch.source)
    scored = torch.cat([part.target.flatten()[part.scored] for part in parts])
    assert scored.equal(batch.target[batch.target != 19])
    assert all(max(part.source[1:].numel(), part.target[1:].numel()) < tokens for part in parts)


def test_weights_set_how_often_a_pair_is_seen_and_the_seed_sets_the_order():
    pairs = pairs_of([(4, 4)] * 3, weights=[0.5, 1, 2])

    def seen(seed):
        return np.concatenate(list(islice(shuffled_batches(pairs, 4, seed), 3500)))

    assert np.bincount(seen(1)) == pytest.approx([500, 1000, 2000], rel=0.08)
    assert seen(1).tolist() == seen(1).tolist() != seen(2).tolist()


@pytest.mark.parametrize("scale", [0, 1e-8, 1e6])
def test_no_weights_make_an_empty_or_an_endless_epoch(scale, monkeypatch):
    monkeypatch.setattr(batches_module, "_LONG_EPOCH", 30)
    pairs = pairs_of([(4, 4)] * 2, weights=[scale, 2 * scale])
    epochs = list(islice(shuffled_batches(pairs, 1000, 1), 500))  # one batch holds a whole epoch
    assert all(1 <= len(rows) <= 32 for rows in epochs)
    first, second = np.bincount(np.concatenate(epochs))
    assert second / first == pytest.approx(2 if scale else 1, rel=0.15)


@pytest.mark.parametrize("precision", ["fp32", "bf16", "fp16"])
def test_resuming_in_fp16_takes_a_loss_scale_only_from_fp16(precision):
    def learner(precision):
        settings = TrainSettings(CONFIG, precision=precision)
        return Learner(Transformer(CONFIG), settings, Processes(torch.device("cpu")))

    before, after = learner(precision), learner("fp16")
    fresh = after.scaler.state_dict()
    before.scaler.load_state_dict(fresh | {"scale": 256.0})  # ignored unless it is in fp16
    before.step(1, [Batch.of(pairs_of([(3, 4)]), np.arange(1), 19)], 4)
    after.restore(before.state())
    expected = fresh | {"scale": 256, "_growth_tracker": 1} if precision == "fp16" else fresh
    assert after.scaler.state_dict() == expected
