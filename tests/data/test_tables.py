"""The sentences are model-written."""

import csv
import gzip
import io
import json
import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from transformer_viz.core.errors import InputError
from transformer_viz.core.settings import DataConfig
from transformer_viz.data.corpora import describe_tables, read_pairs

PAIRS = [
    ('"Size" means, roughly, bigness.', "„Größe“ heißt etwa: Ausmaß."),
    ("It's 3.5 km; let's go.", "Es sind 3,5 km; gehen wir."),
    ('"Come here, cat."', '"Komm her, Katze."'),
    ('"An unclosed quote', "Ein offenes Zitat"),
    ("null", "NaN"),
]
PHRASEBOOK = [("English", "German", f"Room {n} is free.", f"Zimmer {n} ist frei.") for n in range(12)]


def plain(rows):
    return "".join("\t".join(row) + "\n" for row in rows)


def saved(rows, **dialect):
    """As a spreadsheet writes them."""
    text = io.StringIO()
    csv.writer(text, **dialect).writerows(rows)
    return text.getvalue()


def records(make):
    return "".join(json.dumps(make(*pair)) + "\n" for pair in PAIRS)


@pytest.fixture
def read(tmp_path):
    def read(name, text, **settings):
        content = text.encode()
        (tmp_path / name).write_bytes(gzip.compress(content) if name.endswith(".gz") else content)
        return list(read_pairs(str(tmp_path / name), DataConfig(**settings)))

    return read


FORMS = {
    "plain.tsv": plain(PAIRS),
    "packed.tsv.gz": plain(PAIRS),
    "attribution.txt": plain((*pair, "CC-BY 2.0 #1 (someone)") for pair in PAIRS),
    "windows.tsv": "\ufeff" + plain(PAIRS).replace("\n", "\r\n"),
    "blank-rows.tsv": "\n" + plain(PAIRS).replace("\n", "\n \n\t\n"),
    "decomposed.tsv": unicodedata.normalize("NFD", plain(PAIRS)),
    "header.tsv": plain([("Source", "Target"), *PAIRS]),
    "title.tsv": "My corpus\t\n\n" + plain(PAIRS),
    "spreadsheet.tsv": saved(PAIRS, delimiter="\t"),
    "all-quoted.tsv": saved(PAIRS, delimiter="\t", quoting=csv.QUOTE_ALL),
    "commas.csv": saved(PAIRS),
    "CAPITALS.CSV.gz": saved(PAIRS),
    "semicolons.csv": saved(PAIRS, delimiter=";"),
    "sep-line.csv": "sep=;\n" + saved([("en", "de"), *PAIRS], delimiter=";"),
    "tabs.csv": plain(PAIRS),
    "export.csv": saved([("Made today", ""), (), ("English sentence", "German sentence"), *PAIRS]),
    "wide-export.csv": saved([("Made", "today"), ("", "en", "de"), *((7, *pair) for pair in PAIRS)]),
    "scores.tsv": plain((*pair, "0.93", "https://a.test/1") for pair in PAIRS),
    "chinese.csv": "\ufeff" + saved([("原文", "译文"), *PAIRS]),
    "chinese-ids.csv": saved([("序号", "英文句子", "德文翻译"), *((7, *pair) for pair in PAIRS)]),
    "ids.csv": saved([("id", "en", "de", "source"), *((7, *pair, "web") for pair in PAIRS)]),
    "target-first.csv": saved([("target_text", "source_text"), *(pair[::-1] for pair in PAIRS)]),
    "locales.csv": saved([("key", "en-US", "de-DE"), *(("k", *pair) for pair in PAIRS)]),
    "one-locale.csv": saved([("en-US", "de"), *PAIRS]),
    "locale-ids.csv": saved([("en_id", "en", "zh_Hant_TW"), *((7, *pair) for pair in PAIRS)]),
    "sentence.csv": saved([("Sentence", "Translation"), *PAIRS]),
    "text.csv": saved([("id", "Translation", "Text"), *((7, *pair[::-1]) for pair in PAIRS)]),
    "translated.csv": saved([("Original text", "Translated text"), *PAIRS]),
    "language.csv": saved([("Source language", "Target language"), *PAIRS]),
    "codes.csv": saved(
        [("source_language", "target_language", "src", "tgt"), *(("en", "de", *pair) for pair in PAIRS)]
    ),
    "camel.csv": saved([("targetText", "sourceText"), *(pair[::-1] for pair in PAIRS)]),
    "joined.csv": saved([("en", "de"), *PAIRS[:2], ("en", "de"), *PAIRS[2:]]),
    "from-to.csv": saved([("from", "to", "src", "tgt"), *(("English", "German", *pair) for pair in PAIRS)]),
    "array.json": json.dumps([{"en": a, "de": b} for a, b in PAIRS]),
    "indented.json.gz": "\ufeff" + json.dumps(PAIRS, indent=2),
    "case.jsonl": records(lambda a, b: {"EN": a, "De": b} if a == "null" else {"en": a, "de": b}),
    "sides.jsonl": records(lambda a, b: {"id": 1, "tgt": b, "src": a}),
    "nested.jsonl.gz": records(lambda a, b: {"id": 1, "translation": {"en": a, "de": b}}),
    "two-keys.jsonl": records(lambda a, b: {"q": a, "a": b}),
    "arrays.jsonl": records(lambda a, b: [a, b]),
}


