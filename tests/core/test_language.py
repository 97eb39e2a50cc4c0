import ast
from string import Formatter
from threading import Thread

import pytest
from babel.messages.pofile import read_po

from scripts.messages import messages, messages_in
from transformer_viz.core.language import CATALOGUES, LANGUAGES, speaking, tr, trn

OTHERS = sorted(LANGUAGES.keys() - {"en"})


def entries(language):
    with (CATALOGUES / f"{language}.po").open("rb") as file:
        return [entry for entry in read_po(file) if entry.id]


def last(forms):
    return forms if isinstance(forms, str) else forms[-1]


def fields(text):
    return {name for _, name, _, _ in Formatter().parse(text) if name is not None}


@pytest.mark.parametrize("language", OTHERS)
def test_a_catalogue_has_no_missing_and_no_stale_entry(language):
    """`python -m scripts.messages` adds the missing ones, empty, and drops the stale."""
    translated = {entry.id for entry in entries(language) if last(entry.string) and not entry.fuzzy}
    assert translated == {message for message, _ in messages()}


@pytest.mark.parametrize("language", OTHERS)
def test_a_translation_has_the_fields_of_its_english(language):
    assert [each.id for each in entries(language) if fields(last(each.id)) != fields(last(each.string))] == []


def test_a_message_is_found_wherever_it_stands():
    source = """
print(f"{tr('inside')}", tr("outer {x}", x=tr("nested")), tr("either" if x else "or"))
print(trn("one", "many", 2), marked("split " "in two"), tr(variable), str("not one"))
"""
    found = ["inside", "outer {x}", "nested", "either", "or", ("one", "many"), "split in two"]
    assert list(messages_in(source)) == found


def test_the_chinese_keeps_to_its_glossary():
    table = (CATALOGUES.parents[1] / "docs" / "chinese.md").read_text("utf-8").partition("|---|---|---|")[2]
    banned = [word.strip() for row in table.strip().splitlines() for word in row.split("|")[3].split(",")]
    assert "前归一化" in banned
    texts = [last(entry.string) for entry in entries("zh")]
    assert [(word, text) for text in texts for word in banned if word and word in text] == []


def test_a_message_is_given_the_values_that_it_names():
    wrong = []
    for path in CATALOGUES.parent.rglob("*.py"):
        for call in ast.walk(ast.parse(path.read_text("utf-8"))):
            if isinstance(call, ast.Call) and getattr(call.func, "id", "") == "tr":
                message, given = call.args[0], {keyword.arg for keyword in call.keywords}
                unfilled = isinstance(message, ast.Constant) and given and fields(message.value) - given
                if isinstance(message, ast.JoinedStr) or (unfilled and None not in given):
                    wrong.append(f"{path.name}:{call.lineno}")
    assert wrong == []


def test_each_thread_speaks_its_own_language():
    heard = []
    with speaking("zh"):
        other = Thread(target=lambda: heard.append(tr("Training")))
        other.start()
        other.join()
        heard += [tr("Training"), trn("{count:,} blank row", "{count:,} blank rows", 2000)]
    assert heard == ["Training", "训练", "2,000 个空行"]
    assert trn("{count:,} blank row", "{count:,} blank rows", 1) == "1 blank row"


def test_braces_in_a_value_stay_text():
    assert tr("{folder} is damaged.", folder="{0.__class__}") == "{0.__class__} is damaged."
