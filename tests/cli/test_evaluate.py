import json
import unicodedata
from pathlib import Path

import pytest
import sacrebleu

from transformer_viz.cli import main
from transformer_viz.generate.translator import Translation, Translator

SOURCES = ["the cat saw a dog", "", "a big red dog runs"]


@pytest.fixture
def evaluate(tiny_folder, capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(arguments="--source source --reference reference --json", **files):
        for name, lines in files.items():
            Path(name).write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")
        status = main(["evaluate", "--model", str(tiny_folder), *arguments.split()])
        out, err = capsys.readouterr()
        assert status == (0 if out else 1)
        return json.loads(out) if out.startswith("{") else out or err

    return run


@pytest.fixture
def echoing(monkeypatch):
    """The model answers with its input, so a test can choose the translations."""

    def echo(self, texts, *_, **__):
        return [Translation(text, [], [], [], 0.0) for text in texts]

    monkeypatch.setattr(Translator, "predict_many", echo)


def test_scores_are_sacrebleus_of_translations_made_without_the_reference(evaluate, tiny):
    translations = [tiny.translate(source).text for source in SOURCES]
    for references in (
        [text[: len(text) // 2] for text in translations],
        ["die Katze", "ein Hund", "der Hund"],
    ):
        scores = evaluate(source=SOURCES, reference=references)
        assert scores["bleu"] == pytest.approx(sacrebleu.corpus_bleu(translations, [references]).score)
        assert scores["chrf"] == pytest.approx(sacrebleu.corpus_chrf(translations, [references]).score)
        assert "case:mixed|eff:no|tok:13a" in scores["signature"]
    assert evaluate(reference=translations)["chrf"] == pytest.approx(100)


def test_a_table_scores_as_two_files_do(evaluate, echoing):
    sources, references = ["der Hund läuft sehr schnell heim"], ["der Hund läuft sehr schnell weg"]
    expected = evaluate(source=sources, reference=references)
    assert expected["bleu"] == pytest.approx(100 * (5 / 6 * 4 / 5 * 3 / 4 * 2 / 3) ** 0.25)
    row = f"{unicodedata.normalize('NFD', references[0])}\t{sources[0]}"
    assert evaluate("--data table --json", table=["German\tEnglish", row]) == expected
    assert evaluate("--data table --columns 2,1 --json", table=[row]) == expected
    assert evaluate("--data source,reference").startswith(f"BLEU  75.98  {expected['signature']}\nchrF")


def test_a_corpus_name_means_its_test_split(evaluate, echoing):
    scores = evaluate("--data synthetic:copy --json")
    assert (scores["sentences"], round(scores["bleu"])) == (200, 100)


def test_chinese_references_are_split_into_characters(evaluate, echoing):
    translations, references = ["我的猫在沙发上睡觉。"], ["我的猫在沙发上吃饭。"]
    scores = evaluate(source=translations, reference=references)
    assert "tok:zh" in scores["signature"]
    assert 50 < scores["bleu"] == sacrebleu.corpus_bleu(translations, [references], tokenize="zh").score


def test_references_too_short_for_bleu_get_a_warning(tiny_folder, tmp_path, capsys, echoing):
    for reference, warns in (("die rote Katze", True), ("die rote Katze läuft", False)):
        (tmp_path / "table").write_text(f"the red cat\t{reference}\n")
        assert main(["evaluate", "--model", str(tiny_folder), "--data", str(tmp_path / "table")]) == 0
        assert ("perfect translation scores 0" in capsys.readouterr().err) == warns


@pytest.mark.parametrize(
    ("source", "reference", "message"),
    [
        (["a", "b"], ["x"], "source has 2 lines, but reference has 1"),
        ([], [], "no sentence"),
        ([""], [""], "no sentence"),
        (["a", "cat " * 600], ["x", "y"], "source, line 2: The text has"),
    ],
)
def test_files_that_cannot_be_scored_are_explained(evaluate, source, reference, message):
    assert message in evaluate(source=source, reference=reference)


@pytest.mark.parametrize("arguments", ["", "--source a", "--source a --reference b --data c"])
def test_the_test_set_is_named_one_way(evaluate, arguments):
    assert "either --source and --reference, or --data" in evaluate(arguments)


def test_a_test_set_in_other_languages_gets_a_warning(tiny_folder, tmp_path, capsys, echoing):
    for language, warns in (("de", False), ("fr", True)):
        (tmp_path / "table").write_text(f"en\t{language}\nthe cat\tle chat\n")
        assert main(["evaluate", "--model", str(tiny_folder), "--data", str(tmp_path / "table")]) == 0
        assert ("is en-fr, but the model translates en-de" in capsys.readouterr().err) == warns


def test_scoring_a_model_on_its_training_data_gets_a_warning(tiny_folder, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    for name, word in (("a.en", "cat"), ("a.de", "Katze"), ("b.en", "dog"), ("b.de", "Hund")):
        Path(name).write_text(f"{word}\n")
    tuning = ["--train", "a.en,a.de", "--valid", "b.en,b.de", "--set", f"init_from={tiny_folder}"]
    assert main(["train", "--out", "run", "--steps", "1", *tuning]) == 0
    for data, warns in (
        ("--data a.en,a.de", True),
        ("--source a.en --reference a.de", True),
        ("--data b.en,b.de", False),
    ):
        assert main(["evaluate", "--model", "run", "--beam", "1", *data.split()]) == 0
        assert ("was trained on a.en,a.de" in capsys.readouterr().err) == warns
