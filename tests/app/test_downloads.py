from dataclasses import replace

import pytest

import transformer_viz as tv
from transformer_viz.app.plain_view import PlainView
from transformer_viz.app.subjects import Subject, describe, file_stem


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


def test_a_download_names_its_sentences_edits_and_options(tiny):
    plain = PlainView.of(tiny, "THE DOG SLEEPS")
    edited = replace(plain, edits=(tv.AblateHead("cross", 1, 0),), target="Der Hund")
    subjects = [Subject.of(edited), Subject.of(plain.of_text("A cat."))]
    assert describe(["m"], [], subjects, ["whole words"]).splitlines() == [
        "m · whole words",
        f"“{plain.text}” · Edited: cross layer 1 head 0 off · your translation “Der Hund”",
        "“A cat.”",
    ]
    assert file_stem("map", ["m"], [], subjects[1:], ["whole words"]) == "m_map_A-cat_whole-words"
    assert file_stem("map", ["m"], [], subjects[:1]).startswith("m_map_edited-cross.1.0-yours_")


def test_long_names_are_cut_and_still_differ():
    texts = ["我" * 300 + "。", "我" * 300 + "？"]
    stems = {
        file_stem("map", ["m" * 99] * 3, [], [Subject("m", text)], ["o" * 99, "p" * 99]) for text in texts
    }
    assert len(stems) == 2 and all(len(stem.encode()) <= 105 for stem in stems)
