"""A model writes its targets as they were spelt. The sentences are model-written."""

import unicodedata

import pytest
from transformers import AutoTokenizer

import transformer_viz as tv
from tests.quick_training import arguments
from transformer_viz.cli import main
from transformer_viz.data.tokenizer import Tokenizer
from transformer_viz.store.checkpoint import open_tokenizer
from transformer_viz.store.runs import read_record

PAIRS = {
    "hello, who's there?": "你好，你是谁？",
    "a room of five": "一间 5 m² 的房间…",
    "“it’s raining”": "他说：“下雨了。”",
}


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    table, out = tmp_path_factory.mktemp("data") / "pairs.tsv", tmp_path_factory.mktemp("run")
    table.write_text("".join(f"{source}\t{target}\n" for source, target in PAIRS.items()), encoding="utf-8")
    data = ("--train", str(table), "--valid", str(table), "--steps", "80")
    assert main(arguments(out, *data, settings="dropout=0 save_every=80 valid_every=80 snapshots=0")) == 0
    return out


def test_memorised_pairs_come_back_as_spelt_and_score_100_without_a_named_language(run):
    model = tv.load(run)
    assert [translation.text for translation in model.translate_many(list(PAIRS))] == list(PAIRS.values())
    assert read_record(run)["final"]["valid_bleu"] == pytest.approx(100)
    assert model.target_ids("你好，你是谁？") == model.translate("hello, who's there?").ids


def test_a_source_is_evened_out_even_where_the_target_keeps_the_character(run):
    model = tv.load(run)
    assert model.source_ids("ｈello， who’s there？") == model.source_ids("hello, who's there?")
    assert model.source_ids("“it’s raining”") == model.source_ids('"it\'s raining"')


def test_an_export_reads_both_sides_as_we_do(run, tmp_path):
    assert main(["export", "--model", str(run), "--out", str(tmp_path)]) == 0
    ours, theirs = open_tokenizer(run), AutoTokenizer.from_pretrained(tmp_path)
    for text in PAIRS.values():
        encoded = theirs(text, text_target=text)
        assert (encoded.input_ids, encoded.labels) == (ours.encode(text), ours.encode_target(text))
        assert theirs.decode(encoded.labels, skip_special_tokens=True) == text


def test_a_lowercase_vocabulary_keeps_all_but_capitals_spacing_and_decomposed_accents():
    target = "„Größe“\u00a05 m² λόγος می\u200cروم"
    tokenizer = Tokenizer.train(["Size"], 400, True, [target])
    ids = tokenizer.encode_target(unicodedata.normalize("NFD", target))
    assert tokenizer.decode(ids) == "„größe“ 5 m² λόγος می\u200cروم"


def test_a_vocabulary_without_such_characters_reads_both_sides_alike(tokenizer):
    assert tokenizer.target_proto == tokenizer.proto
