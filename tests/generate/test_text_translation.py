from dataclasses import replace

import pytest

import transformer_viz as tv
from transformer_viz.core.settings import About
from transformer_viz.generate.text_translation import TextWarning, assemble, read_text
from transformer_viz.store.checkpoint import Checkpoint


def test_sentences_are_joined_again_with_their_markers_and_lines(en_de):
    door, sit = (en_de.translate(one).text for one in ("Open the door.", "Sit down."))
    result = en_de.translate_text("1. OPEN THE DOOR. 2. Sit down.\n...")
    assert result.text == f"1. {door} 2. {sit}\n..."
    assert (result.sentences[0].typed, result.sentences[0].read) == ("OPEN THE DOOR.", "Open the door.")
    assert result.warnings == []


def test_chinese_is_joined_without_spaces(make_checkpoint):
    checkpoint = Checkpoint.open(folder := make_checkpoint())
    replace(checkpoint, about=About("en", "zh")).save(folder)
    written = [tv.Translation(text, [], [], [], 0.0) for text in ("猫睡了。", "", "狗跑了。")]
    model = tv.load(folder)
    sentences = read_text(model, "the cat sleeps. 你好。the dog runs.")
    assert assemble(model, sentences, written).text == "猫睡了。你好。狗跑了。"


@pytest.mark.parametrize("text", ["-", "...", "?!", "🙂", ""])
def test_text_without_words_passes_through(tiny, text):
    result = tiny.translate_text(text)
    assert (result.text, result.warnings) == (text, [])


def test_warnings_name_their_sentence_and_values(tiny):
    written = [
        tv.Translation("28", ["▁28"], [], [], 0.0),
        tv.Translation("<unk>tes", ["<unk>", "tes"], [], [], 0.0, complete=False),
    ]
    warnings = assemble(tiny, read_text(tiny, "a cat 283\na dog"), written).warnings
    assert warnings == [
        TextWarning("unseen", ("2", "8", "3"), 0),
        TextWarning("number", ("283",), 0),
        TextWarning("unknown-token", (), 1),
        TextWarning("cut", (), 1),
    ]


@pytest.mark.parametrize(
    ("text", "cause"),
    [(["a"], "list"), ("\ud800", "UTF-8"), ("a. " * 30_000, "bytes")],
    ids=["list", "surrogate", "long"],
)
def test_bad_text_is_refused(tiny, text, cause):
    with pytest.raises(tv.InputError, match=cause):
        tiny.translate_text(text)
