"""The BatchNorm and recurrent twins, against PyTorch's own layers."""

from dataclasses import replace

import pytest
import torch
from torch import nn
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence

import transformer_viz as tv
from transformer_viz.core.errors import InputError
from transformer_viz.core.probe import NO_PROBE
from transformer_viz.core.settings import ModelConfig
from transformer_viz.model.attention import padding_mask
from transformer_viz.model.fast.cache import DecoderCache
from transformer_viz.model.twins.batch_norm import TokenBatchNorm
from transformer_viz.model.twins.building import build_model
from transformer_viz.model.twins.recurrent import BothWays
from transformer_viz.store.checkpoint import load_tensors
from transformer_viz.training.presets import PRESETS
from transformer_viz.training.start import train
from transformer_viz.training.variants import variant_changes

SMALL = ModelConfig(12, 2, 2, d_model=8, d_ff=16, heads=2, d_k=4, d_v=4, dropout=0)
PAD = SMALL.pad_id
SOURCE = torch.tensor([[1, 2, 3, 4, 0], [5, 6, 0, PAD, PAD]])
TARGET = torch.tensor([[7, 0, PAD, PAD], [8, 9, 10, 0]])
DEPARTURES = [{"batch_norm": True}, {"batch_norm": True, "norm": "pre"}, {"recurrent": True}]


@pytest.mark.parametrize("change", DEPARTURES)
def test_the_counts_are_those_of_the_built_model(change):
    model = build_model(config := replace(SMALL, **change))
    assert sum(each.numel() for each in model.parameters()) == config.parameters
    assert sum(each.numel() for each in model.state_dict().values()) == config.saved_numbers


@pytest.mark.parametrize("change", DEPARTURES)
def test_more_padding_changes_nothing_in_training(change):
    model, real = build_model(replace(SMALL, **change)).train(), TARGET != PAD
    padded = model(*(nn.functional.pad(ids, (0, 3), value=PAD) for ids in (SOURCE, TARGET)))
    torch.testing.assert_close(padded[:, :-3][real], model(SOURCE, TARGET)[real], atol=1e-4, rtol=1e-4)


@pytest.mark.parametrize("change", DEPARTURES)
def test_decoding_step_by_step_equals_one_pass(change):
    model = build_model(replace(SMALL, **change)).eval()
    visible, cache = padding_mask(SOURCE, PAD), DecoderCache(2)
    memory, read = model.encode(SOURCE, visible), nn.functional.pad(TARGET[:, :-1], (1, 0), value=PAD)
    steps = [model.decode(read[:, [at]], memory, visible, cache=cache) for at in range(read.size(1))]
    torch.testing.assert_close(torch.cat(steps, dim=1), model.states(SOURCE, TARGET))


def test_batch_norm_is_pytorchs_over_the_real_tokens():
    ours, theirs, x = TokenBatchNorm(8), nn.BatchNorm1d(8), 3 * torch.randn(2, 5, 8) + 1
    ours.real = SOURCE != PAD
    torch.testing.assert_close(ours(x)[ours.real], theirs(x[ours.real]))
    torch.testing.assert_close(ours.eval()(x), theirs.eval()(x.mT).mT)


def test_the_encoders_lstms_are_pytorchs_bidirectional_one():
    ours, theirs, x = BothWays(8), nn.LSTM(8, 4, batch_first=True, bidirectional=True), torch.randn(2, 5, 8)
    backwards = {f"{name}_reverse": value for name, value in ours.backwards.state_dict().items()}
    theirs.load_state_dict(ours.forwards.state_dict() | backwards)
    packed, _ = theirs(pack_padded_sequence(x, [5, 3], batch_first=True))
    expected, real = pad_packed_sequence(packed, batch_first=True)[0], SOURCE != PAD
    torch.testing.assert_close(ours(x, x, padding_mask(SOURCE, PAD), NO_PROBE)[real], expected[real])


def test_the_recurrent_twin_is_the_baselines_size():
    baseline = PRESETS["twin"]
    recurrent = baseline.changed(**variant_changes("recurrent", baseline))
    assert recurrent.model.parameters == pytest.approx(baseline.model.parameters, rel=1e-3)


def trained(folder, **changes):
    train(PRESETS["smoke"].changed(valid_pairs=2, snapshots=1, **changes), folder, "cpu", quiet=True)
    return load_tensors(folder / "model.safetensors")


def test_averaging_checkpoints_averages_the_running_statistics(tmp_path):
    settings, name = {"batch_norm": True, "cooldown": 0.0}, "decoder.0.self_residual.norm.running_var"
    ends = [trained(tmp_path / str(steps), steps=steps, **settings)[name] for steps in (2, 3)]
    averaged = trained(tmp_path / "both", steps=3, average_last=2, average_every=1, **settings)
    torch.testing.assert_close(averaged[name], sum(ends) / 2)


def test_contributions_add_up_through_batch_norm(tmp_path):
    trained(tmp_path, steps=3, batch_norm=True)
    model = tv.load(tmp_path)
    first, second = (model.trace("a b c", answer).log_probs[0].item() for answer in "ab")
    assert tv.contributions(model, "a b c", ("a", "b")).value.sum() == pytest.approx(first - second, abs=1e-3)


def test_a_recurrent_twin_translates_and_says_why_it_has_no_trace(tmp_path):
    trained(tmp_path, steps=3, recurrent=True)
    model = tv.load(tmp_path)
    found, _ = model.translate_many(["a b c", "d e f g h"])
    assert model.score(["a b c"], [found]) == pytest.approx([sum(found.log_probs)], abs=1e-3)
    with pytest.raises(InputError, match="no self-attention"):
        model.trace("a b c")
