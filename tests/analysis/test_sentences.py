import pytest
from hypothesis import given
from hypothesis import strategies as st

from transformer_viz.analysis.sentences import split_sentences


@pytest.mark.parametrize(
    "sentences",
    [
        ["It rains.", "Do you want tea?", "Yes!"],
        ["Dr. Smith met Mrs. J. Jones in the U.S. Army."],
        ["It costs 3.50 dollars, e.g. at 5 p.m. today."],
        ["So do I.", "“Stop!”", "He did."],
        ['"Why?" she asked.'],
        ["下雨了。", "我们喝茶吧！"],
        [],
    ],
)
def test_sentences_are_found_again(sentences):
    assert split_sentences(" ".join(sentences)) == sentences


@given(st.text("aB .?。\n\"'"))
def test_nothing_but_spaces_is_lost(text):
    assert "".join("".join(split_sentences(text)).split()) == "".join(text.split())
