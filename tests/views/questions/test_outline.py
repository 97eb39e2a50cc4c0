import re
from html import unescape
from urllib.parse import parse_qsl, urlsplit

import pytest
from streamlit.testing.v1 import AppTest

from tests.headless import run_page
from transformer_viz.app import url
from transformer_viz.core.errors import InputError
from transformer_viz.views.attention.link_examples import EXAMPLES
from transformer_viz.views.questions.answers import ANSWERS
from transformer_viz.views.questions.outline import OUTLINE, Visit
from transformer_viz.views.walkthrough.steps import _TELLINGS

STOPS = [stop for section in OUTLINE for stop in section.stops]
VISITS = [stop for stop in STOPS if isinstance(stop, Visit) and stop.parameters]
SAYING = ("title", "warning", "subheader")


def links(app: AppTest):
    """Each as its page and its parameters."""
    html = "".join(element.proto.body for element in app.main.get("html"))
    addresses = [urlsplit(unescape(href)) for href in re.findall(r'<a [^>]*href="([^"]*)"', html)]
    return [(address.path, dict(parse_qsl(address.query))) for address in addresses]


def asked(app):
    return [parameters["question"] for _, parameters in links(app) if "question" in parameters]


def test_the_outline_has_the_papers_figures_and_tables_in_the_papers_order():
    figures = ["Figure 1", "Figure 2, left", "Figure 2, right", "Figure 3", "Figure 4", "Figure 5"]
    tables = ["Table 1", "Table 2", "Table 3"]
    assert [stop.exhibit for stop in STOPS if stop.exhibit] == figures[:3] + tables + figures[3:]
    numbers = [section.number for section in OUTLINE if section.number]
    assert numbers == sorted(numbers) and {number[0] for number in numbers} == set("1234567")
    assert all(section.stops or section.left_out for section in OUTLINE if section.says)


@pytest.mark.parametrize("question", ["", "nonsense"])
def test_it_opens_on_the_four_first_questions_then_all_and_needs_no_model(question):
    app = run_page("questions", question=question, model="no such model", text="A dog.")
    assert asked(app)[:4] == ["norm", "scale", "rnn", "embedding"]
    assert sorted(asked(app)[4:]) == sorted(ANSWERS)
    assert not (app.text_input or app.selectbox or app.get("plotly_chart") or app.error or app.warning)
    assert {parameters["model"] for _, parameters in links(app)} == {"no such model"}


def test_an_answer_leads_to_its_neighbours_in_the_paper_and_back():
    order = asked(run_page("questions"))[4:]
    at = order.index("scale")
    app = run_page("questions", question="scale")
    assert asked(app) == [order[at - 1], order[at + 1]]
    assert links(app)[0] == ("questions", {})


@pytest.mark.parametrize("stop", VISITS, ids=lambda stop: stop.label)
def test_a_page_knows_what_the_outline_asks_it_for(stop, tiny_folder, monkeypatch):
    """A page takes an unknown value for the default, without a word."""
    wanted = {name: value for name, value in stop.parameters.items() if value}
    if stop.page == "walkthrough":  # its steps are read in the browser
        assert wanted["step"] in _TELLINGS
        return
    assert wanted.pop("example", "distant") in EXAMPLES["en"]
    chosen, choice = {}, url.choice

    def choose_and_stop(name, *options):
        chosen[name] = choice(name, *options)
        if wanted.keys() <= chosen.keys():
            raise InputError("Drawing the rest is for that page's tests.")
        return chosen[name]

    monkeypatch.setattr(url, "choice", choose_and_stop)
    run_page(stop.page, model=tiny_folder, text="cat", beam=1, **wanted)
    assert {name: chosen.get(name) for name in wanted} == wanted


@pytest.mark.parametrize(("model", "language"), [("twin-baseline", "en"), ("zh-en", "zh")])
def test_a_link_to_a_figure_opens_its_example_in_the_models_language(model, language):
    app = run_page("attention", model=model, tab="links", example="pronoun", beam=1)
    assert app.text_input(key="url-text").value == EXAMPLES[language]["pronoun"].text
    assert app.session_state["link-example"] == "pronoun"


def test_a_disagreement_with_the_paper_comes_before_the_answer(monkeypatch):
    monkeypatch.setattr("transformer_viz.views.questions.page.disagreement", lambda name: f"Not so: {name}")
    said = [each.value for each in run_page("questions", question="results").main if each.type in SAYING]
    assert said[:3] == [ANSWERS["results"].question, "Not so: results", ANSWERS["results"].in_short]
