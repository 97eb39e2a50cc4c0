import pytest
from torch.testing import assert_close

import transformer_viz as tv
from tests.headless import run_page
from transformer_viz.app.edits import spell_edits
from transformer_viz.core.edits import AblateNeuron
from transformer_viz.views.attention import page_inside
from transformer_viz.views.scaling.scores import score_histograms

EDITS = spell_edits([tv.CutEdge("cross", 1, 0, 1, 1), AblateNeuron("decoder", 0, 3)])


@pytest.mark.parametrize(
    ("page", "place"),
    [("attention", {"tab": tab, "step": "scale"}) for tab in ("overview", "inside", "off")]
    + [("scaling", {"tab": "switch"}), ("questions", {"question": "mask"})],
)
def test_a_cut_edge_and_a_neuron_that_is_off_leave_every_number_finite(copier, page, place):
    app = run_page(page, model=copier.name, text="the cat", edits=EDITS, layer=1, head=0, query=1, **place)
    said = " ".join(each.value for each in (*app.markdown, *app.caption, *app.metric))
    assert "Edited" in said and not app.error and not {"nan", "inf"} & set(said.replace(".", " ").split())


def test_inside_a_head_a_cut_edge_is_masked_and_the_weights_are_the_models(copier, monkeypatch):
    drawn, draw = [], page_inside.steps_figure
    monkeypatch.setattr(page_inside, "steps_figure", lambda steps, step: drawn.append(steps) or draw(steps))
    edits = [tv.CutEdge("cross", 1, 0, 1, 1), tv.ScaleScores(3)]
    place = {"tab": "inside", "step": "mask", "layer": 1, "head": 0, "query": 1, "edits": spell_edits(edits)}
    app = run_page("attention", model=copier.name, text="the cat", target="the cat", **place)
    trace = copier.trace("the cat", "the cat", edits=edits)
    assert_close(drawn[0].weights, trace.attention["cross"][1, 0, 1])
    assert any("Your edit cuts the edge" in each.value for each in app.markdown)
    assert score_histograms({"nothing": trace}, "cross")["share"].sum() == pytest.approx(1)
