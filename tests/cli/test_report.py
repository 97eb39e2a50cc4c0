import json
import re

import pytest
from torch.testing import assert_close

from tests.packed import tensor
from transformer_viz.app.plain_view import PlainView
from transformer_viz.cli import main
from transformer_viz.views.walkthrough.report import Report


def data_of(page):
    return json.loads(re.search(r'id="lesson">(.*?)</script>', page)[1])


def test_the_file_holds_every_head(tiny, tiny_folder, tmp_path):
    out = tmp_path / "lesson.html"
    assert main(["report", "the cat saw", "--model", str(tiny_folder), "--out", str(out)]) == 0
    page = out.read_text("utf-8")
    saved = {maps["kind"]: tensor(maps["weights"]) for maps in data_of(page)["everyHead"]}
    assert_close(saved, tiny.trace(data_of(page)["text"]).attention, atol=0.002, rtol=0)
    assert str(tiny_folder.parent) not in page


def test_it_speaks_chinese(tiny_folder, tmp_path):
    out = tmp_path / "lesson.html"
    assert main(["report", "the cat", "--model", str(tiny_folder), "--out", str(out), "--lang", "zh"]) == 0
    page = out.read_text("utf-8")
    assert '<html lang="zh">' in page and data_of(page)["words"]["next"] == "下一步"


@pytest.mark.parametrize(
    ("text", "name", "complaint"),
    [
        (" ", "lesson.html", "no words"),
        ("The cat sleeps. The dog runs.", "lesson.html", "2 sentences"),
        ("cat " * 60, "lesson.html", "limit is 160"),
        ("the cat", "missing/lesson.html", "Cannot write"),
        ("the cat", ".", "Cannot write"),
    ],
)
def test_bad_input_is_refused_and_an_old_file_kept(tiny_folder, tmp_path, capsys, text, name, complaint):
    (tmp_path / "lesson.html").write_text("old")
    assert main(["report", text, "--model", str(tiny_folder), "--out", str(tmp_path / name)]) == 1
    assert complaint in capsys.readouterr().err
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


@pytest.mark.hub
def test_fifteen_tokens_and_270_heads_take_under_three_megabytes(real):
    text = "When Mary and John went to the big store, John gave a drink to"
    page = Report.of(
        PlainView.of(real("HuggingFaceTB/SmolLM2-135M-Instruct"), text).searching(new_tokens=1)
    ).html()
    assert data_of(page)["everyHead"][0]["weights"]["shape"] == [30, 9, 15, 15]
    assert len(page.encode()) < 3_000_000


def test_chinese_text_gets_a_model_that_reads_it_or_else_a_warning(tiny_folder, tmp_path, capsys):
    out = tmp_path / "lesson.html"
    assert main(["report", "谢谢。", "--out", str(out)]) == 0
    assert "zh-en" in out.read_text("utf-8") and not capsys.readouterr().err
    assert main(["report", "谢谢。", "--model", str(tiny_folder), "--out", str(out)]) == 0
    assert "looks like Chinese" in capsys.readouterr().err
