"""Text as typed. The sentences are model-written."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

import transformer_viz as tv
from transformer_viz.data.numbers import lost_numbers
from transformer_viz.data.reading import Reader
from transformer_viz.data.tokenizer import Tokenizer
from transformer_viz.generate.text_translation import read_text


@pytest.fixture(scope="module")
def zh_en():
    return tv.load("zh-en")


def read(model, text):
    return [sentence.read for sentence in read_text(model, text)]


def read_by_a_model_of(corpus, language, text):
    tokenizer = Tokenizer.train(corpus * 20, 400)
    reader = Reader(language, lambda text: len(tokenizer.encode(text)), tokenizer.unseen_characters)
    return [sentence.read for sentence in reader.read(text)]


@pytest.mark.parametrize(
    "sentences",
    [
        ["It rains.", "Do you want tea?", "Yes!"],
        ["Capt. Reed is here."],
        ["thank you.", "see you."],
        ["Dr. Smith met Mrs. J. Jones in the U.S. Army."],
        ["It costs 3.50 dollars, e.g. at 5 p.m. today."],
        ["It is 5 p.m.", "Let's go."],
        ["No.", "He is No. 1 here."],
        ["So do I.", "“Stop!”", "He did."],
        ['"Why?" she asked.'],
        ['He said "No. Never" and left.'],
        ["Visit EXAMPLE.COM today.", "Open notes.txt first."],
        [],
    ],
)
def test_sentences_are_found_again(en_de, sentences):
    assert read(en_de, " ".join(sentences)) == sentences


def test_lines_and_list_items_are_sentences(en_de):
    assert read(en_de, "good morning\r\n\r\nthank you\n- milk") == ["good morning", "thank you", "milk"]
    items = read_text(en_de, "1. Open the door. 2. Sit down.")
    assert [(one.marker, one.read) for one in items] == [("1.", "Open the door."), ("2.", "Sit down.")]
    assert read(en_de, "I have 1. You have 2. Fine.") == ["I have 1.", "You have 2.", "Fine."]
    wrapped = "A line that was copied from a printed page goes on in\nthe next one."
    assert read(en_de, wrapped) == [wrapped.replace("\n", " ")]


@given(st.text("aB .?。\n\"'1)-"))
def test_nothing_but_spaces_is_lost(tiny, text):
    kept = "".join(one.marker + one.typed for one in read_text(tiny, text))
    assert "".join(kept.split()) == "".join(text.split())


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("CLOSE THE DOOR.", "Close the door."),
        ("We Need More Water.", "We need more water."),
        ("Do NOT open the door.", "Do not open the door."),
        ("I DON'T LIKE MARY'S DOG.", "I don't like Mary's dog."),
        ("NASA AND THE EU ARE IN NEW YORK.", "NASA and the EU are in New York."),
        ("I Read The New York Times.", "I read the New York Times."),
        ("My Name Is Kwame.", "My name is Kwame."),
        ("HELP US!", "Help us!"),
        *((f"I don{mark}t know.", "I don't know.") for mark in "`´ʼ′"),
        *(
            (f"The win{mark}dow.", "The window.")
            for mark in "\u00ad\u200b\u2060\u200e\u200f\u202a\u200d\ufeff"
        ),
    ],
)
def test_a_sentence_is_read_as_it_was_meant(en_de, typed, meant):
    assert read(en_de, typed) == [meant]


@pytest.mark.parametrize(
    "text",
    [
        "The US, the WHO and NASA use IT.",
        "New York Times",
        "It's Tom Baker.",
        "Open README.md.",
        "EU",
        "a `b`",
    ],
)
def test_acronyms_and_names_stay(en_de, text):
    assert read(en_de, text) == [text]


def test_chinese_is_split_and_simplified(zh_en):
    assert read(zh_en, "你好吗?我很好。") == ["你好吗?", "我很好。"]
    assert read(zh_en, "我喜歡貓。他看著我。他很著名。") == ["我喜欢猫。", "他看着我。", "他很著名。"]


@pytest.mark.parametrize(
    ("language", "text"),
    [
        ("zh", "我喜歡貓。"),
        ("ja", "時間が無い。"),
        ("en", "CLOSE THE DOOR."),
        ("de", "3. Oktober ist Feiertag."),
        ("uk", "Це моя сімʼя."),
        ("fa", "من می\u200cروم."),
        ("", "A B C - 1) d"),
        ("", "... --- ..."),
    ],
)
def test_a_model_reads_what_it_was_trained_on_unchanged(language, text):
    assert read_by_a_model_of([text], language, text) == [text]


def test_shouting_in_another_language_follows_the_vocabulary():
    assert read_by_a_model_of(["Der Hund ist groß."], "de", "DER HUND IST") == ["Der Hund ist"]


@pytest.mark.parametrize(
    ("source", "translation", "language", "lost"),
    [
        ("It costs 283 euros.", "Es kostet 28 Euro.", "de", ["283"]),
        ("It costs 283 euros.", "Es kostet Euro.", "de", ["283"]),
        ("It is 1.5 metres.", "Es sind 15 Meter.", "de", ["1.5"]),
        ("1,000 men", "100 Männer", "de", ["1,000"]),
        ("3 cats and 4 dogs", "drei Katzen und fünf Hunde", "de", ["4"]),
        ("1,000.5 kg", "1.000,5 kg", "de", []),
        ("1,000.50 kg", "1\u202f000,5 kg", "fr", []),
        ("90 years and 1 day", "quatre-vingt-dix ans et un jour", "fr", []),
        ("1 cat, the 3rd", "eine Katze, die dritte", "de", []),
        ("at 5:30 pm", "à 17 h 30", "fr", []),
        ("on 3/10/2020", "am 3.10.2020", "de", []),
        ("14 thousand", "14.000", "de", []),
        ("我有３只猫。", "I have three cats.", "en", []),
        ("3 cats", "三只猫", "zh", []),
        ("31 cats", "13只猫", "zh", ["31"]),
    ],
)
def test_only_a_number_that_changed_is_lost(source, translation, language, lost):
    assert lost_numbers(source, translation, language) == lost
