"""The sentences are model-written."""

import pytest
import sacrebleu

from transformer_viz.generate.evaluation import bleu_warning, score_corpus


@pytest.mark.parametrize(
    ("reference", "near_miss", "splitting"),
    [
        ("ねこがソファでねています。", "ねこがソファでたべています。", "char"),
        ("東京大学で経済学を研究している。", "東京大学で法律学を研究している。", "char"),
        ("แมวนอนอยู่บนโซฟา", "หมานอนอยู่บนโซฟา", "char"),
        ("ឆ្មាកំពុងដេកលើសាឡុង", "ឆ្កែកំពុងដេកលើសាឡុង", "char"),
        ("我的猫在沙发上睡觉。", "我的猫在沙发上吃饭。", "zh"),
        ("Margaret的猫在睡觉。", "Margaret的猫在吃饭。", "zh"),
        ("우리 고양이는 지금 소파 위에서 잔다.", "우리 고양이는 지금 소파 위에서 논다.", "13a"),
        ("The sign 猫 stands for a cat.", "The sign 猫 stands for a dog.", "13a"),
    ],
)
def test_the_references_script_chooses_the_tokenizer(tiny, reference, near_miss, splitting):
    assert score_corpus([reference], [reference], tiny).bleu == pytest.approx(100)
    scores = score_corpus([near_miss], [reference], tiny)
    assert 0 < scores.bleu == sacrebleu.corpus_bleu([near_miss], [[reference]], tokenize=splitting).score
    assert f"tok:{splitting}" in scores.signature
    assert not bleu_warning([reference])


def test_case_counts_unless_the_model_cannot_see_it(tiny, monkeypatch):
    translations, references = ["die katze sah den hund"], ["Die Katze sah den Hund"]
    assert score_corpus(translations, references, tiny).bleu < 30
    source_ids = tiny.source_ids
    monkeypatch.setattr(tiny, "source_ids", lambda text: source_ids(text.lower()))
    scores = score_corpus(translations, references, tiny)
    assert (scores.bleu, scores.chrf) == pytest.approx((100, 100))
    assert "case:lc" in scores.signature
