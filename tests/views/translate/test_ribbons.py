import numpy as np
import pytest
import torch

from transformer_viz.views.shared.maps import AttentionMap
from transformer_viz.views.translate.ribbons import for_the_page, ribbons


def test_a_planted_weight_joins_exactly_its_two_words():
    weights = torch.zeros(2, 4)
    weights[1, 3] = 1
    figure = ribbons(
        AttentionMap.from_tokens(weights, "cross", ["a", "b", "a", "<s>"], ["x", "y"], "en", "de")
    )
    outline, below, above = figure.data[0], figure.layout.xaxis, figure.layout.xaxis2

    assert np.mean(outline.x[outline.y == 0]) == pytest.approx(below.tickvals[1])
    assert np.mean(outline.x[outline.y == 1]) == pytest.approx(above.tickvals[3])
    assert above.ticktext == ("a", "b", "a", "&lt;s&gt;")
    assert "English" in above.title.text and "German" in below.title.text


def test_the_page_gets_each_weight_that_is_not_faint():
    weights = torch.tensor([[0.0625, 0.1875, 0.75], [1, 0, 0]])
    sent = for_the_page(AttentionMap.from_tokens(weights, "cross", ["a", "b", "c"], ["x", "y"], "en", "de"))
    assert [side["words"] for side in sent["sentences"]] == [["a", "b", "c"], ["x", "y"]]
    assert sent["links"] == [[1, 0, 0.1875], [2, 0, 0.75], [0, 1, 1]]
