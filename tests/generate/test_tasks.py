"""A target has the tokens that the joined text has. transformers is the oracle."""

import pytest
import torch
import transformers

import transformer_viz as tv
from transformer_viz.generate.joining import joined


@pytest.mark.parametrize(
    ("text", "more", "whole"),
    [
        ("The capital is", "Madrid", "The capital is Madrid"),
        ("She is a well-", "known", "She is a well-known"),
        ("Wait -", "what", "Wait - what"),
        ("Thank you very ", "much", "Thank you very much"),
        ("He said,", ' "', 'He said, "'),
        ('He said, "', "Hello", 'He said, "Hello'),
        ('"Hello,"', "he", '"Hello," he'),
        ("He didn'", "t", "He didn't"),
        ("the dogs'", "bone", "the dogs' bone"),
        ("It costs $", "5", "It costs $5"),
        ("It costs", "$5", "It costs $5"),
        ("US", "·$5", "US$5"),
        ("Pi is 3.", "14", "Pi is 3.14"),
        ("1, 2, 3,", "4", "1, 2, 3, 4"),
        ("a line\n", "Then", "a line\nThen"),
        ("the end", ".", "the end."),
        ("中国的首都是", "北京", "中国的首都是北京"),
        ("他说：", "OK", "他说：OK"),
        ("한국의 수도는", "서울", "한국의 수도는 서울"),
        ("Mira Ok", "·onkwo", "Mira Okonkwo"),
    ],
)
def test_texts_are_joined_as_a_person_would_write_them(text, more, whole):
    assert joined(text, more) == whole


def theirs(model, auto):
    source = model.name.removeprefix("hf:")
    return transformers.AutoTokenizer.from_pretrained(source), auto.from_pretrained(source).float().eval()


@pytest.mark.parametrize(
    ("text", "target", "whole", "count"),
    [
        ("saw the", "cat", "saw the cat", 1),
        ("saw the ", "cat", "saw the cat", 1),
        ("saw the", " cat", "saw the cat", 1),
        ("a tom-", "cat", "a tom-cat", 3),
        ("saw the ca", "·t dog", "saw the cat dog", 2),
        ("said,", ' "', 'said, "', 2),
        ("是", "北", "是北", 3),
        ("<|endoftext|>", " the", "<|endoftext|> the", 1),
    ],
)
@torch.no_grad()
def test_a_continuation_is_scored_with_the_tokens_of_the_whole(tiny_of, text, target, whole, count):
    model = tiny_of("gpt2")
    tokenizer, network = theirs(model, transformers.AutoModelForCausalLM)
    ids = tokenizer(whole, return_tensors="pt").input_ids
    expected = network(ids).logits[0, :-1].log_softmax(-1).gather(1, ids[0, 1:, None])[-count:].sum().item()
    assert model.score([text], [target]) == pytest.approx([expected], abs=1e-4)
    trace = model.trace(text, target)
    assert [*trace.source_ids, trace.target_ids[-1]] == ids[0].tolist()
    assert model.task.answer(text, target).target == trace.target_ids == ids[0, -count:].tolist()


@pytest.mark.parametrize(
    ("family", "text", "target", "whole", "masked"),
    [
        ("roberta", "[MASK] saw it", "A", "A saw it", "<mask> saw it"),
        ("roberta", "saw [MASK].", "cat", "saw cat.", "saw <mask>."),
        ("roberta", "tom-[MASK]", "x", "tom-x", "tom-<mask>"),
        ("roberta", "a [MASK] saw [MASK]", "cat dog", "a cat saw dog", "a <mask> saw <mask>"),
        ("bert", "the [MASK] saw", "ham", "the ham saw", "the [MASK] [MASK] [MASK] saw"),
        ("bert", "[MASK] saw [MASK]", "ox dog", "ox saw dog", "[MASK] [MASK] saw [MASK]"),
        ("bert", "the [MASK] [MASK]", "ox", "the ox", "the [MASK] [MASK]"),
    ],
)
@torch.no_grad()
def test_a_word_at_a_mask_is_scored_with_all_its_pieces(tiny_of, family, text, target, whole, masked):
    model = tiny_of(family)
    tokenizer, network = theirs(model, transformers.AutoModelForMaskedLM)
    ids, hidden = (tokenizer(each, return_tensors="pt").input_ids for each in (whole, masked))
    log_probs = network(hidden).logits.log_softmax(-1).gather(2, ids[..., None])[..., 0]
    assert model.score([text], [target]) == pytest.approx([log_probs[ids != hidden].sum().item()], abs=1e-4)
    assert model.trace(text, target).source_ids == hidden[0].tolist()


