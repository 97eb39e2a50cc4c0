import csv
import io

import pandas as pd

from transformer_viz.app.spreadsheet import to_csv


def read(table):
    return list(csv.reader(io.StringIO(to_csv(table).decode("utf-8-sig"))))


def test_formulas_are_inert_in_cells_and_labels_but_numbers_stay_numbers():
    table = pd.DataFrame({"=a": ["=1+1", " @x", "Größe, 注意力"], "n": [-1.5, 2, 3]}, index=["+r", "-s", "t"])
    assert read(table) == [
        ["", "'=a", "n"],
        ["'+r", "'=1+1", "-1.5"],
        ["'-s", "' @x", "2"],
        ["t", "Größe, 注意力", "3"],
    ]


def test_row_labels_are_written_only_when_they_say_something():
    table = pd.DataFrame({"a": [7]})
    assert read(table) == [["a"], ["7"]]
    assert read(table.rename_axis("step")) == [["step", "a"], ["0", "7"]]
