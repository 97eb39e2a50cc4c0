import math

import pandas as pd
import pytest
import torch

import transformer_viz as tv
from transformer_viz.model.embeddings import sinusoids
from transformer_viz.views.positions.encoding_charts import rotation_chart
from transformer_viz.views.positions.sentence_charts import terms_chart
from transformer_viz.views.scaling.charts import saturation_chart
from transformer_viz.views.schedule.charts import schedule_chart
from transformer_viz.views.schedule.rates import Schedule


def test_the_hands_point_where_the_encoding_does():
    figure, table = rotation_chart(32, pairs=[0, 3], position=7, offset=4), sinusoids(12, 32)
    for position in (7, 11):
        angles = [math.radians(hand.theta[1]) for hand in figure.data if hand.name == f"PE({position})"]
        drawn = [wave(angle) for angle in angles for wave in (math.sin, math.cos)]
        assert drawn == pytest.approx(table[position, [0, 1, 6, 7]].tolist(), abs=1e-6)


def test_terms_share_one_scale_and_keep_repeated_and_odd_tokens():
    terms = dict.fromkeys(["embedding", "position", "sum"], torch.ones(3, 4))
    figure = terms_chart(terms, ["▁the", "▁the", "</s>"], "English token")
    assert {cells.coloraxis for cells in figure.data} == {"coloraxis"}
    assert figure.layout.yaxis.ticktext == ("the", "the", "&lt;/s&gt;")


def test_saturation_has_layers_down_and_heads_across():
    rows = [
        ("nothing", layer, head, float((layer, head) == (2, 1))) for layer in range(3) for head in range(2)
    ]
    figure = saturation_chart(
        pd.DataFrame(rows, columns=["divisor", "layer", "head", "saturated"]), "saturated"
    )
    assert figure.data[0].z.tolist() == [[0, 0], [0, 0], [0, 1]]


def test_only_peaks_in_view_are_marked_and_the_loss_has_its_own_axis():
    logged = pd.DataFrame({"lr": [1e-4], "loss": [3.0]}, index=[50])
    figure = schedule_chart([Schedule(64, 100), Schedule()], last_step=500, logged=logged)
    assert [(peak.x, peak.y) for peak in figure.data if "peak" in peak.name] == [
        ((100,), (pytest.approx(1 / 80),))
    ]
    assert [list(line.y) for line in figure.data if line.yaxis == "y2"] == [[3.0]]


def test_no_heatmap_of_sinusoids_alternates_from_one_dimension_to_the_next(tiny):
    trace, width = tiny.trace("the cat saw", "die"), tiny.info.d_model
    table = tv.figures.positions(tiny, 8).data[0]
    drawn = [
        (table.y, table.z.T),
        *(
            (cells.x, cells.z)
            for cells in (
                tv.figures.inputs(tiny, trace).data[1],
                tv.figures.activations(tiny, trace, "encoder.positions", "PE").data[0],
            )
        ),
    ]
    for dimensions, rows in drawn:
        waves = [(math.cos if d % 2 else math.sin)(3 / 10000 ** (d // 2 * 2 / width)) for d in dimensions]
        assert rows[3].tolist() == pytest.approx(waves, abs=1e-6)
        assert rows[0].tolist() == [0] * (width // 2) + [1] * (width // 2)
