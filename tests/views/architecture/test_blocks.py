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
from transformer_viz.views.architecture.diagram import diagram
from transformer_viz.views.shared.blocks import blocks, equations

OURS = {
    "paper": {},
    "pre-norm": {"norm": "pre", "positions": "learned", "d_v": 4},
    "bare": {"positions": "none", "score_scale": "none", "scale_embeddings": False},
}


@pytest.fixture(scope="module", params=[*OURS, "t5", "marian", "bart"])
def model(request, make_checkpoint, tiny_folder, tmp_path_factory):
    if request.param in OURS:
        return tv.load(make_checkpoint(**OURS[request.param]))
    new = tmp_path_factory.mktemp
    parts = {"t5": t5_parts, "bart": bart_parts, "marian": lambda: marian_parts(tiny_folder, new("scratch"))}
    return tv.load(f"hf:{save(new('hf'), *parts[request.param]())}")


@pytest.fixture(scope="module")
def trace(model):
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

    cross = shown("decoder.1.cross")
    expected = (cross["Q"] @ cross["K"].mT / info.score_divisor).softmax(-1)
    torch.testing.assert_close(cross["softmax"], expected)
    torch.testing.assert_close(cross["heads"], expected @ cross["V"])
    assert (r"\sqrt{d_k}" in equations(every["decoder.1.cross"], info)[-2]) == (info.score_divisor != 1)

    feed_forward, (w_1, *rest) = shown("encoder.1.feed_forward"), learned("encoder.1.feed_forward")
    before = F.linear(feed_forward["x"], w_1, None if info.family == "t5" else rest[0])
    assert torch.equal(before > 0, feed_forward["hidden"] > 0)  # whatever the activation

    norm = shown("decoder.0.cross_norm")
    total = norm["x"] + norm["Sublayer"]
    if info.norm == "post":
        total = F.layer_norm(total, [info.d_model], *learned("decoder.0.cross_norm"))
    torch.testing.assert_close(norm["y"], total)

    torch.testing.assert_close(shown("decoder.softmax")["p"].amax(-1), trace.logits.softmax(-1).amax(-1))


def test_the_diagram_follows_the_models_depth_norm_order_and_positions(model):
    info, every = model.info, blocks(model.info)
    boxes = diagram(info, every["encoder.1.feed_forward"]).data[0]
    heights = dict(reversed(list(zip(boxes.customdata, boxes.base, strict=True))))
    assert set(heights) <= set(every)
    assert {name for name, block in every.items() if block.layer in (None, 1)} <= set(heights)
    assert {f"encoder.{layer}.feed_forward" for layer in range(info.encoder_layers)} <= set(heights)
    assert (heights["decoder.1.cross_norm"] > heights["decoder.1.cross"]) == (info.norm == "post")
    assert ("encoder.positions" in heights) == (info.positions != "none")


def test_the_diagram_counts_the_tokens_that_the_softmax_has(model, trace):
    softmax = blocks(model.info)["decoder.softmax"]
    width = block_values(model, trace, softmax)["p"].width
    assert f"one of {width:,}" in diagram(model.info, softmax).to_json()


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
