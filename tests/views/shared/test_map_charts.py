from dataclasses import replace

import numpy as np
import pytest
import torch

from transformer_viz.core.spec import KINDS
from transformer_viz.views.attention.head_steps import head_steps
from transformer_viz.views.attention.head_steps_chart import steps_figure
from transformer_viz.views.shared.map_charts import axis_labels, heatmap, lines
from transformer_viz.views.shared.maps import AttentionMap, Axis
from transformer_viz.views.shared.tiles import overview

SOURCE, TARGET = ["▁the", "▁cat", "▁the", "▁size", "</s>"], ["▁die", "▁Größe", "</s>"]


@pytest.fixture
def planted():
    weights = torch.zeros(3, 5)
    weights[1, 3] = 1
    return AttentionMap.from_tokens(weights, "cross", SOURCE, TARGET, "en", "de")


def test_a_planted_weight_is_shown_against_its_own_tokens(planted):
    figure = heatmap(planted)
    ((row, column),) = np.argwhere(figure.data[0].z)
    assert (figure.layout.yaxis.ticktext[row], figure.layout.xaxis.ticktext[column]) == ("Größe", "size")
    assert figure.layout.yaxis.title.text == "Query: German token predicted"
    assert figure.layout.xaxis.title.text == "Key: English token"
    assert figure.layout.xaxis.ticktext == ("the", "cat", "the", "size", "&lt;/s&gt;")


def test_a_long_sentence_keeps_each_weight_against_its_own_tokens():
    weights = torch.zeros(3, 60)
    weights[1, 58] = 1
    figure = heatmap(AttentionMap.from_tokens(weights, "cross", SOURCE * 12, TARGET))
    (cells,), across, down = figure.data, figure.layout.xaxis, figure.layout.yaxis
    ((row, column),) = np.argwhere(cells.z)
    assert (down.labelalias[cells.y[row]], across.labelalias[cells.x[column]]) == ("Größe", "size")
    assert across.labelalias["59"] == "&lt;/s&gt;"


def test_a_planted_weight_is_one_line_between_its_own_tokens(planted):
    figure = lines(planted)
    line, point = figure.data
    left, right = (int(end) for end in line.y[:2])
    assert (figure.layout.yaxis.ticktext[left], figure.layout.yaxis2.ticktext[right]) == ("Größe", "size")
    assert point.text == ("Größe → size",)


@pytest.mark.parametrize("draw", [heatmap, lines])
def test_maps_side_by_side_share_one_scale(planted, draw):
    small, large = (replace(planted, weights=planted.weights * size, norm_weighted=True) for size in (2, 5))
    layout = draw({"<b>a</b>": small, "b": large}).layout
    assert (layout.coloraxis.cmin, layout.coloraxis.cmax) == (0, 5)
    assert layout.coloraxis.colorbar.title.text == "weight × norm"
    assert layout.annotations[0].text == "&lt;b&gt;a&lt;/b&gt;"


def test_the_overview_puts_each_weight_in_its_own_tile(planted):
    weights = torch.zeros(3, 2, 3, 5)
    weights[2, 1] = planted.weights
    (cells,) = overview(replace(planted, weights=weights)).data
    ((row, column),) = np.argwhere(cells.z == 1)
    assert (cells.y[row], cells.x[column]) == ("Größe (layer 2, #1)", "size (head 1, #3)")
    assert cells.z.shape == (len(set(cells.y)), len(set(cells.x)))


def test_a_small_query_is_as_visible_as_large_values(tiny):
    steps = head_steps(tiny, tiny.trace("the cat saw a dog", "die Katze sah"), "cross", 1, 1, 2)
    query, _, values, output = steps_figure(replace(steps, q=steps.q / 100)).select_traces(
        {"type": "heatmap"}
    )
    assert query.zmax == -query.zmin == pytest.approx(np.abs(query.z).max())
    assert values.zmax == output.zmax


@pytest.mark.parametrize("kind", KINDS)
def test_the_softmax_of_the_scores_printed_gives_the_map(tiny, kind):
    trace = tiny.trace("the cat saw a dog", "die Katze sah")
    figure = steps_figure(head_steps(tiny, trace, kind, 1, 1, 2))
    *_, masked, weights = (
        torch.tensor([float(number.replace("−", "-").replace("∞", "inf")) for number in column.text])
        for column in figure.select_traces({"mode": "text"})
    )
    assert torch.allclose(masked.softmax(0), trace.attention[kind][1, 1, 2], atol=5e-3)
    assert torch.allclose(weights, trace.attention[kind][1, 1, 2], atol=1e-3)


def test_a_word_after_a_line_break_is_not_the_rest_of_one():
    tokens = ["<|im_start|>", "user", "<0x0A>", "What", "s", "?", "<|im_end|>", "<0x0A>", "Par", "is"]
    axis = Axis(tokens, [at in (0, 1, 2, 6, 7) for at in range(len(tokens))], "text")
    shown = axis_labels(axis)
    assert (shown[1], shown[3:5], shown[8:]) == ("user", ["What", "·s"], ["Par", "·is"])
    assert axis_labels(axis.without_special()[0]) == ["What", "·s", "?", "Par", "·is"]
