from pathlib import Path

import nbformat
from nbclient import NotebookClient

EXAMPLE = Path(__file__).parents[1] / "docs" / "example.ipynb"


def test_the_example_notebook_is_clean_and_runs(tmp_path, monkeypatch):
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path))
    notebook = nbformat.read(EXAMPLE, as_version=4)
    code = [cell for cell in notebook.cells if cell.cell_type == "code"]
    assert not any(cell.outputs for cell in code)
    NotebookClient(notebook, timeout=300, startup_timeout=300).execute(cwd=str(tmp_path))
    shown = [cell.outputs[-1].data for cell in code]
    assert "Every cross head" in shown[0]["text/html"]
    assert sum("application/vnd.plotly.v1+json" in data for data in shown) == 4
