"""Tiny random translators of every family, against transformers' own eager attention and `generate`."""

import json
import re
import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest
import torch
import transformers

import transformer_viz as tv
from tests.hugging_face_models import bart_parts, m2m100_parts, marian_parts, nllb_parts, save, t5_parts
from tests.test_docs import ROOT, blocks
from transformer_viz.core.spec import KINDS, attention_site
from transformer_viz.generate.doubt import doubtful_words
from transformer_viz.generate.search import Output
from transformer_viz.views.translate.predictions import pieces

SENTENCES = ["the cat saw a dog", "cat", "a dog saw the red cat run"]


@pytest.fixture(scope="module")
def folders(tiny_folder, tmp_path_factory):
    new = tmp_path_factory.mktemp
    return {
        "t5": save(new("t5"), *t5_parts()),
        "gated t5": save(
            new("t5"),
            *t5_parts(feed_forward_proj="gated-gelu", tie_word_embeddings=False),
            max_shard_size="20KB",
        ),
        "marian": save(new("marian"), *marian_parts(tiny_folder, new("scratch"))),
        "bart": save(new("bart"), *bart_parts()),
        "nllb": save(new("nllb"), *nllb_parts()),
        "m2m100": save(new("m2m100"), *m2m100_parts(tiny_folder, new("scratch"))),
    }


@pytest.fixture(scope="module", params=["t5", "gated t5", "marian", "bart", "nllb", "m2m100"])
def folder(request, folders):
    return folders[request.param]


@pytest.fixture(scope="module")
def ours(folder):
    return tv.load(f"hf:{folder}")


@pytest.fixture
def eager(folder):
    model = transformers.AutoModelForSeq2SeqLM.from_pretrained(folder, attn_implementation="eager")
    return model.requires_grad_(False)


def assert_same_logits(actual, expected, pad_id):
    real = torch.arange(actual.size(-1)) != pad_id
    torch.testing.assert_close(actual[..., real], expected[..., real], atol=1e-4, rtol=1e-4)


def test_logits_and_maps_equal_eager_attention(ours, eager):
    trace = ours.trace(SENTENCES[0], "the dog")
    source, target = torch.tensor([trace.source_ids]), torch.tensor([trace.target_ids])
    expected = eager(source, labels=target, output_attentions=True)
    maps = (expected.encoder_attentions, expected.decoder_attentions, expected.cross_attentions)
    for kind, layers in zip(KINDS, maps, strict=True):
        torch.testing.assert_close(trace.attention[kind], torch.cat(layers), atol=1e-5, rtol=1e-4)
    assert_same_logits(trace.logits, expected.logits[0], ours.vocabulary.pad_id)
    lens = ours.read_out(trace.sites["decoder.1.feed_forward.residual"])
    assert_same_logits(lens, expected.logits[0], ours.vocabulary.pad_id)


def test_a_padded_batch_gives_the_greedy_output_of_generate(ours, eager):
    for text, translation in zip(SENTENCES, ours.translate_many(SENTENCES, beam=1), strict=True):
        source = torch.tensor([ours.source_ids(text)])
        ids = eager.generate(source, max_new_tokens=32, suppress_tokens=[ours.vocabulary.pad_id])
        assert translation.ids == ids[0, 1:].tolist()


def test_beam_search_with_edits_agrees_with_a_pass_without_the_cache(ours):
    edits = [tv.AblateHead("decoder", 0, 1), tv.ScaleScores(2.0)]
    for text, translation in zip(SENTENCES, ours.translate_many(SENTENCES, 3, edits), strict=True):
        log_probs = ours.trace(text, translation, edits=edits).log_probs
        assert log_probs.tolist() == pytest.approx(translation.log_probs, abs=1e-3)


def test_the_sites_follow_equation_1(ours):
    trace = ours.trace(SENTENCES[0], "the dog")
    assert tuple(trace.sites) == ours.info.sites
    for kind in KINDS:
        q, k, v, raw, scores, weights, heads, _ = (
            trace.stack(kind, name)
            for name in ("q", "k", "v", "raw_scores", "scores", "weights", "heads", "output")
        )
        torch.testing.assert_close(raw, q @ k.mT)
        torch.testing.assert_close(weights, scores.masked_fill(~trace.visible(kind), -torch.inf).softmax(-1))
        torch.testing.assert_close(heads, weights @ v)


def test_the_position_table_is_what_the_model_adds(ours):
    trace, table = ours.trace(SENTENCES[0], "a"), ours.position_table()
    positions = torch.arange(len(trace.source_ids))
    if ours.info.positions == "relative":
        bias = trace.stack("encoder", "scores") - trace.stack("encoder", "raw_scores")
        offsets = positions - positions[:, None] + table.size(1) // 2
        torch.testing.assert_close(bias[-1], table[:, offsets], atol=1e-4, rtol=1e-4)
    else:
        torch.testing.assert_close(trace.sites["encoder.positions"], table[positions])


