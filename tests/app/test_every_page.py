"""Every page of the course opens with every shape of model, in Chinese."""

import re

import pytest

from tests.headless import run_page
from transformer_viz.app.router import COURSE
from transformer_viz.core.files import APP_ROOT

PAGES = [name for part in COURSE.values() for name in part]
CHINESE = re.compile(r"[\u4e00-\u9fff]")
ENGLISH_PHRASE = re.compile(r"(?:\b[A-Za-z]{2,} ){4}")
QUOTED = re.compile(r"“.*?”|`.*?`|\$.*?\$|<.*?>", re.DOTALL)  # sentences, commands, equations and tags


@pytest.fixture(params=["translator", "gpt2", "llama", "chat", "bert", "classifier", "bert without its head"])
def model(request, tiny, tiny_of):
    if request.param == "translator":
        return tiny
    return tiny_of("bert", head=False) if "without" in request.param else tiny_of(request.param)


def test_the_course_holds_every_page():
    assert sorted(PAGES) == sorted(page.stem for page in (APP_ROOT / "pages").glob("*.py"))


@pytest.mark.parametrize("page", PAGES)
def test_it_opens_in_chinese(page, model):
    text = "the cat saw the [MASK]" if model.info.shape == "encoder" else "the cat saw the dog"
    pair = {"clean": text, "corrupted": text.replace("cat", "dog")}  # an example is too long in tiny pieces
    app = run_page(page, model=model.name, text=text, beam=1, lang="zh", **pair)
    assert [error.value for error in app.error] == []
    assert CHINESE.search(app.title[0].value)
    said = [one.value for kind in ("markdown", "caption", "info", "warning") for one in getattr(app, kind)]
    labels = [tab.label for tab in app.tabs]
    english = [line for line in said + labels if ENGLISH_PHRASE.search(QUOTED.sub("", line))]
    assert [line for line in english if not CHINESE.search(line)] == []
