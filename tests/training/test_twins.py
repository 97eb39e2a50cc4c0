"""Twins, through the command line."""

import shutil
import sys
from contextlib import suppress

import psutil
import pytest

from tests.quick_training import arguments
from tests.waiting import eventually
from transformer_viz.cli import main
from transformer_viz.store.runs import read_metrics, read_record, read_twins
from transformer_viz.training.by_length import bleu_by_length
from transformer_viz.training.presets import PRESETS
from transformer_viz.training.twins import Study
from transformer_viz.training.variants import VARIANTS, variant_changes


def test_each_twin_differs_from_its_reference_in_one_setting():
    baseline = PRESETS["twin"]
    settings = {name: baseline.changed(**variant_changes(name, baseline)).flat() for name in VARIANTS}
    following = {"one-head": ["d_k", "d_v"], "recurrent": ["d_ff", "positions", "lr_factor"]}
    for name, variant in VARIANTS.items():
        differing = [
            key for key, value in settings[name].items() if value != settings[variant.reference][key]
        ]
        assert sorted(differing) == sorted([*variant.change, *following.get(name, [])])
        assert len(variant.change) == (name != "baseline")


def test_twins_share_their_data_order_and_resume(tmp_path, capsys):
    command = [
        "twins",
        *arguments(tmp_path, "--steps", "4")[1:],
        "--preset",
        "smoke",
        "--variant",
        "unscaled",
    ]
    assert main([*command, "--seeds", "1"]) == 0
    capsys.readouterr()
    assert main([*command, "--seeds", "2"]) == 0
    assert "seed1" not in capsys.readouterr().out
    folders = [run["folder"] for run in read_twins(tmp_path)["runs"]]
    assert folders == ["baseline-seed1", "baseline-seed2", "unscaled-seed1", "unscaled-seed2"]
    baseline, other_seed, unscaled, _ = (read_metrics(tmp_path / folder)[-1] for folder in folders)
    assert baseline["tokens"] == unscaled["tokens"] != other_seed["tokens"]
    assert baseline["loss"] != unscaled["loss"]
    assert main([*command, "--set", "dropout=0.5"]) == 1


def is_alive(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() != psutil.STATUS_ZOMBIE


def test_terminating_parallel_twins_saves_each_run_and_leaves_no_worker_behind(tmp_path):
    command = ["twins", *arguments(tmp_path, "--steps", "100000")[1:], "--preset", "smoke", "--jobs", "2"]
    parent = psutil.Popen([sys.executable, "-m", "transformer_viz", *command])
    eventually(lambda: len(list(tmp_path.glob("*/metrics.jsonl"))) == 2)
    workers = parent.children()
    parent.terminate()
    try:
        assert parent.wait(60) == 130
        assert [read_record(path.parent)["status"] for path in tmp_path.glob("*/run.json")] == ["stopped"] * 2
        assert eventually(lambda: not any(map(is_alive, workers)))
    finally:
        for each in filter(psutil.Process.is_running, workers):
            each.kill()


@pytest.mark.parametrize("option", ["--seeds", "--jobs"])
@pytest.mark.parametrize("number", ["0", "1000000000"])
def test_the_number_of_runs_is_bounded(tmp_path, capsys, option, number):
    assert main(["twins", "--out", str(tmp_path), option, number]) == 1
    assert f"{option} must be between" in capsys.readouterr().err


def test_two_studies_in_one_folder_keep_each_others_results(tmp_path):
    study = Study(PRESETS["smoke"].changed(steps=1, valid_pairs=2, snapshots=0), tmp_path, device="cpu")
    slow = study.run(["baseline"], [1, 2])
    next(slow)
    assert len([*study.run(["unscaled"], [1]), *slow]) == 2
    assert len(read_twins(tmp_path)["runs"]) == 3


def test_all_test_scores_in_a_folder_are_on_the_last_test_set(tmp_path):
    baseline = PRESETS["smoke"].changed(steps=1, valid_pairs=2, snapshots=0)

    def sentences_scored(variant, seed, count):
        study = Study(baseline, tmp_path, [("a b c", "c b a")] * count, "cpu", test_name=f"{count}.tsv")
        fresh = len(list(study.run([variant], [seed])))
        groups = [run.get("test_bleu_by_length", []) for run in read_twins(tmp_path)["runs"]]
        return fresh, [sum(group["sentences"] for group in each) for each in groups]

    assert sentences_scored("baseline", 1, 1) == (1, [1])
    assert sentences_scored("baseline", 1, 1) == (0, [1])
    assert sentences_scored("unscaled", 1, 2) == (2, [2, 2])
    assert sentences_scored("unscaled", 2, 0) == (1, [2, 2, 0])
    assert read_twins(tmp_path)["test"]["data"] == "2.tsv"
    shutil.rmtree(tmp_path / "unscaled-seed1")
    assert sentences_scored("baseline", 1, 3) == (2, [3, 0, 3])


def test_bleu_by_length_scores_each_group_apart_and_keeps_equal_lengths_together(tiny):
    short, long = "the cat saw the dog", "the cat saw the dog and the dog saw the cat"
    groups = bleu_by_length(tiny, [(long, long)] * 2 + [(short, short)] * 3, ["no"] * 2 + [short] * 3)
    assert [(group["sentences"], round(group["bleu"])) for group in groups] == [(3, 100), (2, 0)]
    assert groups[1]["shortest"] == len(tiny.source_ids(long))
