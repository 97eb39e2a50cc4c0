from dataclasses import replace

import pandas as pd
import pytest
import torch
import torch.nn.functional as F
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.utils.flop_counter import FlopCounterMode

import transformer_viz as tv
from tests.hugging_face_models import bart_parts, marian_parts, save, t5_parts
from transformer_viz.core.settings import BASE
from transformer_viz.views.architecture.block_code import sources, weights
from transformer_viz.views.architecture.block_values import block_values
from transformer_viz.views.architecture.calculator import beside_the_paper, config_of, costs, training_flops
from transformer_viz.views.architecture.diagram import diagram, tour
from transformer_viz.views.shared.blocks import blocks, equations, particulars

OURS = {
    "paper": {},
    "pre-norm": {"norm": "pre", "positions": "learned", "d_v": 4},
    "bare": {"positions": "none", "score_scale": "none", "scale_embeddings": False},
}
TRANSLATORS = (*OURS, "t5", "marian", "bart")
ALONE = ("gpt2", "llama", "qwen2", "bert", "roberta", "distilbert", "headless")


@pytest.fixture(scope="module", params=[*TRANSLATORS, *ALONE])
def model(request, make_checkpoint, tiny_folder, tiny_of, tmp_path_factory):
    if request.param in ALONE:
        return tiny_of("bert", head=False) if request.param == "headless" else tiny_of(request.param)
    if request.param in OURS:
        return tv.load(make_checkpoint(**OURS[request.param]))
    new = tmp_path_factory.mktemp
    parts = {"t5": t5_parts, "bart": bart_parts, "marian": lambda: marian_parts(tiny_folder, new("scratch"))}
    return tv.load(f"hf:{save(new('hf'), *parts[request.param]())}")


@pytest.fixture(scope="module")
def trace(model):
    if len(model.info.stacks) == 1:
        return model.trace("the cat saw [MASK] [SEP] the dog")
    return model.trace("the cat saw the big dog", "the dog")


def test_the_blocks_hold_every_parameter_once(model):
    table = pd.concat(weights(model, block) for block in blocks(model.info).values())
    assert table[~table.shared.astype(bool)].name.is_unique
    distinct = {
        id(model.backend.network.get_parameter(row.name)): row.parameters for row in table.itertuples()
    }
    assert sum(distinct.values()) == model.info.parameters


def test_every_block_has_an_equation_source_code_and_labelled_values(model, trace):
    for block in blocks(model.info).values():
        assert equations(block, model.info)
        assert all(particulars(block, model.info))
        assert [source for source in sources(model, block) if "def " in source.code]
        for values in block_values(model, trace, block).values():
            assert values.tensor.size(-2) == len(values.rows.labels)
            assert values.columns is None or values.tensor.size(-1) == len(values.columns.labels)


def test_the_values_shown_obey_the_equations_shown(model, trace):
    every, info = blocks(model.info), model.info

    def shown(name):
        return {key: values.tensor for key, values in block_values(model, trace, every[name]).items()}

    def learned(name):
        return [model.backend.network.get_parameter(one) for one in weights(model, every[name]).name]

    stack, attention = info.stacks[-1], f"{info.stacks[-1]}.1.{info.sublayers(info.stacks[-1])[-2]}"
    inside, kind = shown(attention), every[attention].kind
    scores = (inside["Q"] @ inside["K"].mT / info.score_divisor).masked_fill(~trace.visible(kind), -torch.inf)
    torch.testing.assert_close(inside["softmax"], scores.softmax(-1))
    torch.testing.assert_close(inside["heads"], inside["softmax"] @ inside["V"])
    assert (r"\sqrt{d_k}" in equations(every[attention], info)[-2]) == (info.score_divisor != 1)

    name = f"{stack}.1.feed_forward"
    feed_forward, expand = shown(name), model.parts[f"{name}.expand"]
    before = F.linear(feed_forward["x"], expand.weight, expand.bias)
    if info.gated:
        torch.testing.assert_close(feed_forward["hidden"], feed_forward["gate"] * before)
    else:
        assert torch.equal(before > 0, feed_forward["hidden"] > 0)  # whatever the activation

    norm, scales = shown(f"{stack}.0.self_norm"), learned(f"{stack}.0.self_norm")
    total = norm["x"] + norm["Sublayer"]
    normalise = F.layer_norm if info.normaliser == "LayerNorm" else F.rms_norm
    if info.norm == "post":
        total = normalise(total, [info.d_model], *scales)
    else:
        expected = normalise(norm["x"], [info.d_model], *scales)
        torch.testing.assert_close(norm[info.normaliser], expected, atol=1e-3, rtol=1e-3)
    torch.testing.assert_close(norm["y"], total, atol=1e-3, rtol=1e-3)

    if info.classes:
        torch.testing.assert_close(shown(f"{stack}.softmax")["p"].amax(-1), trace.logits.softmax(-1).amax(-1))


