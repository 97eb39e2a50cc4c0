"""Classifiers against transformers' own pipeline."""

import math

import pytest
import transformers

import transformer_viz as tv
from tests.hugging_face_models import ENCODERS, LABELS, classifier_parts, save
from transformer_viz.views.translate.labels import labels_by_layer

TEXT = "the cat saw the dog"


def opened(folder, *family, **changes):
    parts = classifier_parts(*family, **changes)
    return tv.load(f"hf:{save(folder, *parts, transformers.AutoModelForSequenceClassification)}")


def assert_classifies_as_transformers(model, text, pair):
    pipeline = transformers.pipeline("text-classification", model.name.removeprefix("hf:"), device="cpu")
    for typed, given in ((text, text), (f"{text} [SEP] {pair}", {"text": text, "text_pair": pair})):
        expected = {each["label"]: each["score"] for each in pipeline(given, top_k=None)}
        assert model.classify(typed) == pytest.approx(expected, abs=1e-5)
        assert list(model.classify(typed)) == list(expected)


@pytest.mark.parametrize("family", ENCODERS)
def test_it_gives_the_pipelines_probabilities(tmp_path, family):
    assert_classifies_as_transformers(opened(tmp_path, family), TEXT, "a cat")


@pytest.mark.hub
def test_sst2_finds_a_complaint_negative(real):
    model = real("distilbert/distilbert-base-uncased-finetuned-sst-2-english")
    assert_classifies_as_transformers(model, "The soup was dreadful.", "We left.")
    assert model.classify("The soup was dreadful.")["NEGATIVE"] > 0.99


def test_a_label_is_a_target(tiny_of):
    model = tiny_of("classifier")
    chances, trace = model.classify(TEXT), model.trace(TEXT)
    assert (trace.text, trace.target_rows) == (next(iter(chances)), [0])
    assert trace.target_tokens == [f"▁{trace.text}"]
    scores = model.score([TEXT] * 3, [label.upper() for label in LABELS])
    assert scores == pytest.approx([math.log(chances[label]) for label in LABELS], abs=1e-4)
    assert model.classify(TEXT, [tv.AblateHead("encoder", 0, 0)]) != pytest.approx(chances)


@pytest.mark.parametrize("family", ["bert", "distilbert"])
def test_circuits_explain_one_label_against_another(tmp_path, family):
    model, answers = opened(tmp_path, family), ("positive", "negative")
    chances = model.classify(TEXT)
    difference = math.log(chances["positive"] / chances["negative"])
    assert tv.contributions(model, TEXT, answers).value.sum() == pytest.approx(difference, abs=1e-3)
    assert len(tv.attribute(model, TEXT, answers)) == len(model.source_ids(TEXT))
    assert len(tv.patch(model, TEXT, "the dog saw the dog", answers)) > 0


def test_what_is_no_label_is_refused_with_the_labels(tiny_of):
    model = tiny_of("classifier")
    with pytest.raises(tv.InputError, match="negative, neutral, positive"):
        model.score([TEXT], ["cat"])
    with pytest.raises(tv.InputError, match="differ"):
        tv.contributions(model, TEXT, ("neutral", "Neutral"))
    with pytest.raises(tv.InputError, match="nothing can stand before"):
        tv.contributions(model, TEXT, LABELS[:2], prefix="very")
    with pytest.raises(tv.InputError, match="blank"):
        model.classify(" ")


def test_the_lens_ends_with_the_models_own_probabilities(tiny_of):
    model = tiny_of("classifier")
    last = labels_by_layer(model.trace(TEXT), model).query("layer == 1")
    assert dict(zip(last.label, last.probability, strict=True)) == pytest.approx(
        model.classify(TEXT), abs=1e-5
    )


def test_labels_of_one_name_stay_apart(tmp_path):
    assert set(opened(tmp_path, labels=("a", "b", "a")).classify(TEXT)) == {"a (0)", "b", "a (2)"}


@pytest.mark.parametrize("changes", [{"problem_type": "multi_label_classification"}, {"labels": ("score",)}])
def test_scores_that_are_no_choice_get_no_softmax(tmp_path, changes):
    model = opened(tmp_path, **changes)
    assert model.trace(TEXT).logits is None
    assert "separate scores" in model.info.summary
