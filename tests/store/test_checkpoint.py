import json
import shutil
from pathlib import Path

import pytest
import torch

import transformer_viz as tv
from transformer_viz.cli import main
from transformer_viz.store.checkpoint import Checkpoint, load_tensors, save_tensors
from transformer_viz.store.runs import read_metrics, read_record, read_snapshots

FORMAT_1 = Path(__file__).parents[1] / "fixtures" / "format-1"


@pytest.fixture
def folder(tiny_folder, tmp_path):
    return shutil.copytree(tiny_folder, tmp_path / "copy")


def test_half_precision_keeps_the_weights_to_its_accuracy(folder, tmp_path):
    original = Checkpoint.open(folder)
    original.save(tmp_path / "half", half=True)
    reopened = Checkpoint.open(tmp_path / "half")
    torch.testing.assert_close(reopened.model.state_dict(), original.model.state_dict(), atol=1e-6, rtol=1e-3)
    assert (reopened.about, reopened.model.config) == (original.about, original.model.config)


@pytest.mark.parametrize("name", ["config.json", "model.safetensors", "tokenizer.model"])
@pytest.mark.parametrize("damage", ["missing", "empty", "truncated"])
def test_a_damaged_file_is_named(folder, name, damage):
    content = (folder / name).read_bytes()
    (folder / name).unlink()
    if damage != "missing":
        (folder / name).write_bytes(content[: len(content) // 2] if damage == "truncated" else b"")
    with pytest.raises(tv.InputError, match=name):
        tv.load(folder)


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda config: config.update(format_version=99), "newer"),
        (lambda config: config["model"].update(d_model=65_536, d_ff=65_536), "the limit is"),
        (lambda config: config["model"].update(encoder_layers=4), "not the model"),
        (lambda config: config["model"].update(wings=2), "wings"),
        (lambda config: config.pop("model"), "lacks 'model'"),
        (lambda config: config.update(model_type="t5"), "open it as hf:"),
    ],
)
def test_a_config_that_does_not_fit_is_refused(folder, edit, message):
    config = json.loads((folder / "config.json").read_text())
    edit(config)
    (folder / "config.json").write_text(json.dumps(config))
    with pytest.raises(tv.InputError, match=message):
        tv.load(folder)


def test_weights_that_are_not_numbers_are_refused(folder):
    weights = {
        name: tensor * torch.nan for name, tensor in load_tensors(folder / "model.safetensors").items()
    }
    save_tensors(folder / "model.safetensors", weights)
    with pytest.raises(tv.InputError, match="not finite"):
        tv.load(folder)


def test_an_unknown_name_lists_the_shipped_models():
    with pytest.raises(tv.InputError, match="en-de"):
        tv.load("en-xx")


def test_format_1_opens_whole():
    expected = json.loads((FORMAT_1 / "expected.json").read_text())
    trace = tv.load(FORMAT_1).trace(expected["source"], expected["target"])
    assert trace.log_probs.tolist() == pytest.approx(expected["log_probs"], abs=1e-4)
    assert read_record(FORMAT_1)["status"] == "finished"
    assert [row["step"] for row in read_metrics(FORMAT_1)] == [1, 10, 20]
    assert read_snapshots(FORMAT_1)[-1].attention["cross"].shape[:2] == (1, 2)


def test_a_format_1_run_resumes(tmp_path, capsys):
    run = shutil.copytree(FORMAT_1, tmp_path / "run")
    assert main(["train", "--out", str(run), "--resume", "--steps", "22"]) == 0
    assert "Resuming at step 20." in capsys.readouterr().out
    assert read_metrics(run)[-1]["step"] == 22
