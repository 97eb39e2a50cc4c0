from dataclasses import replace

import pytest
import torch

import transformer_viz as tv
from tests.hugging_face_models import save, t5_parts
from transformer_viz.core.spec import KINDS, attention_site
from transformer_viz.views.attention.head_steps import head_steps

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
        steps = head_steps(trace, model.info, kind, layer, head, query)
        for name, found in {"scores": steps.scores, "weights": steps.weights, "heads": steps.output}.items():
            assert torch.allclose(found, trace.stack(kind, name)[layer, head, query], atol=1e-4)


def test_other_values_change_the_output_and_not_the_weights_in_the_model_too(tiny):
    steps = head_steps(tiny.trace(TEXT, TARGET), tiny.info, "cross", 1, 0, 2)
    changed = steps.with_other_values()
    hook = tv.Hook(attention_site("cross", 1, "v"), lambda values, site: changed.values.expand_as(values))
    rerun = tiny.trace(TEXT, TARGET, edits=[hook])
    assert torch.allclose(rerun.attention["cross"][1, 0, 2], steps.weights, atol=1e-6)
    assert torch.allclose(rerun.stack("cross", "heads")[1, 0, 2], changed.output, atol=1e-5)
    assert not torch.allclose(changed.output, steps.output, atol=0.01)


def test_dividing_after_the_softmax_leaves_it_as_sharp_as_never_dividing(tiny):
    steps = head_steps(tiny.trace(TEXT, TARGET), tiny.info, "encoder", 0, 1, 0)
    late = replace(steps, divide_late=True)
    assert torch.allclose(late.weights * 8**0.5, replace(steps, divisor=1.0).weights)
    assert late.weights.max() / late.weights.sum() > steps.weights.max()


def test_the_table_holds_the_query_the_keys_and_the_output(tiny):
    steps = head_steps(tiny.trace(TEXT, TARGET), tiny.info, "decoder", 0, 0, 1)
    table = steps.frame().set_index("row")
    keys, q = table.loc["key"], table.loc["query"].filter(like="qk_").astype(float)
    assert (keys.filter(like="qk_") @ q).tolist() == pytest.approx(keys.q_dot_k.tolist(), abs=1e-5)
    assert keys.masked.tolist()[2:] == [-torch.inf] * (len(keys) - 2)
    assert table.loc["output"].filter(like="v_").tolist() == pytest.approx(steps.output.tolist())
