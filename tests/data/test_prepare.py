import hashlib
import re
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from transformer_viz.core.errors import InputError
from transformer_viz.core.settings import DataConfig
from transformer_viz.data import prepare as preparing
from transformer_viz.data.prepare import prepare
from transformer_viz.data.selection import casual_source

NUMBERED = [(f"The cat {n} runs.", f"Die Katze {n} läuft.") for n in range(200)]


@pytest.fixture(autouse=True)
def empty_cache(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("TRANSFORMER_VIZ_CACHE", str(tmp_path / "cache"))


def table(name, pairs):
    Path(name).write_text("".join(f"{source}\t{target}\n" for source, target in pairs), encoding="utf-8")
    return name


def config(train, valid=None, **settings):
    validation = () if valid is None else (table("valid.tsv", valid),)
    return DataConfig(train=(table("train.tsv", train),), valid=validation, **settings)


def decoded(data):
    def side(sentences):
        return [
            data.tokenizer.decode(ids.tolist()) for ids in np.split(sentences.ids, sentences.offsets[1:-1])
        ]

    return list(zip(side(data.train.source), side(data.train.target), strict=True))


def test_corpora_are_mapped_from_disk_in_order_with_their_weights(tokenizer, monkeypatch):
    monkeypatch.setattr(preparing, "_CHUNK_PAIRS", 7)
    specs = (table("a.tsv", NUMBERED[:20]) + "@2", table("b.tsv", NUMBERED[20:30]) + "@0.5")
    data = prepare(DataConfig(train=specs, valid=(table("v.tsv", NUMBERED[30:32]),)), 999, tokenizer)
    assert (decoded(data), data.valid) == (NUMBERED[:30], NUMBERED[30:32])
    assert data.train.weights.tolist() == [2] * 20 + [0.5] * 10
    assert isinstance(data.train.source.ids, np.memmap)
    assert (data.train.target.ids[data.train.target.offsets[1:] - 1] == tokenizer.eos_id).all()
    assert data.tokenizer.proto == tokenizer.proto
    names = ("a.tsv", "b.tsv", "v.tsv")
    assert data.checksums == {name: hashlib.sha256(Path(name).read_bytes()).hexdigest() for name in names}


def test_the_report_accounts_for_every_pair(tokenizer):
    faulty = [("Alone.", ""), ("Words.", "@@"), ("cat " * 40, "Katze"), ("THE DOG!", "Der Köter.")]
    valid = [("The dog.", "Der Hund."), ("", "Leer."), ("Dogs.", "Hund " * 40)]
    data = prepare(config(NUMBERED[:5] + faulty, valid, max_tokens=40), 0, tokenizer)
    assert (decoded(data), data.valid) == (NUMBERED[:5], valid[:1])
    assert data.report == {
        "pairs read": 9,
        "dropped: a side is empty": 1,
        "dropped: only one side has words": 1,
        "dropped: longer than 40 tokens": 1,
        "dropped: the source is in the validation set": 1,
        "pairs kept": 5,
        "dropped from validation: a side is empty": 1,
        "dropped from validation: longer than 40 tokens": 1,
        "validation pairs": 1,
    }


def test_a_derived_validation_set_shares_no_sentence_with_training(tokenizer):
    rephrased = [(source.upper().replace(".", "!"), f"Anders {target}") for source, target in NUMBERED]
    retranslated = [(f"Look, {source}", target.lower().rstrip(".")) for source, target in NUMBERED]
    data = prepare(config(NUMBERED + rephrased + retranslated, casual_share=0.5), 0, tokenizer)

    def sentences(pairs):
        return {tuple(re.findall(r"\w+", sentence.lower())) for pair in pairs for sentence in pair}

    assert len(data.valid) == 20
    assert len(data.train) > 500
    assert not sentences(decoded(data)) & sentences(data.valid)


def test_the_derived_validation_set_is_capped_and_ignores_the_order_of_lines(tokenizer):
    pairs = [(f"a{n}", f"b{n}") for n in range(21_000)]
    forwards, backwards = (prepare(config(rows), 0, tokenizer).valid for rows in (pairs, pairs[::-1]))
    assert len(forwards) == 1000
    assert forwards == backwards[::-1]


def test_validating_on_the_training_data_is_allowed_and_reported(tokenizer):
    data = prepare(config(NUMBERED[:3], NUMBERED[:3]), 0, tokenizer)
    assert decoded(data) == data.valid == NUMBERED[:3]
    assert data.report["kept, though the source is in the validation set"] == 3


def test_the_vocabulary_is_joint_and_learnt_from_training_text_alone():
    tokenizer = prepare(config(NUMBERED, [("Жук.", "Käfer.")], lowercase=True), 400).tokenizer
    assert tokenizer.tokens(tokenizer.encode("CAT Katze")) == ["▁cat", "▁katze", "</s>"]
    assert tokenizer.unseen_characters("Жук läuft") == "жук"


def test_a_sampled_vocabulary_is_the_same_every_time(monkeypatch):
    monkeypatch.setattr(preparing, "_VOCABULARY_PAIRS", 50)
    settings = config([(f"a {chr(0x4E00 + n)}", f"b {n}") for n in range(200)], [("c", "d")])
    first = prepare(settings, 400)
    monkeypatch.setenv("TRANSFORMER_VIZ_CACHE", "another")
    np.random.seed(1)
    assert prepare(settings, 400).tokenizer.proto == first.tokenizer.proto
    assert sum(not first.tokenizer.unseen_characters(chr(0x4E00 + n)) for n in range(200)) == 50


def test_each_synthetic_letter_is_one_piece():
    data = prepare(DataConfig(train=("synthetic:sort",)), 1000)
    assert set(data.train.source.lengths) == set(range(4, 12))


def test_the_cache_follows_content_and_settings_but_not_names(tokenizer):
    def stored(spec, **settings):
        return prepare(DataConfig(train=(spec,), **settings), 0, tokenizer).train.source.ids.filename

    first = stored(table("a.tsv", NUMBERED))
    written = Path(first).stat().st_mtime_ns
    assert stored(table("b.tsv", NUMBERED)) == first
    assert Path(first).stat().st_mtime_ns == written
    others = [stored("a.tsv@2"), stored("a.tsv", columns=("2", "1")), stored(table("a.tsv", NUMBERED[1:]))]
    assert len({first, *others}) == 4


@pytest.mark.parametrize(
    ("pairs", "settings", "message"),
    [
        ([], {}, "train.tsv holds no training pair"),
        (NUMBERED, {"valid": []}, "valid.tsv holds no validation pair"),
        (NUMBERED[:1] * 50, {}, "too few different pairs"),
        (NUMBERED, {"max_tokens": 2}, "Every training pair is longer than 2 tokens"),
    ],
    ids=["empty", "empty validation", "one pair", "all too long"],
)
def test_data_that_leaves_nothing_is_explained(tokenizer, pairs, settings, message):
    with pytest.raises(InputError, match=message):
        prepare(config(pairs, **settings), 0, tokenizer)


def test_casual_copies_keep_the_target_and_half_lose_their_capitals(tokenizer):
    pairs = [(f"The cat {n} runs?!", f"Katze {n}?") for n in range(1000)]
    data = prepare(config(pairs, NUMBERED[-1:], casual_share=0.2), 0, tokenizer)
    copies = set(decoded(data)) - set(pairs)
    assert 160 < len(copies) == data.report["casual copies added"] < 240
    assert all(re.fullmatch(rf"[Tt]he cat {target[6:-1]} runs", source) for source, target in copies)
    assert 0.4 < np.mean([source.islower() for source, _ in copies]) < 0.6


@pytest.mark.parametrize(("source", "casual"), [("你好吗？", "你好吗"), ("ça va ?", "ça va"), ("ok", None)])
def test_casual_copies_lose_any_final_punctuation(source, casual):
    assert casual_source(source, "target", 1) == casual


@given(st.text(st.characters(codec="utf-8")), st.floats(0, 1))
def test_a_casual_copy_is_never_blank_or_a_duplicate(source, share):
    assert casual_source(source, "target", share) not in ("", source)
