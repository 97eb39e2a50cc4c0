"""Text as typed. The sentences are model-written."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

import transformer_viz as tv
from transformer_viz.data.amounts import evened
from transformer_viz.data.numbers import lost_numbers
from transformer_viz.data.reading import Reader
from transformer_viz.data.sentences import split_sentences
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
    assert read(en_de, " ".join(sentences)) == [sentence.strip("“”") for sentence in sentences]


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
        ("I REALLY DON'T want the SAT.", "I really don't want the SAT."),
        ("Please CLOSE THE DOOR now.", "Please close the door now."),
        ("It is a VERY big RAM.", "It is a very big RAM."),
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
        "He passed the SAT and the ACT.",
        "We tested BERT, GLUE and SQUAD on ARM chips.",
        "Her PIN, CAT scan and SAT ACT scores are private.",
        "A NOT gate opens at 9 AM in the OR.",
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
    "sentences",
    [
        ["你读过《谁在那里？》吗？", "读过。"],
        ["我读过《你好！再见！》这本书。"],
        ["“我很累。”她说。", "他走了。"],
        ["“你去吗？”妈妈问我，“天黑了。”"],
        ["「好。」他笑着回答。"],
        ['"我很累。"她说。'],
        ["他喊着“救命！”跑了出去。"],
        ["他说：“我很累。我想睡。”", "她笑了。"],
        ["他问“你去吗？”", "她没有回答。"],
        ["“我很累。”", "她关上了门。"],
        ["“你好。”", "“再见。”"],
        ["我很累。", "iPhone很贵！", "3个人说：“好。5点见。”"],
    ],
)
def test_chinese_sentences_are_found_again(sentences):
    assert split_sentences("".join(sentences), "zh") == sentences


def test_a_sentence_in_the_target_language_passes_through(zh_en):
    assert read(zh_en, "我很累。I AM tired. 我用Python。") == ["我很累。", "", "我用Python。"]
    assert " I AM tired. " in zh_en.translate_text("我很累。I AM tired. 你呢？", beam=1).text
    assert read(zh_en, "I am tired.") == ["I am tired."]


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
        ("3 million people", "3 Milliarden Menschen", "de", ["3 million"]),
        ("3 million people", "drei Menschen", "de", ["3 million"]),
        ("1.5 billion people, 5 m tall", "1,5 milliard de gens, de 5 mètres", "fr", []),
        ("1.5 million people", "1,5 миллиона человек", "ru", []),
        ("1,5 миллиона человек", "1.5 million people", "en", []),
        ("他有3亿美元。", "He has three million dollars.", "en", ["3亿"]),
        ("他有3亿美元。", "He has 3 billion dollars.", "en", ["3亿"]),
        ("他有三万美元。", "He has three dollars.", "en", ["三万"]),
        ("他有三万美元。", "He has dollars.", "en", ["三万"]),
        ("他有3美元。", "He has 3 million dollars.", "en", ["3"]),
        ("我有三只猫。", "I have two cats.", "en", ["三"]),
        ("He has 3 million dollars.", "他有3亿美元。", "zh", ["3 million"]),
        ("He has 30,000 dollars.", "他有三千美元。", "zh", ["30,000"]),
        ("He has three million dollars.", "他有三亿美元。", "zh", ["three million"]),
        ("It costs 283 euros.", "它要欧元。", "zh", ["283"]),
    ],
)
def test_only_a_number_that_changed_is_lost(source, translation, language, lost):
    assert lost_numbers(source, translation, language) == lost


@pytest.mark.parametrize(
    ("chinese", "english"),
    [
        ("3亿美元", "three hundred million dollars"),
        ("3亿美元", "$300m"),
        ("28.7万欧元", "287,000 euros"),
        ("12.34亿人", "1.234 billion people"),
        ("1億2000萬人", "120 million people"),
        ("两万亿元", "two trillion yuan"),
        ("三万五的车", "a car for 35,000"),
        ("一万零五十步", "10,050 steps"),
        ("二点五万人", "twenty-five thousand people"),
        ("五十万人", "half a million people"),
        ("300多万人", "over 3 million people"),
        ("3到5万人", "30,000 to 50,000 people"),
        ("300万至500万人", "3 to 5 million people"),
        ("三四次", "three or four times"),
        ("5千米", "5 km"),
        ("百分之三十", "30 percent"),
        ("二〇二〇年3月5日，300人来了", "On March 5, 2020, 300 people came"),
        ("五点半", "at 5:30"),
        ("星期三我们一起吃了两个三明治", "On Wednesday we ate two sandwiches"),
        ("万一他十分生气，千万别给他5块钱", "If he is very angry, never give him 5 yuan"),
        ("数十万人和十几只猫", "hundreds of thousands of people and a dozen cats"),
    ],
)
def test_an_amount_is_the_same_in_chinese_and_english(chinese, english):
    assert lost_numbers(chinese, english, "en") == lost_numbers(english, chinese, "zh") == []


@given(st.integers(10_000, 10**13), st.sampled_from([10, 100, 10_000]))
def test_wan_and_yi_count_at_their_value(number, factor):
    groups = zip((number // 10**8, number // 10**4 % 10**4, number % 10**4), ("亿", "万", ""), strict=True)
    chinese = "".join(f"{count:04}{unit}" for count, unit in groups if count).lstrip("0")
    assert not lost_numbers(f"{chinese}元", f"{number:,} yuan", "en")
    assert lost_numbers(f"{chinese}元", f"{number * factor:,} yuan", "en") == [chinese]
    assert lost_numbers(f"{number * factor:,} yuan", f"{chinese}元", "zh") == [f"{number * factor:,}"]


@given(*[st.text("019٣.,: 零一两三十百万亿点多分km")] * 2, st.sampled_from(["zh", "en", "ru"]))
def test_any_run_of_numerals_is_read_and_equals_itself(text, other, language):
    assert all(number in evened(text) for number in lost_numbers(text, other, language))
    assert not lost_numbers(text, text, language)


def test_a_plain_word_alone_loses_a_capital_that_would_break_it_up(en_de):
    assert [read(en_de, word) for word in ("Horse", "Kwame", "Yes")] == [["horse"], ["Kwame"], ["Yes"]]


def test_a_sentence_that_is_all_a_quotation_keeps_its_marks_outside_the_model(en_de):
    assert en_de.translate_text("- “A dog runs.”").text == f'- "{en_de.translate("A dog runs.").text}"'
    assert read(en_de, '"Yes," he said, "now."') == ['"Yes," he said, "now."']
