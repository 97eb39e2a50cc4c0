import pytest

import transformer_viz as tv
from tests.app.test_frame import headline, messages
from tests.headless import run_page
from transformer_viz.app.markdown import document


def offer(app):
    (button,) = (button for button in app.button if (button.key or "").startswith("offer-"))
    return button


def test_the_page_shows_what_it_read_and_agrees_with_the_library(en_de):
    text = "1. CLOSE THE DOOR. 2. Thank you."
    app = run_page("translate", text=text, tab="beam")
    assert headline(app) == en_de.translate_text(text).text
    assert "Read as “Close the door.”" in messages(app.caption)
    assert not app.warning


def test_text_without_words_passes_through(tiny_folder):
    assert "passes through" in messages(run_page("translate", model=tiny_folder, text="...").info)


def test_a_lost_number_is_named(tiny_folder):
    app = run_page("translate", model=tiny_folder, text="a 28374", beam=1)
    assert "changes or drops 28374" in messages(app.warning)


def test_an_unsure_shipped_model_offers_a_full_size_one():
    app = run_page("translate", text="The bassoonist's embouchure faltered during the languorous cadenza.")
    assert "doubtful" in messages(app.warning)
    assert offer(app).key == "offer-hf:Helsinki-NLP/opus-mt-en-de"


def test_the_other_language_offers_the_other_direction(monkeypatch):
    app = run_page("translate", text="谢谢。", beam=1)
    offer(app).click().run()
    assert app.selectbox(key="url-model").value == "zh-en"
    assert headline(app) == tv.load("zh-en").translate("谢谢。", beam=1).text

    shipped = ["en-de", "zh-en"]
    monkeypatch.setattr("transformer_viz.generate.loading.shipped_models", lambda: shipped)
    app.text_input(key="url-text").set_value("Thanks").run()
    assert offer(app).key == "offer-hf:Helsinki-NLP/opus-mt-en-zh"
    shipped.append("en-zh")
    assert offer(app.run()).key == "offer-en-zh"


def test_an_unknown_model_is_said_once():
    app = run_page("translate", model="nowhere", text="")
    assert app.warning and "model" not in app.query_params
    assert not app.run().warning


def test_your_translation_outlasts_a_space_and_meets_the_models_own(tiny, tiny_folder):
    app = run_page(
        "translate", model=tiny_folder, text="cat", target="Katze", prefix=300, beam=1, tab="yours"
    )
    app.text_input(key="url-text").set_value("cat ").run()
    own = sum(tiny.translate("cat", beam=1).log_probs)
    said = messages(app.markdown).partition("the model's **")[2].partition("**")[0]
    assert float(said) == pytest.approx(own, abs=0.011)


def test_your_ribbons_stand_under_your_translation(tiny_folder):
    app = run_page("translate", model=tiny_folder, text="cat", beam=1, target="<b>Katze")
    assert "Your translation" in messages(app.caption)
    assert any('yours">&lt;b&gt;Katze' in one.proto.body for one in app.get("html"))


def test_a_card_fetches_no_picture():
    assert document("# A\n!![b](http://127.0.0.1/c.png)") == "# A\n[b](http://127.0.0.1/c.png)"


def test_chinese_text_stays_when_its_model_is_picked():
    app = run_page("translate", text="谢谢。", beam=1)
    app.selectbox(key="url-model").set_value("zh-en").run()
    assert app.text_input(key="url-text").value == "谢谢。" and not app.warning


def test_your_translation_of_two_sentences_is_scored_sentence_by_sentence(tiny, tiny_folder):
    text, pairs = (
        "The cat runs. A dog sleeps.",
        (["The cat runs.", "A dog sleeps."], ["Die Katze.", "Ein Hund."]),
    )
    app = run_page("translate", model=tiny_folder, text=text, target=" ".join(pairs[1]), beam=1, tab="yours")
    first, second = tiny.score(*pairs)
    assert f"yours has a log-probability of **{first + second:.2f}**" in messages(app.markdown)
    assert f"Yours has a log-probability of **{first:.2f}**" in messages(app.markdown)
    app.button_group(key="url-sentence").set_value(2).run()
    assert f"Yours has a log-probability of **{second:.2f}**" in messages(app.markdown)
    app.text_input(key="url-target").set_value("Ja. Die Katze. Ein Hund.").run()
    assert "cannot be paired" in messages(app.info) and "log-probability of" not in messages(app.markdown)


@pytest.mark.parametrize("page", ["translate", "positions"])
def test_every_page_gives_the_same_warnings(tiny_folder, page):
    said = messages(run_page(page, model=tiny_folder, text="a 28374", beam=1).warning)
    assert said.count("changes or drops 28374") == said.count("cut short") == 1


@pytest.mark.parametrize(("family", "title"), [("gpt2", "Continue"), ("bert", "Fill in")])
def test_the_page_is_named_for_the_task(tiny_of, family, title):
    app = run_page("translate", model=tiny_of(family).name)
    assert app.title[0].value == app.sidebar.get("page_link")[0].label == title
