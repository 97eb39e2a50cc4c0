import json
from base64 import b64decode
from urllib.parse import parse_qs

import numpy as np
import pytest

from tests.headless import run_page
from transformer_viz.core.settings import About
from transformer_viz.store.checkpoint import Checkpoint


def texts(app):
    return " ".join(element.value for element in [*app.markdown, *app.caption, *app.info, *app.error])


@pytest.fixture(scope="module")
def short(make_checkpoint):
    return make_checkpoint(encoder_layers=1, decoder_layers=1, heads=1)


def ranking(app):
    app.session_state["ranking"] = True  # its drawer
    return app.run().dataframe[0].value


def remove_heads(app):
    return next(button for button in app.button if button.label == "Remove each head in turn").click().run()


def test_heads_are_watched_at_once_removed_on_a_click_and_then_remembered(short):
    app = run_page("heads", model=short)
    app.file_uploader[0].set_value(("*mine*.txt", b"cat\n<b>the</b> $dog$\n", "text/plain")).run()
    table = ranking(app)
    assert len(table) == 3 and "importance" not in table
    assert "2 uploaded lines. The model's own outputs stand in" in texts(app)
    assert r"\*mine\*" in app.button_group(key="url-upload").options[1]
    assert "(rank 1)" in texts(remove_heads(app.selectbox(key="url-by").set_value("importance").run()))
    reloaded = run_page("heads", model=short, tab="pruning", upload=app.session_state["url-upload"])
    assert "2 uploaded lines" in texts(reloaded)
    assert "of 3** heads can go" in texts(reloaded)


@pytest.mark.parametrize("family", ["gpt2", "bert"])
def test_a_single_stack_is_surveyed_on_arrival_and_reads_a_tables_sources(tiny_of, family):
    app = run_page("heads", model=tiny_of(family).name, by="induction")
    assert "Random tokens, read twice" in texts(app)
    assert len(app.get("plotly_chart")) == 2
    app.query_params.update(by="previous")
    app.file_uploader[0].set_value(("one.tsv", b"the cat saw\tdie Katze\n", "text/plain")).run()
    assert "source column alone" in texts(app)
    assert "“the cat saw”" in texts(app)
    app.query_params.update(tab="pruning")
    assert "accuracy" in texts(remove_heads(app.run()))
    assert len(app.get("plotly_chart")) == 1


def test_where_heads_cannot_be_removed_a_line_says_why(tiny_of, short, monkeypatch):
    assert "no loss to raise" in texts(
        run_page("heads", model=tiny_of("bert", head=False).name, tab="pruning")
    )
    monkeypatch.setattr("transformer_viz.views.heads.page_running.MAX_REMOVAL_WORK", 10**6)
    assert "would take too long" in texts(run_page("heads", model=short, tab="pruning"))


def test_an_upload_that_is_gone_is_not_replaced_by_the_built_in_sentences(short):
    app = run_page("heads", upload="0123")
    assert "Upload it again" in app.warning[0].value
    assert not app.get("plotly_chart")


def test_a_row_of_two_sentences_is_linked_without_its_whole_translation_or_the_edits(short):
    app = run_page("heads", model=short, edits="cross.0.0")
    app.file_uploader[0].set_value(
        ("two.tsv", b"The cat runs. The dog sleeps.\tJa. Nein.\n", "text/plain")
    ).run()
    assert "1 uploaded pair." in texts(app)
    assert any("Nein" in caption.value for caption in app.caption)  # what was read
    link = next(link.proto for link in app.get("page_link") if "Open in Attention" in link.proto.label)
    assert {"target", "edits", "text"} & set(parse_qs(link.query_string)) == {"text"}

    app.query_params.update(tab="pruning", quality="bleu")
    assert "BLEU is only 0.0" in texts(remove_heads(app.run()))


def test_a_model_of_letters_is_offered_strings_of_letters(letters_folder):
    assert "40 random lines" in texts(run_page("heads", model=letters_folder))


def test_a_model_of_unknown_language_asks_for_an_upload(short, tmp_path):
    opened = Checkpoint.open(short)
    Checkpoint(opened.model, opened.tokenizer, About()).save(tmp_path)
    app = run_page("heads", model=tmp_path)
    assert "Upload some" in texts(app)
    app.file_uploader[0].set_value(("empty.txt", b"\n", "text/plain")).run()
    assert "1 to 500 sentences" in app.error[0].value


def test_the_url_restores_the_head_and_nonsense_falls_back():
    app = run_page("heads", kind="decoder", layer=2, head=5, by="entropy", edits="cross.0.0")
    assert "Decoder layer 2, head 5" in texts(app)
    assert "edits are left out" in texts(app)
    assert ranking(app).entropy.is_monotonic_decreasing

    app = run_page("heads", kind="<b>", layer=-1, head="x", by="?", example=99)
    assert "of the 144** heads have a habit" in texts(app)


def test_a_classifier_is_pruned_against_its_own_labels(tiny_of):
    app = remove_heads(run_page("heads", model=tiny_of("classifier").name, tab="pruning"))
    assert "keep the label" in texts(app)
    curve = json.loads(app.get("plotly_chart")[0].proto.spec)["data"][0]["y"]
    assert np.frombuffer(b64decode(curve["bdata"]), curve["dtype"])[0] == 100
