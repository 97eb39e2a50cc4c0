import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from transformer_viz.core.errors import InputError
from transformer_viz.data.tokenizer import Tokenizer

ANY_TEXT = st.text(st.characters(codec="utf-8"))
WORDS = st.lists(st.text("abzÄöß.,?'\"<>/$注意力жук🙂", min_size=1), min_size=1)


@given(WORDS)
def test_no_character_is_lost_whether_or_not_it_was_seen(tokenizer, words):
    assert tokenizer.decode(tokenizer.encode(" ".join(words))) == " ".join(words)


@given(ANY_TEXT | st.sampled_from(["</s>", "a <pad> b", "<unk>", "<0x41>"]))
def test_any_text_gives_real_pieces_and_one_final_end(tokenizer, text):
    *ids, last = tokenizer.encode(text)
    assert last == tokenizer.eos_id
    assert all(0 <= id_ < tokenizer.pad_id for id_ in ids)
    assert not {"</s>", "<unk>"} & set(tokenizer.tokens(ids))


@given(st.lists(ANY_TEXT, min_size=1, max_size=5))
def test_a_reloaded_tokenizer_encodes_a_batch_as_the_first_does_each_text(tokenizer, texts):
    assert Tokenizer(tokenizer.proto).encode_many(texts) == [tokenizer.encode(text) for text in texts]


@given(WORDS, st.sampled_from(["  ", "\t", "\u00a0", "\u3000", "\n"]))
def test_spacing_a_bom_and_decomposed_accents_change_nothing(tokenizer, words, space):
    messy = "\ufeff" + unicodedata.normalize("NFD", space.join(words)) + "\r"
    assert tokenizer.encode(messy) == tokenizer.encode(" ".join(words))


def test_typographic_quotes_become_plain(tokenizer):
    assert tokenizer.decode(tokenizer.encode("„it’s“ ‘a’ “cat”")) == '"it\'s" \'a\' "cat"'


def test_unseen_characters_are_listed_once_in_order(tokenizer):
    assert tokenizer.unseen_characters("the 猫 saw жж 猫") == "猫ж"
    assert tokenizer.unseen_characters("die Größe") == ""


def test_a_vocabulary_too_small_for_the_characters_is_explained():
    with pytest.raises(InputError, match=r"set it above 2\d\d"):
        Tokenizer.train(["the cat runs"], 100)
