import math
from dataclasses import replace

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch import nn
from torch.nn.utils.rnn import pad_sequence
from torch.utils.flop_counter import FlopCounterMode

from transformer_viz.core.edits import Hook
from transformer_viz.core.errors import InputError
from transformer_viz.core.probe import Probe
from transformer_viz.core.settings import BASE, BIG, ModelConfig
from transformer_viz.model.attention import MultiHeadAttention
from transformer_viz.model.embeddings import sinusoids
from transformer_viz.model.fast.dropout import dropout
from transformer_viz.model.twins.building import build_model
from transformer_viz.training.flops import forward_flops

SMALL = ModelConfig(30, 3, 2, d_model=16, d_ff=24, heads=2, d_k=8, d_v=8, max_positions=32)
VARIATIONS = [
    {},
    {"norm": "pre"},
    {"positions": "learned"},
    {"positions": "none", "scale_embeddings": False},
    {"heads": 3, "d_k": 5, "d_v": 7, "score_scale": "d_k"},
    {"score_scale": "none"},
]
SOURCE = torch.tensor([[3, 4, 5, 6, 7, 8, 0], [9, 2, 0, 29, 29, 29, 29]])
TARGET = torch.tensor([[5, 6, 7, 8, 9, 3, 4, 0], [4, 1, 0, 29, 29, 29, 29, 29]])


def build(**changes):
    torch.manual_seed(0)
    model = build_model(replace(SMALL, **changes)).eval()
    for parameter in model.parameters():
        if parameter.dim() == 1:  # biases and norms start at constants, which would hide mix-ups
            parameter.data += 0.2 * torch.randn_like(parameter)
    return model


def capture(model, source=SOURCE, target=TARGET):
    sites = {}
    return model(source, target, Probe(captured=sites)), sites


def torch_layer(ours, pre_norm):
    decodes = hasattr(ours, "cross_attention")
    kind = nn.TransformerDecoderLayer if decodes else nn.TransformerEncoderLayer
    layer = kind(16, 2, 24, dropout=0, batch_first=True, norm_first=pre_norm)
    attentions = [(layer.self_attn, ours.self_attention)]
    residuals = [ours.self_residual, ours.feed_forward_residual]
    if decodes:
        attentions.append((layer.multihead_attn, ours.cross_attention))
        residuals.insert(1, ours.cross_residual)
    for theirs, mine in attentions:
        theirs.in_proj_weight.data = torch.cat([mine.query.weight, mine.key.weight, mine.value.weight])
        theirs.in_proj_bias.data = torch.cat([mine.query.bias, mine.key.bias, mine.value.bias])
        theirs.out_proj.load_state_dict(mine.output.state_dict())
    for number, residual in enumerate(residuals, start=1):
        getattr(layer, f"norm{number}").load_state_dict(residual.norm.state_dict())
    layer.linear1, layer.linear2 = ours.feed_forward.expand, ours.feed_forward.contract
    return layer


@pytest.mark.parametrize("norm", ["post", "pre"])
def test_the_model_equals_torchs_layers_with_the_same_weights(norm):
    model = build(norm=norm)
    table, padding = model.embeddings.tokens.weight, SOURCE == 29
    memory = table[SOURCE] * 4 + sinusoids(7, 16)
    for layer in model.encoder:
        memory = torch_layer(layer, norm == "pre")(memory, src_key_padding_mask=padding)
    x = torch.cat([torch.zeros(2, 1, 16), table[TARGET[:, :-1]] * 4], dim=1) + sinusoids(8, 16)
    future = nn.Transformer.generate_square_subsequent_mask(8)
    for layer in model.decoder:
        x = torch_layer(layer, norm == "pre")(
            x, model.encoder_norm(memory), future, memory_key_padding_mask=padding
        )
    torch.testing.assert_close(model(SOURCE, TARGET), model.decoder_norm(x) @ table[:-1].T, atol=1e-5, rtol=0)


@pytest.mark.parametrize(("config", "count"), [(BASE, 63_082_496), (BIG, 214_245_376)])
def test_base_and_big_have_the_papers_sizes(config, count):
    with torch.device("meta"):
        assert sum(p.numel() for p in build_model(config).parameters()) == config.parameters == count


@pytest.mark.parametrize("changes", VARIATIONS)
def test_counted_parameters_and_flops_are_the_real_ones(changes):
    model = build(**changes)
    with FlopCounterMode(display=False) as counter:
        capture(model, SOURCE[:1], TARGET[:1])
    assert sum(forward_flops(model.config, 7, 8).values()) == counter.get_total_flops()
    assert model.config.parameters == sum(p.numel() for p in model.parameters())


