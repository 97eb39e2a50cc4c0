"""Decoders and encoders alone, against transformers' own eager attention and `generate`."""

from concurrent.futures import ThreadPoolExecutor

import pytest
import torch
import transformers

import transformer_viz as tv
from tests.hugging_face_models import DECODERS, ENCODERS
from transformer_viz.backends.rotary import rotate
from transformer_viz.generate.search import Search

TEXT = "the cat saw the dog"
CLOSE = {"atol": 2e-4, "rtol": 1e-3}


def eager(model):
    decoder, source = model.info.shape == "decoder", model.name.removeprefix("hf:")
    auto = transformers.AutoModelForCausalLM if decoder else transformers.AutoModelForMaskedLM
    network = auto.from_pretrained(source, attn_implementation="eager", dtype=torch.float32)
    return transformers.AutoTokenizer.from_pretrained(source), network.requires_grad_(False)


def assert_equals_transformers(model, *texts):
    tokenizer, network = eager(model)
    inputs = tokenizer(
        *(text.replace("[MASK]", tokenizer.mask_token or "") for text in texts), return_tensors="pt"
    )
    trace, expected = model.trace(" [SEP] ".join(texts)), network(**inputs, output_attentions=True)
    assert trace.source_ids == inputs.input_ids[0].tolist()
    assert list(trace.attention) == [model.info.shape]
    torch.testing.assert_close(trace.attention[model.info.shape], torch.cat(expected.attentions), **CLOSE)
    torch.testing.assert_close(
        trace.logits, expected.logits[0, :, : model.info.classes], **CLOSE
    )  # less padding
    if model.info.shape == "decoder":
        ids = network.generate(**inputs, max_new_tokens=6, do_sample=False, pad_token_id=0)
        assert model.generate(texts[0], 6).ids == ids[0, len(trace.source_ids) :].tolist()
        loss = network(**inputs, labels=inputs.input_ids).loss
        assert -trace.log_probs.mean().item() == pytest.approx(loss.item(), rel=1e-3)


@pytest.mark.parametrize("family", DECODERS)
def test_a_decoder_equals_transformers(tiny_of, family):
    assert_equals_transformers(tiny_of(family), TEXT)


@pytest.mark.parametrize("family", ENCODERS)
@pytest.mark.parametrize("texts", [["the cat saw the [MASK]."], ["the [MASK] saw", "the dog"]])
def test_an_encoder_equals_transformers(tiny_of, family, texts):
    assert_equals_transformers(tiny_of(family), *texts)


@pytest.mark.hub
@pytest.mark.parametrize("name", ["HuggingFaceTB/SmolLM2-135M-Instruct", "openai-community/gpt2"])
def test_a_real_decoder_equals_transformers(real, name):
    assert_equals_transformers(real(name), "The keys are on the table.")


@pytest.mark.hub
def test_pythia_equals_transformers(real):
    """In double precision: its scores are so large that, in single, rounding shows in the third digit."""
    model = tv.load(real("EleutherAI/pythia-70m").name)
    network = transformers.AutoModelForCausalLM.from_pretrained("EleutherAI/pythia-70m", dtype=torch.float64)
    model.network.double()
    trace = model.trace("The keys are on the table.")
    expected = network(torch.tensor([trace.source_ids])).logits[0, :, : model.info.classes]
    torch.testing.assert_close(trace.logits, expected.float(), atol=1e-3, rtol=0)


@pytest.mark.hub
def test_bert_equals_transformers_and_fills_a_mask(real):
    bert = real("google-bert/bert-base-uncased")
    assert_equals_transformers(bert, "The capital of France is [MASK].", "It is unaffordable.")
    assert bert.fill("The capital of France is [MASK].").text == "the capital of france is paris."


@pytest.mark.hub
@pytest.mark.parametrize("name", ["FacebookAI/xlm-roberta-base", "google-bert/bert-base-chinese"])
def test_a_real_encoder_equals_transformers_in_chinese(real, name):
    assert_equals_transformers(real(name), "巴黎是[MASK]国的首都。", "它很美。")
    assert real(name).info.source_language == ("zh" if "chinese" in name else "")
    assert real(name).fill("巴黎是法国的首[MASK]。").text.startswith("巴黎是法国的首")


@pytest.mark.parametrize("family", ["gpt_neox", "qwen3", "gemma3_text"])
def test_the_spec_says_how_to_rebuild_each_layers_queries_and_hidden_units(tiny_of, family):
    model = tiny_of(family)
    info, parts, sites = model.info, model.parts, model.trace(TEXT).sites
    for layer in range(info.decoder_layers):
        name = f"decoder.{layer}"
        read = {
            part: parts[f"{name}.{part}_norm"](sites[info.input_site("decoder", layer, part)])
            for part in info.sublayers("decoder")
        }
        queries = parts[f"{name}.self.query"](read["self"]).unflatten(-1, (info.heads, -1)).transpose(0, 1)
        queries = parts[f"{name}.self.query_norm"](queries) if info.query_key_norm else queries
        angles = model.position_table(layer)[: queries.size(1)]
        torch.testing.assert_close(rotate(queries, angles.cos(), angles.sin()), sites[f"{name}.self.q"])
        hidden = parts[f"{name}.feed_forward.activation"](
            parts[f"{name}.feed_forward.expand"](read["feed_forward"])
        )
        assert info.gated or torch.allclose(hidden, sites[f"{name}.feed_forward.hidden"], atol=1e-5)


