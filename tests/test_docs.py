"""The manual's examples run, and its links lead somewhere."""

import re
import shlex
from pathlib import Path

import pytest

from transformer_viz.cli import main
from transformer_viz.training.presets import PRESETS
from transformer_viz.training.settings import TrainSettings

ROOT = Path(__file__).parents[1]
PAGES = [
    page for where in ("*.md", "docs/*.md", "checkpoints/*/README*.md") for page in sorted(ROOT.glob(where))
]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text("utf-8"), re.MULTILINE | re.DOTALL)


def name(page):
    return str(page.relative_to(ROOT))


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, "python")], ids=name)
def test_python_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    namespace = {}
    for block in blocks(page, "python"):
        if "google/vit-base" not in block:  # views/build/test_watched.py runs it, where the hub answers
            exec(compile(block, name(page), "exec"), namespace)
    assert "tv" in namespace


def test_the_first_training_example_learns_its_task(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    for line in blocks(ROOT / "docs" / "training.md", "sh")[0].splitlines():
        assert main(shlex.split(line, comments=True)[1:]) == 0
    assert capsys.readouterr().out.endswith("\ne b c a d\n")


@pytest.mark.parametrize("page", PAGES, ids=name)
def test_links_lead_to_files_and_headings(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]


def test_every_setting_and_preset_is_documented():
    manual = "".join((ROOT / "docs" / page).read_text("utf-8") for page in ("training.md", "data.md"))
    names = {*TrainSettings().flat(), *PRESETS} - {"train", "valid"}
    assert [each for each in names if f"`{each}`" not in manual] == []
