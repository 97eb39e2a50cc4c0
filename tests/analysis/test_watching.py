import math
from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

import pytest
import torch
import torch.nn.functional as F
from torch import nn
from torch.testing import assert_close

import transformer_viz as tv

BATCH, HEADS, QUERIES, KEYS, WIDTH = 2, 3, 4, 5, 6


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


def qkv():
    return (torch.randn(BATCH, HEADS, length, WIDTH) for length in (QUERIES, KEYS, KEYS))


def scores(q, k):
    return q @ k.mT / math.sqrt(WIDTH)


def by_exponentials(q, k, v):
    powers = (scores(q, k) - scores(q, k).amax(-1, keepdim=True)).exp()
    return powers / powers.sum(-1, keepdim=True) @ v


def positions_first(q, k, v):
    weights = nn.Softmax(dim=1)(scores(q, k).permute(2, 3, 0, 1))
    return torch.einsum("ijbh,bhjd->ibhd", weights, v)


class Folded(nn.Module):
    num_heads = HEADS

    def forward(self, q, k, v):
        return torch.bmm(scores(q, k).flatten(0, 1).softmax(-1), v.flatten(0, 1))


STYLES = {
    "method": lambda q, k, v: scores(q, k).softmax(-1) @ v,
    "functional": lambda q, k, v: torch.matmul(
        F.softmax(scores(q, k), -1, dtype=torch.float64).to(v.dtype), v
    ),
    "dropout": lambda q, k, v: F.dropout(torch.softmax(scores(q, k), -1), 0.5, inplace=True) @ v,
    "exponentials": by_exponentials,
    "log-sum-exp": lambda q, k, v: scores(q, k).log_softmax(-1).exp() @ v,
    "einsum": lambda q, k, v: torch.einsum("...kd, ...qk -> ...qd", v, scores(q, k).softmax(-1)),
    "positions first": positions_first,
    "values first": lambda q, k, v: v.mT @ scores(q, k).softmax(-1).mT,
    "broadcast": lambda q, k, v: (scores(q, k).softmax(-1)[..., None] * v[:, :, None]).sum(-2),
    "folded before": Folded(),
    "folded after": lambda q, k, v: scores(q, k).softmax(-1).flatten(0, 1).bmm(v.flatten(0, 1)),
    "fused": lambda q, k, v: F.scaled_dot_product_attention(q, k, v, dropout_p=0.5),
    "then a classifier": lambda q, k, v: (scores(q, k).softmax(-1) @ v).softmax(-1) * 2,
}


@pytest.mark.parametrize("style", STYLES)
def test_each_style_gives_the_one_map_and_the_same_output(style):
    q, k, v = qkv()
    torch.manual_seed(1)
    expected, next_number = STYLES[style](q, k, v), torch.rand(1)
    torch.manual_seed(1)
    maps = tv.watch(STYLES[style], q, k, v)
    assert torch.equal(maps.output, expected) and torch.rand(1) == next_number
    (weights,) = maps.values()
    assert_close(weights, scores(q, k).softmax(-1))


def test_a_slip_shows_as_the_values_met_it():
    q, k, v = qkv()
    (weights,) = tv.watch(
        lambda: scores(q, k).softmax(-2).mul_(torch.ones(QUERIES, KEYS).tril()) @ v
    ).values()
    assert_close(weights, scores(q, k).softmax(-2).tril())