@pytest.mark.parametrize("name", FORMS)
def test_every_form_gives_the_same_pairs(read, name):
    assert read(name, FORMS[name]) == PAIRS


@pytest.mark.parametrize(
    "rows",
    [[('"Stop', "Halt"), ("Go.", 'Los."')], [('"Hi."', '"Tag."'), ("No.", "Nein.")], [("German", "Deutsch")]],
)
def test_rows_that_only_look_quoted_or_like_a_header_stay(read, rows):
    assert read("corpus.tsv", plain(rows)) == rows


@pytest.mark.parametrize("header", [[], [("en", "de")]])
@pytest.mark.parametrize("settings", [{}, {"source_language": "en", "target_language": "de"}])
def test_a_pair_of_words_that_are_also_codes_is_no_header(read, header, settings):
    words = [("I", "ich"), ("you", "du"), ("he", "er"), ("she", "sie"), ("it", "es"), ("we", "wir")]
    assert read("words.tsv", plain([*header, *words]), **settings) == words


def test_a_word_that_is_also_a_columns_name_is_no_header(read):
    words = [("cat", "chat"), ("of", "de")]
    assert read("words.tsv", plain([("en", "de"), *words]), columns=("en", "de")) == words


WORD_LIST = [("dog", "Hund"), ("cat", "Katze"), ("German", "English"), ("tree", "Baum")]
CHINESE = [
    ("我喜欢猫。", "I like cats."),
    ("是的，我来。", "Yes, I am coming."),
    ("不，谢谢。", "No, thanks."),
]


@pytest.mark.parametrize("settings", [{}, {"source_language": "en", "target_language": "de"}])
def test_only_the_first_full_row_is_a_header(read, settings):
    assert read("words.csv", saved([("en", "de"), *WORD_LIST]), **settings) == WORD_LIST
    with pytest.raises(InputError, match=r"line 3: “German, English” looks like a header.* columns=1,2"):
        read("words.csv", saved(WORD_LIST), **settings)
    assert read("words.csv", saved(WORD_LIST), columns=("1", "2"), **settings) == WORD_LIST


@pytest.mark.parametrize(
    "header",
    [
        ("英语", "汉语"),
        ("英文", "中文"),
        ("英語", "漢語"),
        ("译文", "原文"),
        ("en", "zh"),
        ("Englisch", "句子"),
    ],
)
def test_a_chinese_header_gives_the_direction(read, header):
    text = saved([header, *(pair[::-1] for pair in CHINESE)])
    assert read("pairs.csv", text, source_language="zh", target_language="en") == CHINESE


@pytest.mark.parametrize("header", [("question", "answer"), ("正面", "背面")])
def test_a_header_of_unknown_names_is_asked_about(read, header):
    with pytest.raises(InputError, match=r"line 1: .* looks like a header, but its names are not known"):
        read("cards.csv", saved([header, *CHINESE]))
    assert read("cards.csv", saved([header, *CHINESE]), columns=header) == CHINESE
    assert read("cards.csv", saved([header, *CHINESE]), columns=("1", "2")) == [header, *CHINESE]


def test_one_known_name_above_sentences_makes_a_header(read):
    assert read("pairs.csv", saved([("Cantonese", "English"), *CHINESE])) == CHINESE


@pytest.mark.parametrize("header", ["", "中文，英文\n"])
@pytest.mark.parametrize("step", [1, -1])
def test_full_width_commas_are_named(read, header, step):
    with pytest.raises(InputError, match="full-width"):
        read("pairs.csv", header + "".join("，".join(pair[::step]) + "\n" for pair in CHINESE))


