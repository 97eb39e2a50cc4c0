from dataclasses import replace
from pathlib import Path

import pytest
import torch

import transformer_viz as tv
from transformer_viz.analysis.word_links import pieces_of_words
from transformer_viz.cli import main
from transformer_viz.core.trace import Stream

PAIRS = Path(__file__).parents[2] / "benchmarks" / "word_links"


@pytest.mark.parametrize(
    ("text", "tokens", "words"),
    [
        ("a  Größe ,", "▁a ▁Gr <0xC3> <0xB6> ße ▁ ,", [[0], [1, 2, 3, 4], [6]]),
        ("L’ eau « x", "▁l ' ▁eau ▁ <unk> ▁x", [[0, 1], [2], [4], [5]]),
        ("a \u200b b", "▁a ▁b", [[0], [], [1]]),
        ("我 们 好", "▁我们 好", [[0], [0], [1]]),
    ],
)
def test_tokens_find_their_words_however_the_tokenizer_respells_them(text, tokens, words):
    pieces = [*tokens.split(), "</s>"]
    stream = Stream([0] * len(pieces), pieces, [piece == "</s>" for piece in pieces])
    assert [row.nonzero().flatten().tolist() for row in pieces_of_words(text, stream)] == words


@pytest.fixture(scope="module")
def planted(tiny):
    """Every head looks at the source of the token read, but for one sink. The words swap: 0-1 1-0 2-2."""
    trace = tiny.trace("der die the", "die der the")
    assert len(trace.source_ids) == len(trace.target_ids) == 4
    weights = torch.eye(4)[[3, 1, 0, 2]].repeat(2, 1, 1)
    sites = {f"decoder.{layer}.cross.weights": weights.clone() for layer in range(2)}
    sites["decoder.0.cross.weights"][0] = torch.eye(4)[0]
    return replace(trace, sites=trace.sites | sites)


def test_heads_that_look_a_step_late_still_give_the_right_links(planted):
    assert tv.align(planted) == [(0, 1), (1, 0), (2, 2)]
    assert str(tv.align(planted)) == "0-1 1-0 2-2"


def test_the_scores_are_och_and_neys(planted):
    table = tv.alignment_error([planted], ["1-2 2p1 1-1 3?2 2-3"], one_based=True)
    # Of three links, one is sure and two are possible; the gold has three sure ones.
    expected = pytest.approx([2 / 3, 1 / 3, 1 - (1 + 2) / (3 + 3)])
    assert table.loc[0, ["precision", "recall", "aer"]].tolist() == expected
    assert table.set_index(["layer", "head", "rows"]).loc[1, 0, "read"].tolist() == expected
    assert len(table) == 1 + 2 * 2 * 2


def test_single_words_and_blank_targets_align_but_a_decoder_does_not(copier, tiny_of):
    assert tv.align(copier.trace("der", "der")) == [(0, 0)]
    assert tv.align(copier.trace("der", "")) == []
    with pytest.raises(tv.InputError, match="translator's trace"):
        tv.align(tiny_of("gpt2").trace("a cat"))


def test_the_command_meets_its_goal_on_pairs_that_it_was_not_tuned_on(capsys):
    files = ["--input", str(PAIRS / "test.txt"), "--gold", str(PAIRS / "test.gold")]
    assert main(["align", "--model", "en-fr", *files]) == 0
    printed = capsys.readouterr()
    gold = [line.split() for line in (PAIRS / "test.gold").read_text().splitlines()]
    found = [line.split() for line in printed.out.splitlines()]
    hits = sum(
        2 * (link in links) + (link.replace("-", "p") in links)
        for line, links in zip(found, gold, strict=True)
        for link in line
    )
    error = 1 - hits / (sum(map(len, found)) + sum("-" in link for links in gold for link in links))
    assert error < 0.25
    assert printed.err.splitlines()[1].split()[::3] == ["aligner", f"{error:.1%}"]


def test_lines_and_tables_give_the_same_links_and_blank_pairs_keep_their_line(copier, tmp_path, capsys):
    (tmp_path / "pairs.txt").write_text("der die ||| der die\n\na |||\n")
    (tmp_path / "pairs.csv").write_text("de,en\nder die,der die\n,a\n")
    expected = str(tv.align(copier.trace("der die", "der die")))
    for name, blanks in {"pairs.txt": 2, "pairs.csv": 1}.items():
        assert main(["align", "--model", str(copier.info.folder), "--input", str(tmp_path / name)]) == 0
        assert capsys.readouterr().out.splitlines() == [expected, *[""] * blanks]


@pytest.mark.parametrize(
    ("pairs", "gold", "message"),
    [
        ("a ||| a\nb b", "0-0\n0-0", "line 2: a pair needs one |||"),
        ("a ||| a", "0-0\n0-0", "it has 2 for 1"),
        ("a ||| a", "1-1", "line 1: The link 1-1 lies outside"),
        ("a ||| a", "0:0", "not a link"),
        ("a ||| " + "a " * 40, "0-0", "the limit is 32"),
    ],
)
def test_bad_files_are_refused_before_any_output(copier, tmp_path, capsys, pairs, gold, message):
    (tmp_path / "pairs").write_text(pairs)
    (tmp_path / "gold").write_text(gold)
    files = ["--input", str(tmp_path / "pairs"), "--gold", str(tmp_path / "gold")]
    assert main(["align", "--model", str(copier.info.folder), *files]) == 1
    printed = capsys.readouterr()
    assert message in printed.err
    assert not printed.out
