import math
from dataclasses import replace

import pytest

from transformer_viz.cli import main
from transformer_viz.data.negations import lost_negation
from transformer_viz.generate.doubt import doubtful_words

HARD = "The bassoonist's embouchure faltered during the languorous cadenza."


@pytest.mark.parametrize(
    ("source", "translation", "pair", "lost"),
    [
        ("It didn't rain.", "Es regnete.", "en-de", "didn't"),
        ("It didn’t rain.", "Es regnete nicht.", "en-de", ""),
        ("That is not possible.", "Das ist unmöglich.", "en-de", ""),
        ("It rains, doesn't it?", "Es regnet, oder?", "en-de", ""),
        ("I never swim.", "Je nage.", "en-fr", "never"),
        ("I never swim.", "我从不游泳。", "en-zh", ""),
        ("我不喜欢雨。", "I like rain.", "zh-en", "不喜欢"),
        ("它们不同。", "They differ.", "zh-en", ""),
        ("你是不是累了？", "Are you tired?", "zh-en", ""),
        ("It didn't rain.", "Llovió.", "en-es", ""),
    ],
)
def test_a_lost_negation_is_named(source, translation, pair, lost):
    assert lost_negation(source, translation, *pair.split("-")) == lost


def test_the_least_likely_word_is_named_whole(en_de):
    ids = en_de.target_ids("Der Fagottist schläft.")
    sure = replace(en_de.translate("A dog runs."), ids=ids, tokens=en_de.vocabulary.tokens(ids))
    assert doubtful_words(en_de, "", replace(sure, log_probs=[math.log(0.9)] * len(ids))) == ()
    assert doubtful_words(en_de, "", replace(sure, log_probs=[math.log(0.3)] * len(ids))) == ("Fagottist",)


def test_the_library_and_the_command_doubt_a_hard_sentence_and_not_an_easy_one(en_de, capsys):
    result = en_de.translate_text(f"A dog runs. {HARD}")
    ((kind, (word,), sentence),) = [(one.kind, one.values, one.sentence) for one in result.warnings]
    assert (kind, sentence) == ("doubt", 1) and word in result.translations[1].text
    assert main(["translate", HARD]) == 0
    assert word in capsys.readouterr().err
