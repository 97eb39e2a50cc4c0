import pytest

from transformer_viz.app.subjects import describe, file_stem


@pytest.mark.parametrize(
    ("models", "heads", "about", "stem"),
    [
        (
            ["en-de"],
            [("cross", 4, 0)],
            "en-de · Cross-attention · Layer 4, head 0",
            "en-de_map_cross_layer4-head0",
        ),
        (["hf:google-t5/t5-small"], [(None, 0, None)], "t5-small · Layer 0", "t5-small_map_layer0"),
        (["/home/me/runs/my <run>/"], [], "my <run>", "my-run-_map"),
        ([], [], "", "map"),
        (
            ["a", "b"],
            [("encoder", 1, 2), ("encoder", 3, 4)],
            "a · b · Encoder self-attention · Layer 1, head 2 · Layer 3, head 4",
            "a_b_map_encoder_layer1-head2_layer3-head4",
        ),
    ],
)
def test_a_download_names_its_models_and_heads_but_no_folder(models, heads, about, stem):
    assert describe(models, heads) == about
    assert file_stem("map", models, heads) == stem
