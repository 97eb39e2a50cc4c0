import pytest

import transformer_viz as tv
from tests.headless import run_page
from transformer_viz.app.edits import spell_edits
from transformer_viz.core.edits import AblateNeuron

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
