from dataclasses import replace

import pytest
import torch

import transformer_viz as tv
from tests.hugging_face_models import save, t5_parts
from transformer_viz.core.spec import KINDS, attention_site
from transformer_viz.views.attention.head_steps import head_steps
from transformer_viz.views.attention.what_if import what_ifs

TEXT, TARGET = "the cat saw a dog", "die Katze sah"
EDITS = [
    (),
    (tv.ScaleScores(3.0), tv.ScaleScores(-0.5)),
    (tv.ScaleScores(0.0),),
    (tv.AblateHead("cross", 1, 0),),
    *(
        (tv.ScaleScores(2.0), tv.Hook(f"*.{name}", lambda value, site: value.cos()))
        for name in ("q", "raw_scores", "scores", "weights", "heads")
    ),
]


@pytest.fixture(scope="module")
def t5(tmp_path_factory):
    return tv.load(f"hf:{save(tmp_path_factory.mktemp('t5'), *t5_parts())}")


@pytest.mark.parametrize("relative", [False, True])
@pytest.mark.parametrize("edits", EDITS)
@pytest.mark.parametrize("kind", KINDS)
def test_the_steps_give_the_models_own_scores_weights_and_output(tiny, t5, kind, edits, relative):
    model = t5 if relative else tiny
    trace = model.trace(TEXT, TARGET, edits=edits)
    layers, heads, queries, _ = trace.attention[kind].shape
    for layer, head, query in torch.cartesian_prod(*map(torch.arange, (layers, heads, queries))).tolist():
        steps = head_steps(model, trace, kind, layer, head, query)
        for name, found in {"scores": steps.scores, "weights": steps.weights, "heads": steps.output}.items():
            assert torch.allclose(found, trace.stack(kind, name)[layer, head, query], atol=1e-4)


@pytest.mark.parametrize("family", ["gpt2", "llama", "bert"])
def test_a_single_stacks_steps_give_its_own_weights_and_output(tiny_of, family):
    model = tiny_of(family)
    trace = model.trace(TEXT, edits=[tv.ScaleScores(2.0)])
    (kind,) = trace.kinds
    steps = head_steps(model, trace, kind, 1, 1, 3)
    assert torch.allclose(steps.weights, trace.attention[kind][1, 1, 3], atol=1e-5)
    assert torch.allclose(steps.output, trace.stack(kind, "heads")[1, 1, 3], atol=1e-4)


def test_unturned_queries_and_shared_keys_are_the_projections_own(tiny_of):
    model = tiny_of("llama")
    trace, layer = model.trace(TEXT), model.backend.network.model.layers[0]
    x = layer.input_layernorm(trace.sites["decoder.input"])
    steps = head_steps(model, trace, "decoder", 0, 3, 4)
    assert steps.sharing == range(2, 4)
    assert torch.allclose(steps.unrotated().q, layer.self_attn.q_proj(x)[4, 18:], atol=1e-4)
    assert torch.allclose(steps.unrotated().keys, layer.self_attn.k_proj(x)[:, 6:], atol=1e-4)
    assert not torch.allclose(steps.unrotated().keys, steps.keys, atol=0.01)


def test_not_dividing_and_dropping_the_bias_equal_those_edits_of_the_model(tiny, t5):
    raw = {}
    unbiased = [
        tv.Hook("*.raw_scores", lambda value, site: raw.update(last=value)),
        tv.Hook("*.scores", lambda value, site: raw["last"]),
    ]
    for model, name, edits in [(tiny, "unscaled", [tv.ScaleScores(8**0.5)]), (t5, "unbiased", unbiased)]:
        steps = head_steps(model, model.trace(TEXT, TARGET), "encoder", 0, 1, 2)
        edited = model.trace(TEXT, TARGET, edits=edits).attention["encoder"][0, 1, 2]
        assert torch.allclose(what_ifs(steps)[name].apply(steps).weights, edited, atol=1e-5)


def test_other_values_change_the_output_and_not_the_weights_in_the_model_too(tiny):
    steps = head_steps(tiny, tiny.trace(TEXT, TARGET), "cross", 1, 0, 2)
    changed = steps.with_other_values()
    hook = tv.Hook(attention_site("cross", 1, "v"), lambda values, site: changed.values.expand_as(values))
    rerun = tiny.trace(TEXT, TARGET, edits=[hook])
    assert torch.allclose(rerun.attention["cross"][1, 0, 2], steps.weights, atol=1e-6)
    assert torch.allclose(rerun.stack("cross", "heads")[1, 0, 2], changed.output, atol=1e-5)
    assert not torch.allclose(changed.output, steps.output, atol=0.01)


def test_dividing_after_the_softmax_leaves_it_as_sharp_as_never_dividing(tiny):
    steps = head_steps(tiny, tiny.trace(TEXT, TARGET), "encoder", 0, 1, 0)
    late = replace(steps, divide_late=True)
    assert torch.allclose(late.weights * 8**0.5, replace(steps, divisor=1.0).weights)
    assert late.weights.max() / late.weights.sum() > steps.weights.max()


def test_the_table_holds_the_query_the_keys_and_the_output(tiny):
    steps = head_steps(tiny, tiny.trace(TEXT, TARGET), "decoder", 0, 0, 1)
    table = steps.frame().set_index("row")
    keys, q = table.loc["key"], table.loc["query"].filter(like="qk_").astype(float)
    assert (keys.filter(like="qk_") @ q).tolist() == pytest.approx(keys.q_dot_k.tolist(), abs=1e-5)
    assert keys.masked.tolist()[2:] == [-torch.inf] * (len(keys) - 2)
    assert table.loc["output"].filter(like="v_").tolist() == pytest.approx(steps.output.tolist())
