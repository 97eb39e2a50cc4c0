"""Each command that reads a table says how."""

import pytest

from tests.quick_training import arguments
from transformer_viz.cli import main


@pytest.mark.parametrize("command", ["train", "twins", "evaluate"])
def test_the_columns_and_the_first_pair_are_printed(command, tmp_path, tiny_folder, capsys):
    table = tmp_path / "pairs.csv"
    table.write_text("id,target,source\n1,b a,a b\n2,c b,b c\n")
    quick = arguments(tmp_path / "out", "--steps", "1", "--preset", "smoke")[1:]
    options = {
        "train": [*quick, "--valid", str(table)],
        "twins": [*quick, "--test", str(table), "--variant", "baseline", "--seeds", "1"],
        "evaluate": ["--model", str(tiny_folder), "--data", str(table)],
    }
    assert main([command, *options[command]]) == 0
    said = "source in column 3 (source), target in column 2 (target). First pair: “a b” → “b a”"
    assert f"Read {table}: {said}" in "".join(capsys.readouterr())