@pytest.mark.parametrize("changes", VARIATIONS)
def test_the_fast_path_equals_the_probed_formula(changes):
    model = build(**changes)
    fast, (probed, _) = model(SOURCE, TARGET), capture(model)
    torch.testing.assert_close(fast, probed, atol=1e-5, rtol=0)
    gradients = [
        torch.autograd.grad(logits.square().mean(), list(model.parameters())) for logits in (fast, probed)
    ]
    torch.testing.assert_close(*gradients, atol=1e-5, rtol=0)


@pytest.mark.parametrize(("scale", "score"), [("sqrt_d_k", 8), ("none", 64), ("d_k", 1)])
def test_scores_are_divided_by_the_heads_width_not_the_models(scale, score):
    ones = Hook("[qk]", lambda value, _: torch.ones_like(value))
    probe = Probe.with_edits([ones], ["q", "k"], captured={})
    x = torch.randn(1, 3, 512)
    MultiHeadAttention(ModelConfig(score_scale=scale))(x, x, None, probe)
    assert probe.captured["raw_scores"].unique().tolist() == [64]
    assert probe.captured["scores"].unique().tolist() == [score]


def test_the_decoder_cannot_see_the_future():
    model, changed = build(), TARGET.clone()
    changed[0, 5] = 20
    before, after = model(SOURCE, TARGET)[0], model(SOURCE, changed)[0]
    assert torch.equal(before[:6], after[:6])
    assert not torch.allclose(before[6], after[6])


sentence = st.lists(st.integers(0, 28), min_size=1, max_size=9).map(torch.tensor)


@given(st.lists(st.tuples(sentence, sentence), min_size=2, max_size=4))
def test_padding_changes_nothing_and_gets_no_weight(pairs):
    model = build()
    source, target = (
        pad_sequence(side, batch_first=True, padding_value=29) for side in zip(*pairs, strict=True)
    )
    logits, sites = capture(model, source, target)
    assert logits.isfinite().all()
    for row, (alone, its_target) in enumerate(pairs):
        length = len(its_target)
        torch.testing.assert_close(
            logits[row, :length], model(alone[None], its_target[None])[0], atol=1e-4, rtol=0
        )
        assert not sites["encoder.2.self.weights"][row, :, :, len(alone) :].any()
        assert not sites["decoder.1.cross.weights"][row, :, :, len(alone) :].any()
        assert not sites["decoder.1.self.weights"][row, :, :length, length:].any()


def test_each_kind_of_attention_has_its_own_shape():
    _, sites = capture(build(), SOURCE[:1], TARGET[:1, :4])
    maps = [
        sites[f"{scope}.weights"][0, 0] for scope in ("encoder.0.self", "decoder.0.self", "decoder.0.cross")
    ]
    assert [tuple(each.shape) for each in maps] == [(7, 7), (4, 4), (4, 7)]
    assert [bool(each.triu(1).any()) for each in maps] == [True, False, True]


def test_sinusoids_follow_the_formula():
    table = sinusoids(600, 512)
    for position, i in [(0, 0), (1, 0), (7, 3), (599, 100), (50, 255)]:
        angle = position / 10_000 ** (2 * i / 512)
        assert table[position, 2 * i : 2 * i + 2].tolist() == pytest.approx(
            [math.sin(angle), math.cos(angle)], abs=1e-6
        )


def test_small_queries_without_the_scale_start_as_the_scaled_model():
    def logits(**changes):
        torch.manual_seed(0)
        return build_model(replace(SMALL, **changes)).eval()(SOURCE, TARGET)

    torch.testing.assert_close(logits(score_scale="none", small_queries=True), logits())


@pytest.mark.parametrize("rate", [0.1, 0.3])
def test_dropout_drops_independently_at_its_rate_and_keeps_the_mean(rate):
    torch.manual_seed(0)
    x = torch.ones(400_001, requires_grad=True)
    y = dropout(x, rate, training=True)
    assert y.unique().tolist() == pytest.approx([0, 1 / (1 - rate)])
    dropped = (y[:-1] == 0).view(-1, 4).float()  # each row comes from one random draw
    assert dropped.mean(0).tolist() == pytest.approx([rate] * 4, abs=0.005)
    torch.testing.assert_close(dropped.T.corrcoef(), torch.eye(4), atol=0.015, rtol=0)
    assert torch.equal(torch.autograd.grad(y.sum(), x)[0], y)
    assert dropout(x, rate, training=False) is x


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"d_model": 15}, "even"),
        ({"heads": 0}, "heads must be between"),
        ({"heads": "8"}, "whole number"),
        ({"norm": "batch"}, "one of post, pre"),
        ({"dropout": math.nan}, "a number"),
        ({"vocab_size": 10**8}, "the limit is"),
    ],
)
def test_impossible_settings_are_named(changes, message):
    with pytest.raises(InputError, match=message):
        replace(SMALL, **changes)