def test_numbers_may_be_what_is_translated(read):
    assert read("reverse.tsv", "123\t321\n45\t54\n60\t06\n") == [("123", "321"), ("45", "54"), ("60", "06")]
    assert read("spelt.tsv", "en\tzh\n17\t十七\n") == [("17", "十七")]


CELL = st.text('ab ,;"\n', max_size=8).map(lambda middle: f"x{middle}y")


@given(st.lists(st.tuples(CELL, CELL), min_size=1, max_size=6), st.sampled_from(",;"))
def test_what_the_csv_module_writes_is_read_back(read, rows, separator):
    text = saved([("en", "de"), *rows], delimiter=separator, quoting=csv.QUOTE_ALL)
    assert read("any.csv", text) == rows


@pytest.mark.parametrize(
    ("name", "settings"),
    [
        ("attribution.txt", {"columns": ("2", "1")}),
        ("header.tsv", {"columns": ("2", "1")}),
        ("ids.csv", {"columns": ("DE", "en")}),
        ("two-keys.jsonl", {"columns": ("a", "q")}),
        ("export.csv", {"source_language": "de", "target_language": "en"}),
        ("locales.csv", {"source_language": "de", "target_language": "en"}),
        ("nested.jsonl.gz", {"target_language": "en"}),
    ],
)
def test_columns_or_languages_choose_the_direction(read, name, settings):
    assert read(name, FORMS[name], **settings) == [pair[::-1] for pair in PAIRS]


def test_rows_that_each_name_their_languages_hold_no_header(read):
    assert read("phrases.csv", saved(PHRASEBOOK), columns=("3", "4")) == [row[2:] for row in PHRASEBOOK]


def test_sentences_that_recur_are_no_labels(read):
    rows = [("Go.", f"Geh{'!' * n}", f"CC-BY 2.0 (France) by someone #{n}") for n in range(12)]
    assert read("wide.tsv", plain(rows)) == [row[:2] for row in rows]


@pytest.mark.parametrize(
    "rows",
    [
        [("bank", "Bank", "noun"), ("bank", "Ufer", "noun"), ("bar", "sperren", "verb")],
        [("我很累", "I am very tired.", "Said by a cat."), ("走吧", "Let us go now.", "Said by a dog.")],
        [("Pets", "cat", "Katze"), ("Pets", "dog", "Hund"), ("Pets", "fish", "Fisch")],
        [("Pets", "A cat.", "Eine Katze."), ("Food", "Eat!", "Iss!")],
    ],
)
def test_three_columns_of_text_need_a_header_or_columns(read, rows):
    with pytest.raises(InputError, match=f"line 1: it is unclear which two of “{rows[0][0]}”.* columns=2,3"):
        read("wide.tsv", plain(rows))
    assert read("wide.tsv", plain(rows), columns=("2", "3")) == [row[1:] for row in rows]


@pytest.mark.parametrize("rows_before", [1, 2500])
@pytest.mark.parametrize(
    ("line", "pair"),
    [
        ('"Yes, please."\t"Ja, bitte."', ("Yes, please.", "Ja, bitte.")),
        ('"Wait; no."\tJa, bitte.', ("Wait; no.", "Ja, bitte.")),
        ('"One.\nTwo."\tEins. Zwei.', ("One.\nTwo.", "Eins. Zwei.")),
        ('One. Two.\t"Eins.\nZwei."', ("One. Two.", "Eins.\nZwei.")),
        ('"One\ttwo"\tEins zwei', ("One\ttwo", "Eins zwei")),
        ('"Say ""no""."\tSag nein.', ('Say "no".', "Sag nein.")),
        ('"Yes, please."\tJa, bitte.', ('"Yes, please."', "Ja, bitte.")),  # Excel would have quoted both
    ],
)
def test_a_spreadsheets_quotes_are_taken_off_wherever_the_first_stands(read, line, pair, rows_before):
    rows = [("A cat.", "Eine Katze.")] * rows_before
    assert read("sheet.txt", f"{plain(rows)}{line}\n{plain(rows[:1])}") == [*rows, pair, rows[0]]


