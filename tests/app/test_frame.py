import html
import re
import shutil
from dataclasses import replace

import pytest
import streamlit as st

import transformer_viz as tv
from tests.headless import run_page
from transformer_viz.app import models, serving
from transformer_viz.app.examples import EXAMPLES
from transformer_viz.backends.huggingface import hub
from transformer_viz.core.limits import MAX_APP_TOKENS
from transformer_viz.core.settings import About
from transformer_viz.core.wording import decimal
from transformer_viz.store.checkpoint import Checkpoint

TEXT = "the cat saw a dog"


def headline(app):
    (body,) = (
        one.proto.body for one in app.get("html") if one.proto.body.startswith('<p class="translation"')
    )
    return html.unescape(re.sub("<[^>]+>", "", body))


def messages(elements):
    return " ".join(element.value for element in elements).replace("\\", "").replace("\u2060", "")


@pytest.fixture
def beyond_loopback(monkeypatch):
    """The app believes that it serves the network. Nothing is bound."""
    get_option = st.get_option
    monkeypatch.setattr(
        st, "get_option", lambda key: "0.0.0.0" if key == "server.address" else get_option(key)
    )
    monkeypatch.setenv(serving.VARIABLE, "{}")


def test_the_url_sets_the_model_the_search_and_the_edits(tiny, tiny_folder):
    app = run_page(
        "translate", model=tiny_folder, text=TEXT, beam=2, alpha=1.5, edits="cross.1.0,x8", prefix=300
    )
    edits = [tv.AblateHead("cross", 1, 0), tv.ScaleScores(8)]
    assert headline(app) == tiny.translate(TEXT, 2, edits, length_penalty=1.5, prefix=[300]).text
    assert "cross layer 1 head 0 off · scores × 8" in messages(app.markdown)

    app.button(key="clear-edits").click().run()
    assert headline(app) == tiny.translate(TEXT, 2, length_penalty=1.5).text
    assert not {"edits", "prefix"} & set(app.query_params)


@pytest.mark.parametrize(
    "nonsense", ["", "-1", "nan", "1e999", "9" * 5000, "cross.9.9,xinf,x", "\x00<b>"], ids=len
)
def test_nonsense_parameters_give_the_default_view(tiny, tiny_folder, nonsense):
    parameters = dict.fromkeys(["to", "sentence", "edits", "beam", "alpha", "prefix", "tab"], nonsense)
    app = run_page("translate", model=tiny_folder, text=TEXT, **parameters)
    assert headline(app) == tiny.translate(TEXT).text
    assert not app.error


@pytest.mark.parametrize("name", ["no/such/folder", "x" * 5000, "~nobody-at-all", "\x00"], ids=len)
def test_an_unknown_model_gives_the_default_and_says_so(name):
    app = run_page("translate", model=name, text="")
    assert app.selectbox(key="url-model").value == "en-de"
    assert "There is no model" in messages(app.warning)


@pytest.mark.parametrize("blank", ["", "  ", "\u200b"])
def test_blank_input_gets_a_prompt(tiny_folder, blank):
    assert "Type a sentence" in messages(run_page("translate", model=tiny_folder, text=blank).info)


@pytest.mark.parametrize(
    ("parameters", "limit"),
    [
        ({"text": "cat " * MAX_APP_TOKENS}, f"limit is {MAX_APP_TOKENS}"),
        ({"text": "cat", "target": "cat " * MAX_APP_TOKENS}, f"limit is {MAX_APP_TOKENS}"),
        ({"text": "A cat. " * 13}, "13 sentences"),
        ({"text": "." * 70_000}, "70,000 bytes"),
    ],
)
def test_too_much_input_gets_a_message(tiny_folder, parameters, limit):
    assert limit in messages(run_page("translate", model=tiny_folder, **parameters).error)


def test_an_unseen_script_gets_a_warning(tiny_folder):
    assert "never saw 猫" in messages(run_page("translate", model=tiny_folder, text="the 猫").warning)


def test_several_sentences_are_translated_one_by_one(tiny, tiny_folder):
    app = run_page("translate", model=tiny_folder, text="Katze runs. Hund sleeps.", sentence=2)
    first, second = tiny.translate("Katze runs."), tiny.translate("Hund sleeps.")
    assert headline(app) == f"{first.text} {second.text}"
    assert f"| {decimal(second.score)} |" in app.markdown[-1].value.splitlines()[2]


