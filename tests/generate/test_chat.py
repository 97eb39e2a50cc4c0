"""A chat model against transformers' own template and `generate`."""

import pytest
import torch
import transformers

import transformer_viz as tv
from tests.hugging_face_models import chat_parts, save

MESSAGE = "the cat saw the dog?"


@pytest.fixture(scope="module")
def chat(tiny_of):
    return tv.load(tiny_of("chat").name, chat=True)


def theirs(model):
    source = model.name.removeprefix("hf:")
    network = transformers.AutoModelForCausalLM.from_pretrained(source, dtype=torch.float32)
    return transformers.AutoTokenizer.from_pretrained(source), network.requires_grad_(False)


def prompt(tokenizer, message, **options):
    return tokenizer.apply_chat_template(
        [{"role": "user", "content": message}], add_generation_prompt=True, **options
    )


def assert_answers_as_transformers(model, message):
    tokenizer, network = theirs(model)
    inputs = prompt(tokenizer, message, return_tensors="pt")
    expected = network.generate(**inputs, max_new_tokens=12, do_sample=False, pad_token_id=0)
    answer, read = model.generate(message, 12), inputs["input_ids"].size(1)
    assert model.source_ids(message) + answer.ids == expected[0].tolist()
    assert answer.text == tokenizer.decode(expected[0, read:], skip_special_tokens=True)
    trace = model.trace(message, answer)
    torch.testing.assert_close(trace.logits, network(expected[:, :-1]).logits[0], atol=5e-4, rtol=1e-3)
    return answer


def test_it_answers_as_transformers_does(chat):
    assert_answers_as_transformers(chat, MESSAGE)


@pytest.mark.hub
def test_smollm2_answers_a_question(real):
    model = tv.load(real("HuggingFaceTB/SmolLM2-135M-Instruct").name, chat=True)
    answer = assert_answers_as_transformers(model, "What is the capital of France?")
    assert "Paris" in answer.text
    assert answer.complete


def test_the_template_is_special_and_the_message_and_the_answer_are_not(chat):
    def own(stream):
        return "".join(
            token for token, special in zip(stream.tokens, stream.special, strict=True) if not special
        )

    assert own(chat.trace("a cat", "the dog!").source) == "a▁catthe▁dog"
    assert own(chat.trace("a cat").target) == "a▁cat"
    assert chat.generate("  ").ids == []


@pytest.mark.parametrize(
    "template",
    [
        None,
        "{% for m in messages %}{% if m.role == 'user' %}Q: {{ m.content }} A:"
        "{% else %} {{ m.content }}{% endif %}{% endfor %}",
    ],
)
def test_an_answer_has_the_tokens_that_the_template_gives_it(chat, tmp_path, template):
    if template:
        chat = tv.load(
            f"hf:{save(tmp_path, *chat_parts(template), transformers.AutoModelForCausalLM)}", chat=True
        )
    tokenizer, network = theirs(chat)
    turns = [{"role": "user", "content": "cat"}, {"role": "assistant", "content": "dog the cat"}]
    whole = tokenizer.encode(tokenizer.apply_chat_template(turns, tokenize=False).removesuffix("<|done|>\n"))
    read = len(prompt(tokenizer, "cat")["input_ids"])
    log_probs = network(torch.tensor([whole])).logits[0].log_softmax(-1)
    expected = sum(log_probs[at - 1, whole[at]].item() for at in range(read, len(whole)))
    assert chat.score(["cat"], ["dog the cat"]) == pytest.approx([expected], abs=1e-3)
    trace = chat.trace("cat")
    assert [at for at, special in enumerate(trace.source_special) if not special] == (
        [2] if template else [6, 7, 8]
    )


def test_an_answer_that_is_cut_says_so(chat):
    answer = chat.generate(MESSAGE, 3)
    assert [warning.kind for warning in chat.task.warnings(MESSAGE, answer)] == ["cut"]


def test_chat_is_asked_for_and_needs_a_template(tiny_of, tiny_folder, tmp_path):
    assert tiny_of("chat").trace("a cat").source_tokens == ["a", "▁cat"]
    broken = save(tmp_path, *chat_parts("{{ raise_exception('no') }}"), transformers.AutoModelForCausalLM)
    for name in (tiny_of("gpt2").name, tiny_folder, f"hf:{broken}"):
        with pytest.raises(tv.InputError, match="no chat template"):
            tv.load(name, chat=True)
