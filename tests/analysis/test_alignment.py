from dataclasses import replace
from pathlib import Path

import pytest
import torch

import transformer_viz as tv
from transformer_viz.analysis.pair_words import as_written, pieces_of_words, words_of
from transformer_viz.cli import main
from transformer_viz.core.trace import Stream
from transformer_viz.generate.translator import Translator
from transformer_viz.views.shared.alignment import aligned_words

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
    assert [row.nonzero().flatten().tolist() for row in pieces_of_words(text.split(), stream)] == words


@pytest.mark.parametrize(
    ("text", "words", "written"),
    [
        ("我爱你。", "我|爱|你|。", "我爱你。"),
        ("我们 爱 你 。", "我们|爱|你|。", "我们爱你。"),
        ("他在 Google 工作3年", "他|在|Google|工|作|3|年", "他在Google工作3年"),
        ("I do n't , for .5 of it .", "I|do|n't|,|for|.5|of|it|.", "I don't, for .5 of it."),
    ],
)
def test_chinese_counts_by_character_unless_it_is_segmented(text, words, written):
    assert (words_of(text), as_written(text)) == (words.split("|"), written)


@pytest.mark.parametrize("chinese", ["我 爱 你 。", "我爱你。"])
def test_the_command_aligns_chinese_with_or_without_spaces(chinese, tmp_path, capsys):
    (tmp_path / "pair").write_text(f"{chinese} ||| I love you .", "utf-8")
    assert main(["align", "--model", "zh-en", "--input", str(tmp_path / "pair")]) == 0
    assert capsys.readouterr().out == "0-0 1-1 2-2 3-3\n"


def test_the_command_traces_long_pairs_one_at_a_time(tiny_folder, tmp_path, monkeypatch, capsys):
    sizes, trace_many = [], Translator.trace_many

    def counted(model, texts, targets):
        sizes.append(len(texts))
        return trace_many(model, texts, targets)

    monkeypatch.setattr(Translator, "trace_many", counted)
    (tmp_path / "pairs").write_text(f"{'a ' * 150}||| a\n" * 2 + "a ||| a\n" * 3)
    assert main(["align", "--model", str(tiny_folder), "--input", str(tmp_path / "pairs")]) == 0
    assert sizes == [1, 1, 3]
    assert len(capsys.readouterr().out.splitlines()) == 5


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
    ribbons, leaders = aligned_words(planted)
    assert ribbons.weights.argmax(1).tolist() == [1, 0, 2]
    assert {voter.rows for voter in leaders} == {"read"}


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
