import gzip

import pytest

from transformer_viz.core.errors import InputError
from transformer_viz.core.settings import DataConfig
from transformer_viz.data import synthetic
from transformer_viz.data.corpora import find_corpus, read_pairs


@pytest.fixture(autouse=True)
def two_files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "a.en").write_bytes("one\x85more\n\ntab\tinside\n\n\n".encode())
    (tmp_path / "a.de.gz").write_bytes(gzip.compress(b"eins\nzwei\ndrei"))


def test_file_pairs_stay_aligned():
    pairs = [("one\x85more", "eins"), ("", "zwei"), ("tab\tinside", "drei")]
    assert list(read_pairs("a.en,a.de.gz", DataConfig())) == pairs


def test_files_of_unequal_length_are_refused_with_both_counts(tmp_path):
    (tmp_path / "short").write_text("x\n")
    with pytest.raises(InputError, match=r"short has 1 lines, but a.de.gz has 3"):
        list(read_pairs("short,a.de.gz", DataConfig()))


@pytest.mark.parametrize(("spec", "weight"), [("a.en,a.de.gz@2", 2), ("synthetic:copy@.5", 0.5), ("a.en", 1)])
def test_a_suffix_is_the_weight(spec, weight):
    assert find_corpus(spec, DataConfig()).weight == weight


def test_a_file_name_may_hold_a_comma_or_end_like_a_weight(tmp_path):
    (tmp_path / "mine, v@2").write_text("a\tb\n")
    corpus = find_corpus("mine, v@2", DataConfig())
    assert (list(corpus.read()), corpus.weight) == ([("a", "b")], 1)


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ("multi3k", "multi3k does not exist.* multi30k"),
        ("a.en,b.de", "b.de does not exist"),
        (".", "not a regular file"),
        ("a.en,a.en,a.en", "names 3 files"),
        ("a.en@0", "weight"),
        ("a.en@0.00000001", "weight .* from 0.001"),
        ("a.en@-1", "weight"),
        ("synthetic:shuffle", "reverse, copy, sort"),
    ],
)
def test_a_wrong_spec_is_explained(spec, message):
    with pytest.raises(InputError, match=message):
        list(read_pairs(spec, DataConfig()))


@pytest.mark.parametrize(("task", "solve"), [("reverse", reversed), ("copy", list), ("sort", sorted)])
def test_synthetic_tasks_and_their_alignments_are_right(task, solve):
    pairs = list(read_pairs(f"synthetic:{task}", DataConfig()))
    assert pairs == list(read_pairs(f"synthetic:{task}:test", DataConfig(), "valid"))
    assert {len(source.split()) for source, _ in pairs} == set(range(3, 11))
    for source, target in [*pairs, synthetic.example(task)]:
        letters = source.split()
        assert len(set(letters)) == len(letters)
        assert (
            target.split() == list(solve(letters)) == [letters[i] for i in synthetic.alignment(task, source)]
        )
