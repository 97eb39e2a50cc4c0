import re
from pathlib import Path

import numpy as np
import pytest

import transformer_viz as tv

MANUAL = (Path(__file__).parents[2] / "docs" / "python-api.md").read_text("utf-8")
CALLS = dict(re.findall(r"\| `(\w+)(\(.*\))` \|", MANUAL.partition("## Figures")[2]))
TEXT = "der Hund"


@pytest.fixture(scope="module")
def model(make_checkpoint):
    return tv.load(make_checkpoint(max_positions=16))  # an untrained model talks until it runs out


@pytest.fixture(scope="module")
def trace(model):
    return model.trace(TEXT, "die Katze")


def test_the_manual_lists_every_figure():
    assert sorted(CALLS) == tv.figures.__all__
    assert all(getattr(tv.figures, name).__doc__ for name in CALLS)


@pytest.mark.parametrize("name", CALLS)
def test_each_call_in_the_manual_draws(name, model, trace):
    given = {"tv": tv, "model": model, "trace": trace, "text": TEXT}
    given |= {"weights": np.eye(5), "image": np.zeros((8, 8), np.uint8)}
    figure = eval(f"tv.figures.{name}{CALLS[name]}", given)
    assert figure.data


def test_a_heatmap_holds_the_traces_weights(trace):
    (cells,) = tv.figures.attention(trace, "decoder", layer=1, head=0).select_traces({"type": "heatmap"})
    np.testing.assert_array_equal(cells.z, trace.attention["decoder"][1, 0])
    both = tv.figures.attention({"one": trace, "other": trace}, "encoder", layer=2)
    one, other = both.select_traces({"type": "heatmap"})
    np.testing.assert_allclose(one.z, trace.attention["encoder"][2].mean(0))
    assert one.coloraxis == other.coloraxis


def test_a_wrong_choice_lists_the_right_ones(model, trace):
    with pytest.raises(tv.InputError, match="one of top_weight, entropy"):
        tv.figures.scale_sweep("sharpness")
    with pytest.raises(tv.InputError, match=r"encoder\.0\.self"):
        tv.figures.activations(model, trace, "nowhere")
    with pytest.raises(tv.InputError, match="layer from 0 to 1"):
        tv.figures.attention(trace, "cross", layer=2)
    with pytest.raises(tv.InputError, match="one of baseline, unscaled"):
        tv.figures.twin_curves("no-scale")
    with pytest.raises(tv.InputError, match="one of encoder"):
        tv.figures.score_histograms(model, TEXT, "self")
    with pytest.raises(tv.InputError, match=f"from 0 to {model.info.d_model - 1}"):
        tv.figures.position_waves(model, [9999])


@pytest.mark.parametrize(
    ("edit", "title"),
    [
        (tv.ScaleScores(8), "× 8 (edit)"),
        (tv.Hook("*.scores", lambda value, site: -value), "scores (hook)"),
        (tv.Hook("*.weights", lambda value, site: value.flip(-1)), "softmax (hook)"),
    ],
)
def test_inside_a_head_shows_an_edited_traces_own_weights(model, tmp_path, edit, title):
    model.trace(TEXT, "die Katze", edits=[edit]).save(tmp_path / "trace")
    trace = tv.Trace.load(tmp_path / "trace")
    figure = tv.figures.inside_head(model, trace, "cross", layer=1, head=0, query=1)
    *_, weights = figure.select_traces({"type": "bar"})
    np.testing.assert_allclose(weights.x, trace.attention["cross"][1, 0, 1], atol=1e-5)
    assert title in [annotation.text for annotation in figure.layout.annotations]


@pytest.mark.parametrize(
    "call",
    [
        "trace.saturation('self')",
        "trace.to_bertviz('self')",
        "attention({})",
        "confidence({})",
        "costs(length=0)",
        "curves()",
        "curves('twin-baseline', metrics=[])",
        "gradient_reach(length=0)",
        "inside_head(model, trace, 'cross', 0, None, 0)",
        "layer_times(kernel=0)",
        "normalisation(model, 'dog', 'Cats')",
        "normalisation(model, 'dog', [], padding=-1)",
        "position_similarity()",
        "position_waves(model, 4)",
        "positions(model, length=0)",
        "rotation(d_model=0)",
        "run_saturation()",
        "scale_sweep(keys=0)",
        "smoothing(1.5)",
        "smoothing(classes=1)",
        "survey(model, texts='dog')",
        "twin_curves()",
    ],
)
def test_an_argument_that_can_be_put_right_raises_an_input_error(call, model, trace):
    with pytest.raises(tv.InputError):
        eval(call, vars(tv.figures) | {"model": model, "trace": trace})