def test_berts_segment_vectors_change_after_the_separator(tiny_of):
    model = tiny_of("bert")
    values = block_values(model, model.trace("cat [SEP] dog"), blocks(model.info)["encoder.embedding"])
    table = model.backend.network.bert.embeddings.token_type_embeddings.weight
    torch.testing.assert_close(values["S"].tensor, table[[0, 0, 0, 1, 1]])


def test_shared_keys_are_the_ones_that_the_equation_names(tiny_of):
    model = tiny_of("llama")
    block = blocks(model.info)["decoder.0.self"]
    keys = block_values(model, model.trace("the cat"), block)["K"].tensor
    assert r"g = \lfloor i / 2 \rfloor" in equations(block, model.info)[0]
    assert [torch.equal(keys[head], keys[0]) for head in range(4)] == [True, True, False, False]


def test_the_diagram_follows_the_models_depth_norm_order_and_positions(model):
    info, every, first = model.info, blocks(model.info), model.info.stacks[0]
    chosen = every[f"{first}.1.feed_forward"]
    boxes = diagram(info, chosen).data[0]
    heights = dict(reversed(list(zip(boxes.customdata, boxes.base, strict=True))))
    assert set(heights) <= set(every)
    assert {name for name, block in every.items() if block.layer in (None, 1)} <= set(heights)
    assert {f"{first}.{layer}.feed_forward" for layer in range(info.layers(first))} <= set(heights)
    assert (heights[f"{first}.1.self_norm"] > heights[f"{first}.1.self"]) == (info.norm == "post")
    assert (f"{first}.positions" in heights) == (info.positions != "none")
    for stack in info.stacks:  # Next always leads upwards
        visited = [heights[block.name] for block in tour(info, chosen) if block.stack == stack]
        assert visited == sorted(visited)


def test_the_diagram_counts_the_tokens_that_the_softmax_has(model, trace):
    drawn = tv.figures.architecture(model).to_json()
    assert (f"one of {trace.logits.size(1):,}" if model.info.classes else "A vector for each token") in drawn


def test_the_calculator_counts_a_decoder_alone_as_gpt2_has_it(tiny_of):
    model = tiny_of("gpt2")
    totals = costs(config_of(model.info), 7).groupby("measure")["count"].sum()
    with sdpa_kernel(SDPBackend.MATH), FlopCounterMode(display=False) as counter:
        model.project(model.forward(model.batch([model.lay_out([1] * 7, None)])))
    one_more_logit = 2 * 7 * model.info.d_model  # ours has none for <pad>
    assert totals["FLOPs"] + one_more_logit == counter.get_total_flops()
    assert totals["parameters"] == model.info.parameters


def test_the_calculator_counts_what_torch_counts(tiny):
    totals = costs(config_of(tiny.info), 7).groupby("measure")["count"].sum()
    network, ids = tiny.backend.network, torch.ones(1, 7, dtype=torch.long)
    with sdpa_kernel(SDPBackend.MATH), FlopCounterMode(display=False) as counter:
        network(ids, ids)
    assert totals["FLOPs"] == counter.get_total_flops()
    assert totals["parameters"] == sum(tensor.numel() for tensor in network.parameters())


def test_base_and_big_stand_beside_the_papers_figures():
    table = beside_the_paper(30).set_index("model")
    assert table.parameters_computed[["base", "big"]].tolist() == [63_082_496, 214_245_376]
    assert ((table.parameters_computed / table.parameters_printed - 1).abs() < 0.07).all()
    rule_of_thumb = 6 * BASE.parameters * 25_000 * 100_000
    assert table.flops_computed["base"] == pytest.approx(rule_of_thumb, rel=0.05)
    assert training_flops(replace(BASE, d_ff=4096), 30, 100_000) > table.flops_computed["base"]


@pytest.mark.parametrize("model", ["t5"], indirect=True)
@pytest.mark.parametrize("stack", ["encoder", "decoder"])
def test_the_relative_bias_is_what_the_scores_gain_whatever_the_edits(model, stack):
    plain, scaled = (model.trace("the cat", "the dog", edits=edits) for edits in ([], [tv.ScaleScores(8.0)]))
    gained = plain.sites[f"{stack}.0.self.scores"] - plain.sites[f"{stack}.0.self.raw_scores"]
    shown = block_values(model, scaled, blocks(model.info)[f"{stack}.positions"])["B"]
    torch.testing.assert_close(shown.tensor, gained)


def test_a_classifiers_softmax_is_over_its_labels_at_the_first_token(tiny_of):
    model = tiny_of("classifier")
    shown = block_values(model, model.trace("the cat"), blocks(model.info)["encoder.softmax"])["p"]
    (row,), labels = shown.tensor.tolist(), [label.removeprefix("▁") for label in shown.columns.labels]
    assert dict(zip(labels, row, strict=True)) == pytest.approx(model.classify("the cat"), 1e-4)
    assert "Label: one of 3" in tv.figures.architecture(model).to_json()
