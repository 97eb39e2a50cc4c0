"""What the pages show of the families whose layers differ most from the paper's."""

import pytest
import torch

import transformer_viz as tv
from transformer_viz.views.architecture.block_code import weights
from transformer_viz.views.architecture.block_values import block_values
from transformer_viz.views.attention.head_steps import head_steps
from transformer_viz.views.positions.encoding import turned_queries
from transformer_viz.views.shared.blocks import blocks, equations
from transformer_viz.views.walkthrough.equations import equations as steps_equations

TEXT = "the cat saw the dog"
FAMILIES = ["gpt_neox", "qwen3", "gemma3_text"]


@pytest.mark.parametrize("family", FAMILIES)
def test_an_unturned_query_is_the_projections_own_in_every_layer(tiny_of, family):
    model = tiny_of(family)
    trace, info = model.trace(TEXT), model.info
    for layer in (1, 0):
        name = f"decoder.{layer}.self"
        x = model.normalised(f"{name}_norm", trace.sites[info.input_site("decoder", layer, "self")])
        own = model.parts[f"{name}.query"](x).unflatten(-1, (info.heads, -1))[:, 1]
        own = model.normalised(f"{name}.query_norm", own)
        shown = head_steps(model, trace, "decoder", layer, 1, 4).unrotated().q
        torch.testing.assert_close(shown, own[4], atol=1e-4, rtol=1e-4)
    torch.testing.assert_close(turned_queries(model, trace, 1)["query"], own)


@pytest.mark.parametrize("family", FAMILIES)
def test_the_feed_forward_block_shows_what_it_read_and_the_blocks_hold_every_weight(tiny_of, family):
    model = tiny_of(family)
    every, name = blocks(model.info), "decoder.1.feed_forward"
    shown = block_values(model, model.trace(TEXT), every[name])
    expanded = model.parts[f"{name}.expand"](shown["x"].tensor)
    hidden = shown["gate"].tensor * expanded if model.info.gated else torch.nn.functional.gelu(expanded)
    torch.testing.assert_close(shown["hidden"].tensor, hidden)
    held = {
        row.name: row.parameters for block in every.values() for row in weights(model, block).itertuples()
    }
    assert sum(held.values()) == model.info.parameters
    assert tv.figures.architecture(model).data


def test_the_equations_say_what_differs(tiny_of):
    def shown(family, block):
        info = tiny_of(family).info
        return " ".join(equations(blocks(info)[block], info))

    assert "j + 2}" in shown("gpt_neox", "decoder.positions")
    assert "x_{layer}" in shown("gpt_neox", "decoder.0.feed_forward_norm")
    assert "FFN(LayerNorm(<i>x</i>))" in steps_equations(tiny_of("gpt_neox").info)["feed_forward"][1]
    assert r"Q_i = \mathrm{Rotate}(\mathrm{RMSNorm}(" in shown("qwen3", "decoder.0.self")
    assert shown("gemma3_text", "decoder.0.feed_forward").startswith(r"y = \mathrm{RMSNorm}(")
    assert "RMSNorm" not in shown("llama", "decoder.0.self") + shown("llama", "decoder.0.feed_forward")