def test_a_hook_can_replace_every_site(ours):
    def score(*edits):
        return ours.score(SENTENCES[:2], ["the dog", "a"], edits)

    plain = score()
    assert score(tv.Hook("*", lambda value, site: value.clone())) == pytest.approx(plain, abs=1e-3)
    for site in ours.info.sites:
        if ".0." not in site and ".2." not in site:
            assert score(tv.Hook(site, lambda value, site: value * 0)) != pytest.approx(plain, abs=1e-4), site


def test_ablating_a_head_equals_zeroing_its_output_weights(ours, eager):
    trace = ours.trace(SENTENCES[0], "the dog", edits=[tv.AblateHead("cross", 1, 1)])
    (weight,) = (p for p in eager.parameters() if torch.equal(p, ours.output_weight("cross", 1)))
    weight[:, ours.info.d_v :] = 0
    states = eager(torch.tensor([trace.source_ids]), labels=torch.tensor([trace.target_ids])).logits[0]
    lens = ours.read_out(trace.sites["decoder.1.feed_forward.residual"])
    assert_same_logits(lens, states, ours.vocabulary.pad_id)
    assert not trace.sites[attention_site("cross", 1, "heads")][1].any()


def test_threads_with_different_edits_get_what_each_would_alone(ours):
    def run(edits):
        return ours.trace(SENTENCES[0], "the dog", edits=edits).log_probs.tolist()

    jobs = [[], [tv.ScaleScores(3.0)], [tv.AblateHead("encoder", 0, 0)], [tv.AblateHead("cross", 1, 1)]]
    alone = [run(edits) for edits in jobs]
    assert len({tuple(result) for result in alone}) == len(jobs)
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(run, jobs * 5)) == alone * 5


def test_blank_text_and_typed_special_tokens(ours):
    assert ours.translate("  ").text == ""
    ids = ours.source_ids("<pad> </s>")
    assert ours.vocabulary.pad_id not in ids
    assert ids.count(ours.vocabulary.eos_id) == 1


def test_the_target_language_sets_t5s_prefix_which_is_special(folders):
    name = f"hf:{folders['t5']}"
    assert tv.load(name).info.target_language == "de"
    french = tv.load(name, target_language="fr")
    trace = french.trace("cat", "dog")
    assert french.info.target_languages == ("de", "fr")
    assert trace.source_tokens == ["▁French", ":", "▁cat", "</s>"]
    assert trace.source_special == [True, True, False, True]
    assert french.vocabulary.unseen_characters("cat 猫") == "猫"
    with pytest.raises(tv.InputError, match="Choose from de, fr"):
        tv.load(name, target_language="zh")


def test_a_multilingual_marian_takes_its_language_code(tiny_folder, tmp_path):
    save(tmp_path, *marian_parts(tiny_folder, tmp_path / "scratch", [">>fra<<", ">>spa<<"]))
    trace = tv.load(f"hf:{tmp_path}", target_language="spa").trace("cat", "dog")
    assert (trace.source_tokens[0], trace.source_special[:2]) == (">>spa<<", [True, False])


def test_opus_mt_into_chinese_defaults_to_mandarin_and_takes_a_typed_code(tiny_folder, tmp_path):
    save(tmp_path, *marian_parts(tiny_folder, tmp_path / "scratch", [">>cjy_Hans<<", ">>cmn_Hans<<"]))
    change(tmp_path / "tokenizer_config.json", source_lang="eng", target_lang="zho")
    model = tv.load(f"hf:{tmp_path}")
    assert (model.info.source_language, model.info.target_language) == ("en", "zh")
    assert model.trace("cat", "dog").source_tokens[0] == ">>cmn_Hans<<"
    assert model.source_ids(">>cmn_Hans<< cat") == model.source_ids("cat")
    assert model.source_ids(">>cjy_Hans<< cat") == model.into("cjy_Hans").source_ids("cat")


@pytest.mark.parametrize(("family", "codes"), [("nllb", ("zho_Hans", "eng_Latn")), ("m2m100", ("zh", "en"))])
def test_both_languages_open_their_side_as_the_tokenizer_has_it(folders, family, codes):
    model = tv.load(f"hf:{folders[family]}")
    assert (model.info.source_language, model.info.target_language) == ("en", "de")
    tokenizer = transformers.AutoTokenizer.from_pretrained(folders[family])
    tokenizer.src_lang, tokenizer.tgt_lang = codes
    expected, vocabulary = tokenizer("a cat", text_target="cat"), model.vocabulary.out_of("zh").into("en")
    assert vocabulary.encode("a cat") == expected.input_ids
    assert vocabulary.encode("cat", "target") == expected.labels
    trace = model.into("en").trace("a cat")
    assert trace.target_ids[0] == expected.labels[0]
    assert trace.source_special[:2] == [True, False]
    assert trace.target_special[0]
    assert codes[1] not in model.vocabulary.decode(expected.labels)


