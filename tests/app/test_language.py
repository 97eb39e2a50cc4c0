"""The visitor's language, and the model that it starts on."""

import pytest
import streamlit as st

from tests.headless import run_page
from transformer_viz.app.examples import EXAMPLES


def shown(app):
    return app.title[0].value, app.selectbox(key="url-model").value, app.text_input(key="url-text").value


def switch(app, language):
    return app.button_group(key="url-lang").set_value(language).run()


@pytest.fixture
def chinese_browser(monkeypatch):
    monkeypatch.setattr(type(st.context), "locale", "zh-CN")


def test_a_chinese_browser_starts_on_chinese_and_stays_on_that_model(chinese_browser):
    app = run_page("translate")
    assert shown(app) == ("翻译", "zh-en", next(iter(EXAMPLES["zh"])))
    assert shown(app.text_input(key="url-text").set_value("Thanks").run()) == ("翻译", "zh-en", "Thanks")
    assert shown(switch(app, "en")) == ("Translate", "zh-en", "Thanks")


@pytest.mark.parametrize(
    ("link", "expected"),
    [
        ({"text": "Yes"}, ("翻译", "en-de", "Yes")),
        ({"text": "谢谢。"}, ("翻译", "zh-en", "谢谢。")),
        ({"text": "Yes", "lang": "en"}, ("Translate", "en-de", "Yes")),
        ({"text": "Yes", "lang": "xx"}, ("翻译", "en-de", "Yes")),
    ],
)
def test_a_link_means_the_same_in_a_chinese_browser(chinese_browser, link, expected):
    assert shown(run_page("translate", **link)) == expected


def test_the_switch_changes_the_model_only_for_someone_who_has_just_arrived():
    assert shown(switch(run_page("translate"), "zh"))[:2] == ("翻译", "zh-en")
    using = run_page("translate", tab="candidates")
    assert shown(switch(using, "zh")) == ("翻译", "en-de", next(iter(EXAMPLES["en"])))