def test_a_supplied_translation_is_scored(tiny, tiny_folder):
    app = run_page("translate", model=tiny_folder, text=TEXT, tab="yours")
    app.text_input(key="url-target").set_value("die Katze").run()
    assert f"**{tiny.score([TEXT], ['die Katze'])[0]:.2f}**" in messages(app.markdown)

    app.text_input(key="url-text").set_value("a dog").run()
    assert "target" not in app.query_params


@pytest.mark.parametrize("tab", ["overview", "candidates", "beam", "layers", "yours"])
def test_every_tab_draws_one_word_at_beam_1(tiny_folder, tab):
    app = run_page("translate", model=tiny_folder, text="cat", beam=1, edits="decoder.1.1", tab=tab)
    assert len(app.get("bidi_component" if tab == "overview" else "plotly_chart")) == 1
    assert not app.error


def test_the_sentence_follows_the_source_language(monkeypatch, tmp_path, tiny_folder):
    checkpoint = Checkpoint.open(tiny_folder)
    checkpoint.save(tmp_path / "runs" / "english")
    replace(checkpoint, about=About("zh", "en")).save(tmp_path / "runs" / "chinese")
    monkeypatch.chdir(tmp_path)
    app = run_page("translate", model=tiny_folder, text=TEXT, edits="cross.0.0")

    app.selectbox(key="url-model").set_value("runs/english").run()
    assert (app.text_input(key="url-text").value, "edits" in app.query_params) == (TEXT, False)
    app.selectbox(key="url-model").set_value("runs/chinese").run()
    assert app.text_input(key="url-text").value in EXAMPLES["zh"]


def test_a_damaged_checkpoint_gets_a_message_and_the_list_stays(tmp_path, tiny_folder):
    weights = shutil.copytree(tiny_folder, tmp_path / "cut") / "model.safetensors"
    weights.write_bytes(weights.read_bytes()[:999])
    app = run_page("translate", model=weights.parent)
    assert "damaged or cut short" in messages(app.error)
    assert app.selectbox(key="url-model").options


def test_a_url_alone_starts_no_download(monkeypatch):
    asked = []

    def offline(model_id, on_progress=None):
        asked.append(model_id)
        raise tv.InputError("Hugging Face cannot be reached.")

    monkeypatch.setattr(hub, "download", offline)
    monkeypatch.setattr(hub, "download_size", lambda model_id: 1_234_000_000)
    app = run_page("translate", model="hf:someone/something").button(key="look-up").click().run()
    assert asked == [] and "1,234 MB" in messages(app.info)

    app.button(key="download").click().run()
    assert asked == ["someone/something"]
    assert "cannot be reached" in messages(app.error)

    app.button(key="download-again").click().run()
    assert asked == ["someone/something"] * 2


def test_the_offer_gives_way_to_the_downloaded_model(monkeypatch, tiny):
    monkeypatch.setattr(hub, "is_downloaded", lambda model_id: False)
    monkeypatch.setattr(hub, "download", lambda model_id, on_progress: on_progress(1, 2))
    monkeypatch.setattr(models, "_load", lambda name, saved_at: tiny)
    app = run_page("translate", model="hf:google-t5/t5-small", text="a", beam=1)
    assert "242 MB" in messages(app.info)

    app.button(key="download").click().run()
    assert app.get("bidi_component")
    assert not app.info and not app.get("progress")


def test_beyond_loopback_only_listed_models_open(beyond_loopback, tiny_folder):
    for name in (tiny_folder, f"hf:{tiny_folder}", "hf:google-t5/t5-small"):
        app = run_page("translate", model=name, text="")
        assert app.selectbox(key="url-model").value == "en-de"
    assert not serving.training_allowed()
    assert serving.checkpoint_folders() == []

    serving.configure(models=[str(tiny_folder)], training=True)
    app = run_page("translate", model=tiny_folder, text="")
    assert app.selectbox(key="url-model").value == str(tiny_folder)
    assert serving.training_allowed()


@pytest.mark.parametrize(
    ("headers", "local"),
    [
        ({"Host": "localhost:8501"}, True),
        ({"Host": "[::1]:8501"}, True),
        ({"Host": "class.example"}, False),
        ({"Host": ""}, False),
        ({}, False),
        ({"Host": "127.0.0.1:8501", "X-Forwarded-For": "192.0.2.7"}, False),
    ],
)
def test_a_visitor_behind_a_proxy_is_not_local(monkeypatch, headers, local):
    monkeypatch.setattr(type(st.context), "headers", headers)
    assert serving.on_loopback() is local