def test_the_languages_token_casts_no_doubt_on_a_translation(folders):
    model = tv.load(f"hf:{folders['nllb']}")
    ids = model.target_ids("cat")
    sure = Output("cat", model.output_tokens(ids), ids, [-9.0, 0.0, 0.0], -9.0)
    assert doubtful_words(model, "cat", sure) == ()
    assert [piece[:2] for piece in pieces(model, "cat", sure)] == [("cat", 1.0)]


def test_barts_pieces_mark_words_as_ours_do(folders):
    trace = tv.load(f"hf:{folders['bart']}").trace("a cat")
    assert trace.source_tokens == ["<s>", "▁a", "▁cat", "</s>"]
    assert trace.source_special == [True, False, False, True]
    assert trace.target_tokens[0] == "<s>"


@pytest.fixture
def copy(folders, tmp_path):
    return shutil.copytree(folders["bart"], tmp_path / "copy")


def change(path, **settings):
    path.write_text(json.dumps(json.loads(path.read_text()) | settings))


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"model_type": "mamba"}, "'mamba' model. These can be opened: t5, "),
        ({"d_model": 2**20}, "parameters; the limit"),
        ({"encoder_layers": 10**9}, "encoder_layers must be between"),
        ({"max_position_embeddings": 10**9}, "max_positions must be between"),
        ({"d_model": "wide"}, "damaged"),
        ({"decoder_attention_heads": 4}, "number of heads"),
        ({"share_encoder_decoder_embeddings": False}, "separate source and target vocabularies"),
        ({"activation_function": "nonsense"}, "nonsense"),
        ({"encoder_layers": 2}, r"does not use, such as model.encoder.layers.2"),
        ({"is_causal": False}, "is_causal"),
        ({"encoder_layers": 4}, "not the model that its config.json describes"),
        ({"d_model": 32}, "not the model that its config.json describes"),
    ],
)
def test_unsupported_settings_are_refused_by_name(copy, settings, message):
    change(copy / "config.json", **settings)
    with pytest.raises(tv.InputError, match=message):
        tv.load(f"hf:{copy}")


@pytest.mark.parametrize("name", ["config.json", "model.safetensors", "tokenizer.json"])
def test_a_cut_or_missing_file_gets_a_message(copy, name):
    (copy / name).write_bytes((copy / name).read_bytes()[:100])
    with pytest.raises(tv.InputError, match="damaged"):
        tv.load(f"hf:{copy}")
    (copy / name).unlink()
    with pytest.raises(tv.InputError, match=r"Cannot read|has no"):
        tv.load(f"hf:{copy}")


def test_pickled_weights_are_never_opened(copy, monkeypatch):
    (copy / "model.safetensors").unlink()
    torch.save({"weight": torch.zeros(1)}, copy / "pytorch_model.bin")
    monkeypatch.setattr(torch, "load", lambda *args, **kwargs: pytest.fail("unpickled"))
    with pytest.raises(tv.InputError, match="no safetensors"):
        tv.load(f"hf:{copy}")
    index = {"weight_map": {"weight": "pytorch_model.bin"}}
    (copy / "model.safetensors.index.json").write_text(json.dumps(index))
    with pytest.raises(tv.InputError, match="damaged"):
        tv.load(f"hf:{copy}")


def test_a_models_own_code_never_runs(copy, tmp_path):
    (copy / "custom.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w').close()")
    change(copy / "config.json", auto_map={"AutoConfig": "custom.C", "AutoModelForSeq2SeqLM": "custom.M"})
    change(copy / "tokenizer_config.json", auto_map={"AutoTokenizer": ["custom.T", None]})
    for settings in ("config.json", "tokenizer_config.json"):
        with pytest.raises(tv.InputError, match="code of its own"):
            tv.load(f"hf:{copy}")
        change(copy / settings, auto_map={})
    assert tv.load(f"hf:{copy}").info.family == "bart"
    assert not (tmp_path / "ran").exists()


@pytest.mark.hub
def test_t5_small_translates(real):
    model = real("google-t5/t5-small")
    trace = model.trace("The house is small.")
    assert trace.text == "Das Haus ist klein."
    assert trace.attention["cross"].shape[:2] == (6, 8)
    assert trace.source_special[:6] == [True] * 5 + [False]
    assert model.info.target_languages == ("de", "fr", "ro")


@pytest.mark.hub
def test_the_manuals_examples_with_real_models_run(real):
    namespace = {}
    for block in blocks(ROOT / "docs" / "hugging-face.md", "python hub"):
        for model_id in re.findall(r'"hf:(.*?)"', block):
            real(model_id)  # skips where it cannot be had
        exec(block, namespace)
    assert namespace["reviews"].info.labels == ("NEGATIVE", "POSITIVE")
