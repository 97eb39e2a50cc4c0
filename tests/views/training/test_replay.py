import pytest
import torch

from transformer_viz.store.runs import Snapshot
from transformer_viz.views.training.replay import Replay, readable


def snapshot(step, planted=(), source_tokens=("▁a", "▁b", "▁c", "</s>")):
    """2 layers of 3 uniform heads, but for each planted (layer, head, key of each row)."""
    maps = torch.full((2, 3, 4, 4), 0.25)
    for layer, head, keys in planted:
        maps[layer, head] = torch.eye(4)[keys]
    return Snapshot(step, "a b c", "", list(source_tokens), ["▁c", "▁b", "▁a", "</s>"], {"cross": maps})


SINK, DIAGONAL, REVERSED = (0, 0, [3, 3, 3, 3]), (0, 1, [0, 1, 2, 3]), (1, 2, [2, 1, 0, 3])


def test_a_step_shows_the_latest_snapshot_not_past_it():
    replay = Replay([snapshot(5), snapshot(10), snapshot(20)])
    assert [replay.at(step).step for step in (0, 10, 19, 99)] == [5, 10, 10, 20]


def test_agreement_finds_the_head_that_learnt_the_task():
    replay = Replay([snapshot(0), snapshot(10, [SINK, DIAGONAL, REVERSED])], task="reverse")
    assert replay.right_alignment().weights.nonzero().tolist() == [[0, 2], [1, 1], [2, 0]]
    assert replay.agreement(0).unique().tolist() == [0.25]
    assert replay.agreement(10)[0].tolist() == pytest.approx([0, 1 / 3, 0.25])
    assert replay.clearest_head("cross") == (1, 2)


def test_without_a_task_the_clearest_head_is_not_a_sink():
    replay = Replay([snapshot(10, [SINK, (1, 0, [0, 0, 0, 0]), DIAGONAL])])
    assert (replay.right_alignment(), replay.clearest_head("cross")) == (None, (0, 1))


def test_no_alignment_is_claimed_when_letters_are_split_into_pieces():
    pieces = ["▁", "a", "▁b", "▁c", "</s>"]
    assert Replay([snapshot(0, source_tokens=pieces)], task="reverse").right_alignment() is None


def test_bytes_that_spell_nothing_are_named_and_repetition_is_cut():
    assert readable("Ein" + "\ufffd\x01 " * 60 + "Hund", 40) == "Ein (stray bytes) Hund"
    assert readable("der " * 60, 7) == "der der…"