@pytest.mark.parametrize(
    "options",
    [
        {"is_causal": True},
        {"scale": 1.0, "attn_mask": torch.arange(20.0).view(QUERIES, KEYS) / 9},
        {"attn_mask": torch.ones(QUERIES, KEYS, dtype=torch.bool).tril(-1)},
        {"enable_gqa": True},
    ],
)
def test_the_fused_kernels_map_gives_its_output(options):
    q, k, v = qkv()
    q = q.repeat(1, 2, 1, 1) if "enable_gqa" in options else q
    maps = tv.watch(F.scaled_dot_product_attention, q, k, v, **options)
    assert_close(maps["attention"] @ v.repeat_interleave(q.size(1) // HEADS, 1), maps.output)


@pytest.mark.parametrize("mode", [torch.enable_grad, torch.no_grad, torch.inference_mode])
@pytest.mark.parametrize("batched", [True, False])
def test_multihead_attention_with_and_without_its_fast_path(mode, batched):
    module, x = nn.MultiheadAttention(8, 2, batch_first=True).eval(), torch.randn(3, 5, 8)
    x = x if batched else x[0]
    with mode():
        output, weights = module(x, x, x, average_attn_weights=False)
        maps = tv.watch(module, x, x, x, need_weights=False)
    assert_close(maps["MultiheadAttention"], weights if batched else weights[None])
    assert_close(maps.output[0], output)


@pytest.mark.filterwarnings("ignore:.*nested tensors")
def test_torchs_transformer_keeps_its_output_even_at_padding():
    module = nn.Transformer(8, 2, 2, 1, 16, batch_first=True).eval()
    source, target = torch.randn(2, 5, 8), torch.randn(2, 3, 8)
    masks = {
        "src_key_padding_mask": torch.arange(5) >= torch.tensor([[5], [3]]),
        "tgt_mask": module.generate_square_subsequent_mask(3),
    }
    with torch.no_grad():
        maps = tv.watch(module, source, target, **masks)
        assert_close(maps.output, module(source, target, **masks))
    assert {name: list(weights.shape) for name, weights in maps.items()} == {
        "encoder.layers.0.self_attn": [2, 2, 5, 5],
        "encoder.layers.1.self_attn": [2, 2, 5, 5],
        "decoder.layers.0.self_attn": [2, 2, 3, 3],
        "decoder.layers.0.multihead_attn": [2, 2, 3, 5],
    }
    assert not maps["encoder.layers.1.self_attn"][1, :, :, 3:].any()
    assert not maps["decoder.layers.0.self_attn"].triu(1).any()
    assert not any(each._forward_hooks for each in module.modules())


def test_gradients_pass_through_the_output():
    q, k, v = (each.requires_grad_() for each in qkv())
    maps = tv.watch(by_exponentials, q, k, v)
    assert_close(*(torch.autograd.grad(out.sum(), q) for out in (maps.output, by_exponentials(q, k, v))))
    assert not maps["attention"].requires_grad


def test_a_module_called_twice_has_two_names_and_threads_do_not_mix():
    barrier = Barrier(2)

    class Twice(nn.Module):
        def __init__(self):
            super().__init__()
            self.mix = nn.MultiheadAttention(4, 2)

        def forward(self, x):
            x = self.mix(x, x, x)[0]
            barrier.wait(60)
            return self.mix(x, x, x)[0]

    module = Twice()
    with ThreadPoolExecutor(2) as pool:
        both = list(pool.map(lambda length: tv.watch(module, torch.ones(length, 1, 4)), (3, 5)))
    assert [{name: weights.size(-1) for name, weights in maps.items()} for maps in both] == [
        {"mix": length, "mix#2": length} for length in (3, 5)
    ]


@pytest.mark.parametrize("family", ["gpt2", "llama", "bert", "t5"])
@pytest.mark.parametrize("implementation", ["sdpa", "eager"])
def test_transformers_models_give_their_own_maps(family, implementation):
    from transformers import AutoConfig, AutoModel

    sizes = {"vocab_size": 20, "hidden_size": 16, "num_attention_heads": 4, "num_hidden_layers": 2}
    own = {"llama": {"num_key_value_heads": 2}, "t5": {"num_decoder_layers": 2, "d_kv": 4}}.get(family, {})
    config = AutoConfig.for_model(family, **sizes, **own)
    model = AutoModel.from_config(config, attn_implementation=implementation).eval()
    inputs = {"input_ids": torch.randint(20, (2, 6)), "attention_mask": torch.ones(2, 6).tril(4).long()}
    if family == "t5":
        inputs["decoder_input_ids"] = torch.randint(20, (2, 3))
    maps = tv.watch(model, **inputs)
    assert torch.equal(maps.output[0], model(**inputs)[0])

    eager = AutoModel.from_config(AutoConfig.for_model(family, **sizes, **own), attn_implementation="eager")
    eager.load_state_dict(model.state_dict())
    theirs = eager.eval()(**inputs, output_attentions=True)
    if family == "t5":
        pairs = zip(theirs.decoder_attentions, theirs.cross_attentions, strict=True)
        assert_close(
            list(maps.values()), [*theirs.encoder_attentions, *(one for pair in pairs for one in pair)]
        )
    else:
        assert_close(list(maps.values()), list(theirs.attentions))


def test_what_cannot_be_watched_says_why(tiny):
    with pytest.raises(tv.InputError, match="no softmax in it went on to mix"):
        tv.watch(nn.Sequential(nn.Linear(2, 3), nn.Softmax(-1)), torch.ones(4, 2))
    with pytest.raises(tv.InputError, match="trace"):
        tv.watch(tiny, "der Hund")
