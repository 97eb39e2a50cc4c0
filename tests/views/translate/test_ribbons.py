import numpy as np
import plotly.graph_objects as go
import pytest
import torch

from transformer_viz.views.shared.maps import AttentionMap
from transformer_viz.views.translate.ribbons import QuickRibbons, ribbons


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


def test_the_pages_quick_figure_is_the_checked_one():
    words = AttentionMap.from_tokens(torch.eye(2), "cross", ["a", "b"], ["x", "y"], "en", "de")
    assert go.Figure(QuickRibbons(words).to_dict()).to_json() == ribbons(words).to_json()