def test_answers_fork_at_the_first_token_in_which_the_joined_texts_differ(tiny_of, tiny):
    model = tiny_of("gpt2")
    cat, dog = (model.source_ids(f"saw the {word}") for word in ("cat", "dog"))
    for text, prefix in [("saw the", ""), ("saw the ", ""), ("saw", "the"), ("saw", cat[-2:-1])]:
        fork = model.task.fork(text, ("cat", "dog"), prefix)
        assert (fork.example.ids["decoder"], fork.ids) == (cat[:-1], (cat[-1], dog[-1]))
        assert fork.example.rows[-1] == len(cat) - 2
    assert model.task.fork("saw the ", ()).example.ids["decoder"] == model.source_ids("saw the ")
    with pytest.raises(tv.InputError, match="add the word that follows"):
        model.task.fork("saw", ("the", "the cat"))

    first, second = (tiny.target_ids(f"die {word}") for word in ("Katze", "Hund"))
    fork = tiny.task.fork("the cat", ("Katze", "Hund"), "die")
    at = len(fork.example.rows) - 1
    assert fork.example.ids["decoder"][1:] == first[:at] == second[:at]
    assert fork.ids == (first[at], second[at])
    assert tiny.task.answer("the cat", "Katze", "die").target == first[len(tiny.target_ids("die")) - 1 : -1]


def test_at_a_mask_a_word_is_never_taken_for_its_first_piece(tiny_of):
    model = tiny_of("bert")
    with pytest.raises(tv.InputError, match="“h ·a ·m” and “dog”"):
        model.task.fork("the [MASK] saw", ("ham", "dog"))
    fork = model.task.fork("the [MASK] saw", ("ham", "hat"))
    assert model.vocabulary.tokens(fork.example.ids["encoder"])[2:5] == ["▁h", "a", "▁[MASK]"]
    assert model.task.pieces(fork.ids) == "·m ·t"
    assert model.task.pieces(model.task.answer("the [MASK] saw", "ham").target) == "h ·a ·m"
    second = model.task.fork("[MASK] saw [MASK]", ("cat", "dog"), model.target_ids("the"))
    assert (second.example.rows, model.task.pieces(second.ids)) == ([3], "cat dog")
    with pytest.raises(tv.InputError, match="one word for each mask"):
        model.score(["[MASK] saw [MASK]"], ["cat"])


def test_another_models_output_is_joined_as_it_was_written(tiny_of):
    unreadable = {"ids": [0], "log_probs": [0.0], "score": 0.0}
    decoder, encoder = tiny_of("gpt2"), tiny_of("bert")
    rest = tv.Translation("t", ["t"], **unreadable)
    assert decoder.trace("the ca", rest).target_tokens == ["▁cat"]
    filled = tv.Translation("the cat saw", ["▁cat"], **unreadable)
    assert encoder.trace("the [MASK] saw", filled).target_tokens == ["▁cat"]


def test_several_sentences_are_translated_one_by_one(en_de):
    sentences = ["The cat sleeps.", "The dog runs.", "I am tired.", "We go home."]
    alone, text = en_de.translate_many(sentences), " ".join(sentences)
    whole = en_de.translate(text)
    assert whole.text == " ".join(each.text for each in alone) == en_de.vocabulary.decode(whole.ids)
    assert whole.tokens.count("</s>") == 1 and len(whole.log_probs) == len(whole.ids)
    assert [each.text for each in en_de.translate_many([text, sentences[1]])] == [whole.text, alone[1].text]


@pytest.mark.hub
@pytest.mark.parametrize(
    ("name", "cases"),
    [
        (
            "openai-community/gpt2",
            [
                ("She is a well-", ["known"], -0.66),
                ("Thank you very ", ["much"], -0.008),
                ("He looked at me and said,", [' "', " '"], -0.61),
            ],
        ),
        ("HuggingFaceTB/SmolLM2-135M-Instruct", [("中国的首都是", ["北京", "上海"], 0.82)]),
        ("FacebookAI/roberta-base", [("[MASK] you like tea?", ["Do"], -0.025)]),
    ],
)
def test_real_models_give_the_figures_that_transformers_does(real, name, cases):
    model = real(name)
    for text, answers, expected in cases:
        if len(answers) == 1:
            (found,) = model.score([text], answers)
        else:
            found = tv.contributions(model, text, answers).value.sum()
        assert found == pytest.approx(expected, abs=0.006)


@pytest.mark.hub
def test_flan_t5_can_be_asked_a_question_and_still_translates(real):
    model = real("google/flan-t5-small")
    tokenizer, network = theirs(model, transformers.AutoModelForSeq2SeqLM)
    question = "Read this. What colour is grass?"
    ids = network.generate(**tokenizer(question, return_tensors="pt"), max_new_tokens=20)[0]
    assert model.translate(question, beam=1).text == tokenizer.decode(ids, skip_special_tokens=True)
    assert model.into("de").source_ids("Hi") == tokenizer("translate English to German: Hi").input_ids