@pytest.mark.parametrize("family", ["gpt2", "llama", "bert"])
class TestEveryShape:
    def test_the_sites_follow_equation_1(self, tiny_of, family):
        model = tiny_of(family)
        trace, kind = model.trace(TEXT), model.info.shape
        assert tuple(trace.sites) == model.info.sites
        q, k, v, scores, heads = (trace.stack(kind, name) for name in ("q", "k", "v", "scores", "heads"))
        torch.testing.assert_close(scores, q @ k.mT / model.info.score_divisor)
        weights = scores.masked_fill(~trace.visible(kind), -torch.inf).softmax(-1)
        torch.testing.assert_close(heads, weights @ v)

    def test_a_hook_can_replace_every_site(self, tiny_of, family):
        model = tiny_of(family)
        plain = model.trace(TEXT).logits
        for site in model.info.sites:
            hooked = model.trace(TEXT, edits=[tv.Hook(site, lambda value, site: value * 0)]).logits
            assert not torch.allclose(hooked, plain, atol=1e-4), site

    def test_a_padded_batch_gives_what_each_text_gets_alone(self, tiny_of, family):
        model, texts = tiny_of(family), ["the cat", TEXT, "a"]
        for text, together in zip(texts, model.trace_many(texts), strict=True):
            torch.testing.assert_close(together.sites, model.trace(text).sites, **CLOSE)

    def test_threads_get_what_each_would_alone(self, tiny_of, family):
        model = tiny_of(family)
        jobs = [[], [tv.ScaleScores(3.0)], [tv.AblateHead(model.info.shape, 0, 1)]]
        alone = [model.trace(TEXT, edits=edits).logits.tolist() for edits in jobs]
        with ThreadPoolExecutor(3) as pool:
            assert list(pool.map(lambda e: model.trace(TEXT, edits=e).logits.tolist(), jobs * 4)) == alone * 4

    def test_a_trace_saves_and_shows_itself(self, tiny_of, family, tmp_path):
        import bertviz

        trace = tiny_of(family).trace(TEXT)
        trace.save(tmp_path / "trace")
        assert tv.Trace.load(tmp_path / "trace").to_frame().equals(trace.to_frame())
        assert "cat" in bertviz.head_view(**trace.to_bertviz(), html_action="return").data
        assert TEXT in trace._repr_html_()
        with pytest.raises(tv.InputError, match="matches nothing"):
            tiny_of(family).trace(TEXT, edits=[tv.AblateHead("cross", 0, 0)])


@pytest.mark.parametrize("family", ["gpt2", "llama"])
@pytest.mark.parametrize("search", [Search(beam=3), Search(temperature=1.5, top_k=9, prefix=(5,))])
def test_a_continuation_agrees_with_a_pass_without_the_cache(tiny_of, family, search):
    model, edits = tiny_of(family), [tv.AblateHead("decoder", 0, 1)]
    output = model.predict(TEXT, search, edits)
    assert model.trace(TEXT, output, edits=edits).log_probs.tolist() == pytest.approx(
        output.log_probs, abs=1e-3
    )
    assert model.predict(TEXT, search, edits) == output


@pytest.mark.parametrize(
    ("temperature", "k", "p"), [(0.7, 0, 1.0), (1.3, 5, 1.0), (1.0, 0, 0.6), (2.0, 8, 0.8)]
)
def test_sampling_cuts_the_distribution_as_transformers_does(temperature, k, p):
    logits = expected = torch.randn(3, 40, generator=torch.Generator().manual_seed(0)) * 2
    warpers = (
        transformers.TemperatureLogitsWarper,
        transformers.TopKLogitsWarper,
        transformers.TopPLogitsWarper,
    )
    for warper, value in zip(warpers, (temperature, k or 40, p), strict=True):
        expected = warper(value)(None, expected)
    chances = Search(temperature=temperature, top_k=k, top_p=p).chances(logits)
    torch.testing.assert_close(chances, expected.softmax(-1))


def test_pieces_mark_words_as_ours_do(tiny_of):
    assert tiny_of("gpt2").trace("a cat\né").source_tokens == ["a", "▁cat", "<0x0A>", "<0xC3>", "<0xA9>"]
    trace = tiny_of("bert").trace("cats [mask]")
    assert trace.source_tokens == ["[CLS]", "▁cat", "s", "▁[MASK]", "[SEP]"]
    assert (trace.source_special, trace.target_rows) == ([True, False, False, False, True], [3])


def test_a_mask_and_a_separator_are_no_unseen_characters(tiny_of):
    assert tiny_of("bert").vocabulary.unseen_characters("the [MASK] [SEP] a <mask> 猫") == "猫"


def test_a_target_is_scored_where_it_is_predicted(tiny_of):
    for family, text, row in (("gpt2", "the cat", -1), ("bert", "the [MASK] saw", 2)):
        model = tiny_of(family)
        (dog,) = model.target_ids("dog")
        expected = model.trace(text).logits[row].log_softmax(-1)[dog].item()
        assert model.score([text], ["dog"]) == pytest.approx([expected], abs=1e-4)
    with pytest.raises(tv.InputError, match="one word for each"):
        tiny_of("bert").score(["[MASK] the [MASK]"], ["dog"])


@pytest.mark.parametrize("family", ENCODERS)
def test_an_encoder_without_its_head_has_maps_and_no_logits(tiny_of, family):
    model = tiny_of(family, head=False)
    trace = model.trace("the [MASK]")
    bare = transformers.AutoModel.from_pretrained(model.name.removeprefix("hf:"))
    expected = bare(torch.tensor([trace.source_ids])).last_hidden_state[0]
    torch.testing.assert_close(trace.sites["encoder.output"], expected, **CLOSE)
    assert trace.logits is None
    with pytest.raises(tv.InputError, match="without the head"):
        model.fill("the [MASK]")