@pytest.mark.parametrize(
    ("name", "text", "said"),
    [
        (
            "a.csv",
            "My corpus\nid,en,de\n1,,Leer.\n\n\n2,A cat.,Eine Katze.\n",
            "source in column 2 (en), target in column 3 (de). First pair: “A cat.” → “Eine Katze.”. "
            "Skipped: 2 blank rows, 1 title row, 1 header row, 1 row with an empty side.",
        ),
        (
            "a.tsv",
            '"Yes, \x1b!"\tJa\n',
            "source in column 1, target in column 2, without a spreadsheet's quotes around cells. "
            "First pair: “Yes,  !” → “Ja”. Skipped: no rows.",
        ),
    ],
)
def test_what_was_read_is_said_for_each_table(tmp_path, name, text, said):
    path = tmp_path / name
    path.write_text(text)
    specs = [f"{path}@2", "synthetic:copy", f"{path},{path}"]
    assert describe_tables(specs, DataConfig()) == [f"Read {path}: {said}"]


def test_a_missing_cell_is_empty(read):
    assert read("gap.tsv", "a\tb\nc\n") == [("a", "b"), ("c", "")]
    assert read("gap.jsonl", '{"en": "a", "de": null}\n{"de": "b"}') == [("a", ""), ("", "b")]


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("one.txt", "Hello, you.\nWell, well.\n", "line 1: only one column"),
        ("tab.tsv", "a\tb\nc\td\n\ne\tf\tg\n", "line 4: 3 columns, where the table has 2"),
        ("comma.csv", "en,de\nHello, you.,Hallo\n", "line 2: 3 columns"),
        ("quote.csv", 'a,b\n"c,d\ne,f\n', "line 2: the quotation marks"),
        ("ids.tsv", "1\tHi.\tTag.\n2\tNo.\tNein.\n", "line 1: column 1 holds numbers"),
        ("ids.tsv", "s1\tA dog.\tEin Hund.\n", "line 1: column 1 holds numbers or ids.* columns=2,3"),
        ("keys.tsv", "menu.open\tOpen\tÖffnen\nmenu_quit\tQuit\tEnde\n", "line 1: column 1 holds"),
        ("three.csv", "en,de,fr\na,b,c\n", "line 1: it is unclear which two of en, de, fr"),
        ("twice.csv", "source,target,reference\na,b,c\n", "line 1: it is unclear which two"),
        ("ids.csv", "id,German\n1,Ein Hund.\n2,Eine Katze.\n", "line 1: column 1 holds numbers or ids"),
        ("ids.csv", "1,Ein Hund.\n2,Eine Katze.\n", "line 1: column 1 holds numbers or ids"),
        ("ids.jsonl", '{"id": "s1", "de": "Ein Hund."}', "line 1: column 1 holds numbers or ids"),
        ("one.csv", "A dog.\nA cat.\nWell, well.\n", "line 1: only one column"),
        ("title.csv", "Made,today\nEnglish,German\nHi.,Tag.\n", "line 2: .* a full row stands above it"),
        ("names.csv", "English,Swahili\ndog,mbwa\n", "line 1: .* its names are not known"),
        ("sites.csv", "id,source,translation\n" + "1,web,Ein Hund.\n" * 10, "line 1: column 2 holds labels"),
        ("phrases.csv", saved(PHRASEBOOK), "line 1: column 1 holds labels such as “English”"),
        (
            "crawl.tsv",
            plain(("http://a.test/?p=1", "http://a.test/?p=2", *p) for p in PAIRS),
            "line 1: .* web",
        ),
        ("other.jsonl", '{"en": "a", "de": "b"}\n{"src": "c", "tgt": "d"}', "line 2: it has src, tgt"),
        ("item.json", '[{"en": "a", "de": "b"}, 7]', "item 2: expected an object"),
        ("cut.jsonl", '["a", "b"]\n["c", ', "line 2: not JSON"),
        ("text.jsonl", '"a"', "line 1: expected an object"),
        ("list.jsonl", '{"en": "a", "de": ["b"]}', "line 1: de must be text"),
        ("half.jsonl", r'{"en": "a", "de": "\ud83d"}', "line 1: de holds half"),
    ],
)
def test_an_unclear_table_is_refused_by_file_line_and_cause(read, name, text, message):
    with pytest.raises(InputError, match=f"{name}, {message}"):
        read(name, text)


@pytest.mark.parametrize("column", ["0", "5", "fr"])
def test_a_column_that_is_not_there_is_refused(read, column):
    with pytest.raises(InputError, match=f"no column '{column}'.* id, en, de, source"):
        read("ids.csv", FORMS["ids.csv"], columns=("en", column))
