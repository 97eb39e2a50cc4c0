"""Maps from any model: their labels, figures and saved page."""

import re
from pathlib import Path

import numpy as np
import pytest
import torch
from PIL import Image
from torch import nn

import transformer_viz as tv

SOURCE, TARGET = ["the", "dog", "##s", "[SEP]"], ["<s>", "die", "Hunde"]


def watched(target=TARGET):
    torch.manual_seed(0)
    model, length = nn.Transformer(8, 2, 2, 3, 8, batch_first=True).eval(), len(target)
    mask = model.generate_square_subsequent_mask(length)
    return tv.watch(model, torch.randn(2, len(SOURCE), 8), torch.randn(2, length, 8), tgt_mask=mask)


def drawn(figure):
    (cells,) = figure.select_traces({"type": "heatmap"})
    return cells.z, list(figure.layout.yaxis.ticktext), list(figure.layout.xaxis.ticktext)


@pytest.mark.parametrize("target", [TARGET, [*TARGET, "bellen"]], ids=["shorter", "as long"])
def test_each_kind_gets_its_own_weights_and_tokens(target):
    maps = watched(target).with_tokens(SOURCE, target, item=1)
    source, read = ["the", "dog", "·s", "[SEP]"], ["&lt;s&gt;", *target[1:]]
    for kind, name, labels in (
        ("encoder", "encoder.layers.1.self_attn", (source, source)),
        ("decoder", "decoder.layers.1.self_attn", (read, read)),
        ("cross", "decoder.layers.1.multihead_attn", (read, source)),
    ):
        for figure in (tv.figures.attention(maps, kind, 1, 0), tv.figures.attention(maps, name, head=0)):
            weights, *ticks = drawn(figure)
            np.testing.assert_array_equal(weights, maps[name][1, 0])
            assert tuple(ticks) == labels
    assert drawn(tv.figures.attention(maps, words=True, hide_special=True))[2] == ["the", "dogs"]
    assert drawn(tv.figures.overview(maps))[1:] == (["layer 0", "layer 1", "layer 2"], ["head 0", "head 1"])


def test_plain_weights_are_drawn_too():
    weights = torch.rand(1, 2, 3, 4, requires_grad=True)
    for given in (
        weights,
        weights[0],
        weights[0, 0].detach().numpy(),
        tv.AttentionMaps([weights, 1 - weights]),
    ):
        shown, queries, keys = drawn(tv.figures.attention(given, head=0))
        np.testing.assert_array_equal(shown, weights[0, 0].detach())
        assert (queries, keys) == (["0", "1", "2"], ["0", "1", "2", "3"])
    assert len(tv.figures.attention({"a": weights, "b": tv.AttentionMaps(weights)}, lines=True).data) > 2
    assert tv.figures.overview(weights).data


def test_heads_that_are_modules_of_their_own_make_one_layer():
    maps = {
        f"blocks.{layer}.heads.{head}": torch.full((2, 2), layer + head / 4)
        for layer in (0, 1)
        for head in (0, 1, 2)
    }
    (stack,) = tv.AttentionMaps(maps).stacks().values()
    assert stack.weights[..., 0, 0].tolist() == [[0, 0.25, 0.5], [1, 1.25, 1.5]]


def test_the_saved_page_has_every_head_needs_nothing_and_keeps_text_as_text(tmp_path):
    maps = watched().with_tokens(["<img src=x>", "$a$", "狗", "b"], TARGET)
    maps.save(tmp_path / "maps.html")
    page = (tmp_path / "maps.html").read_text("utf-8")
    for html in (page, maps._repr_html_()):
        assert html.count("data:image/png") == 2 * (2 + 3 + 3) and "狗" in html
        assert not any(each in html for each in ("<img", "$a$", "<script", "http:", "https:"))


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: watched().with_tokens(["a", "b"]), "2 entries, but these maps have 3, 4"),
        (lambda: watched().with_tokens("abcd"), "takes a list"),
        (lambda: watched().with_tokens(SOURCE, item=2), "from 0 to 1"),
        (lambda: tv.figures.attention(watched(), "self"), r"one of encoder\.layers\.\*\.self_attn"),
        (lambda: tv.AttentionMaps(torch.ones(3)), r"not \[3\]"),
        (lambda: tv.AttentionMaps((None, None)), "not NoneType"),
        (lambda: tv.figures.patches(torch.ones(1, 120), Image.new("L", (4, 4))), "Give grid"),
        (lambda: tv.figures.patches(torch.eye(4), torch.ones(3, 4, 4)), "PIL image"),
    ],
)
def test_bad_input_names_its_cause(call, cause):
    with pytest.raises(tv.InputError, match=cause):
        call()


def test_patches_lie_row_by_row_after_the_class_token():
    weights = torch.eye(7).roll(1, 1) * 0.5  # query 2 looks at key 3, which is the third patch
    figure = tv.figures.patches(weights, np.zeros((20, 30, 3), np.uint8), query=2, grid=(2, 3))
    assert figure.data[0].z.tolist() == [[0, 0, 0.5], [0, 0, 0]]
    (own,), (image,) = figure.layout.shapes, figure.layout.images
    assert (own.x0, own.y0) == (0.5, -0.5) and (image.sizex, image.sizey) == (3, 2)
    assert "50%" in figure.layout.title.text


@pytest.mark.hub
def test_the_manuals_vision_transformer_gives_transformers_own_maps():
    from huggingface_hub import snapshot_download

    try:
        snapshot_download("google/vit-base-patch16-224", allow_patterns=["config.json", "model.safetensors"])
    except OSError as error:
        pytest.skip(str(error))
    manual = (Path(__file__).parents[3] / "docs" / "build.md").read_text("utf-8")
    (block,) = (
        each for each in re.findall(r"```python\n(.*?)```", manual, re.DOTALL) if "google/vit-base" in each
    )
    names = {"tv": tv, "torch": torch}
    with torch.no_grad():
        exec(block, names)
        names["vit"].set_attn_implementation("eager")
        theirs = names["vit"](names["pixels"], output_attentions=True).attentions
    torch.testing.assert_close(list(names["seen"].values()), list(theirs), atol=1e-4, rtol=0)
    figure = tv.figures.patches(names["seen"], names["image"], layer=11)
    np.testing.assert_allclose(figure.data[0].z, theirs[11][0, :, 0, 1:].mean(0).view(14, 14), atol=1e-5)
    assert theirs[2][0, 7, 0, 1:].view(14, 14)[2:7, 7:13].sum() > 0.75  # the disc, as the manual says
