import re

import pytest
import torch

import transformer_viz as tv
from transformer_viz.views.shared.maps import attention_map

SINGLE_STACKS = [("gpt2", True), ("llama", True), ("bert", True), ("bert", False)]


@pytest.mark.parametrize(("family", "head"), SINGLE_STACKS)
def test_a_single_stack_shows_one_head_with_its_own_weights_and_every_head_folded(tiny_of, family, head):
    trace = tiny_of(family, head).trace("the <b>cat</b> saw")
    (weights,), html = trace.attention.values(), trace._repr_html_()
    layer, shown = map(int, re.search(r"Layer (\d+), head (\d+)", html).groups())
    cells = torch.tensor([float(weight) for weight in re.findall(r"<td title=([\d.]+)", html)])
    assert torch.allclose(cells, weights[layer, shown].flatten(), atol=1e-3)
    assert html.count("<img") == weights.size(0) * weights.size(1)
    assert "<b>cat" not in html


def test_the_default_kind_is_the_only_one_but_cross_by_name_is_refused(tiny_of):
    trace = tiny_of("gpt2", True).trace("the cat")
    assert torch.equal(attention_map(trace).weights, trace.attention["decoder"])
    with pytest.raises(tv.InputError, match="one of decoder"):
        attention_map(trace, "cross")
