from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

import transformer_viz as tv
from transformer_viz.core.limits import MAX_BEAM, MAX_LINE_BYTES, MAX_TOKENS
from transformer_viz.model.layers import FeedForward

TEXT = "the cat saw the dog"
EDITS = [
    [],
    [tv.AblateHead("encoder", 2, 0)],
    [tv.AblateHead("decoder", 0, 1)],
    [tv.AblateHead("cross", 1, 1), tv.ScaleScores(3.0)],
]
sentences = st.lists(st.sampled_from(["the", "cat", "runs", "Größe", "注", "."]), max_size=5).map(" ".join)


@pytest.mark.parametrize("beam", [1, 3])
@pytest.mark.parametrize("edits", EDITS)
def test_the_trace_belongs_to_the_translation_shown(copier, beam, edits):
    """The trace uses no cache, so this also holds the cache to a plain pass."""
    translation, trace = copier.translate(TEXT, beam, edits), copier.trace(TEXT, beam=beam, edits=edits)
    assert (trace.text, trace.target_ids) == (translation.text, translation.ids)
    assert trace.log_probs.tolist() == pytest.approx(translation.log_probs, abs=1e-3)


def test_the_maps_of_generation_are_the_traces(copier):
    rows = []
    watch = tv.Hook("decoder.1.cross.weights", lambda value, site: rows.append(value[0]))
    translation = copier.translate(TEXT, beam=1, edits=[watch])
    maps = copier.trace(TEXT, translation).attention["cross"][1]
    torch.testing.assert_close(torch.cat(rows, dim=1), maps, atol=1e-4, rtol=1e-3)


def test_a_trace_keeps_the_decoded_pieces_where_the_text_has_others(copier):
    spelled_out = [2 + byte for byte in b"cat"]  # byte pieces follow </s> and <unk>
    translation = copier.translate(TEXT, prefix=spelled_out)
    assert copier.target_ids(translation.text) != translation.ids
    assert copier.trace(TEXT, translation).target_ids == translation.ids


def test_the_three_kinds_have_their_own_shapes_and_only_one_is_causal(tiny):
    trace = tiny.trace("der " * 6, "der " * 3)
    assert {kind: maps.shape for kind, maps in trace.attention.items()} == {
        "encoder": (3, 2, 7, 7),
        "decoder": (2, 2, 4, 4),
        "cross": (2, 2, 4, 7),
    }
    assert [kind for kind, maps in trace.attention.items() if not maps.triu(1).any()] == ["decoder"]
    assert trace.read_tokens == ["<start>", "▁der", "▁der", "▁der"]
    assert tuple(trace.sites) == tiny.info.sites


@settings(max_examples=8)
@given(st.lists(sentences, max_size=4), st.integers(1, 3), st.sampled_from(EDITS))
def test_a_batch_gives_what_each_sentence_gets_alone(copier, texts, beam, edits):
    together = copier.translate_many(texts, beam, edits)
    assert [each.ids for each in together] == [copier.translate(text, beam, edits).ids for text in texts]


def test_many_batches_keep_the_order_of_the_texts(copier):
    texts = ["cat", "", TEXT, "a red dog runs"]
    alone = [copier.translate(text, beam=16).ids for text in texts]
    assert [each.ids for each in copier.translate_many(texts * 20, beam=16)] == alone * 20


def test_scores_of_a_padded_batch_are_the_sums_of_the_traces(copier):
    texts, targets = [TEXT, "cat"], ["Hund", "die Katze sah der Hund"]
    sums = [copier.trace(*pair).log_probs.sum().item() for pair in zip(texts, targets, strict=True)]
    assert copier.score(texts, targets) == pytest.approx(sums, rel=1e-4)


def test_a_prefix_is_forced_and_scored_as_the_model_sees_it(copier):
    greedy = copier.translate(TEXT, beam=1)
    assert copier.translate(TEXT, beam=1, prefix=greedy.ids[:3]).ids == greedy.ids
    prefix = copier.target_ids("die Katze")[:-1]
    forced = copier.translate(TEXT, prefix=prefix)
    assert all(each.text.startswith("die Katze") for each in (forced, *forced.alternatives))
    assert copier.trace(TEXT, forced).log_probs.tolist() == pytest.approx(forced.log_probs, abs=1e-3)


def test_alternatives_are_the_rest_of_the_beam(copier):
    best = copier.translate(TEXT, beam=3)
    scores = [each.score for each in (best, *best.alternatives)]
    assert len(scores) == 3 and scores == sorted(scores, reverse=True)


def test_edits_act_in_tracing(copier):
    plain = copier.trace(TEXT, "der Hund")
    scaled = copier.trace(TEXT, "der Hund", edits=[tv.ScaleScores(8.0)])
    torch.testing.assert_close(scaled.stack("encoder", "scores")[0], 8 * plain.stack("encoder", "scores")[0])
    heads = copier.trace(TEXT, "der Hund", edits=[tv.AblateHead("cross", 1, 0)]).stack("cross", "heads")
    assert heads.flatten(2).any(2).tolist() == [[True, True], [False, True]]


def test_without_cross_attention_the_source_no_longer_matters(copier):
    deaf = [tv.AblateHead("cross", layer, head) for layer in range(2) for head in range(2)]
    assert copier.translate(TEXT).ids != copier.translate("Größe").ids
    assert copier.translate(TEXT, edits=deaf).ids == copier.translate("Größe", edits=deaf).ids


@pytest.mark.parametrize("call", ["score", "translate_many", "trace_many"])
def test_a_hooks_rows_are_in_the_callers_order(copier, call):
    texts, targets = ["cat", "a red dog runs", "the cat"], ["Hund", "der Hund", "die Katze der Hund"]

    def results(*edits):
        if call == "score":
            return copier.score(texts, targets, edits)
        if call == "trace_many":
            return [trace.log_probs.sum().item() for trace in copier.trace_many(texts, targets, edits=edits)]
        return [each.score for each in copier.translate_many(texts, 2, edits)]

    def zero_the_second(value, site):
        value[1] = 0

    pairs = zip(results(), results(tv.Hook("encoder.output", zero_the_second)), strict=True)
    assert [abs(plain - hooked) > 1e-3 for plain, hooked in pairs] == [False, True, False]


def test_a_hook_learns_each_rows_sentence_padding_and_position(copier):
    texts, seen = ["a red dog runs", "", "cat"], []
    watch = tv.Hook("*", lambda value, site: seen.append((site, value.shape)))
    copier.translate_many(texts, 3, [watch])
    assert all(site.padding.shape == (shape[0], shape[-2]) for site, shape in seen)
    assert all(site.padding.shape == (len(site.sentences), len(site.positions)) for site, _ in seen)
    first = seen[0][0]
    assert first.sentences.tolist() == [0, 2]
    assert (~first.padding).sum(1).tolist() == [len(copier.source_ids(texts[index])) for index in (0, 2)]
    steps = [site for site, _ in seen if site == "decoder.input"]
    assert [site.positions.item() for site in steps] == list(range(len(steps)))

    def mute_the_last(value, site):
        value[site.sentences == 2] = 0

    together = copier.translate_many(texts, 3, [tv.Hook("decoder.*.cross.output", mute_the_last)])
    alone = copier.translate("cat", 3, [tv.Hook("decoder.*.cross.output", lambda value, site: value * 0)])
    assert [together[0].ids, together[2].ids] == [copier.translate(texts[0], 3).ids, alone.ids]


def test_traces_of_a_batch_are_what_each_text_gets_alone(copier):
    texts = ["cat", TEXT, "a dog"]
    for text, together in zip(texts, copier.trace_many(texts), strict=True):
        alone = copier.trace(text)
        assert together.streams == alone.streams
        torch.testing.assert_close(together.sites, alone.sites, atol=1e-4, rtol=1e-4)
        torch.testing.assert_close(together.logits, alone.logits, atol=1e-4, rtol=1e-4)


def test_a_hook_can_patch_one_sentence_into_another(copier):
    donor = copier.trace("der der")
    patch = tv.Hook("encoder.output", lambda value, site: donor.sites[site][None])
    assert copier.translate("a").ids != donor.target_ids
    assert copier.translate("a", edits=[patch]).ids == donor.target_ids


def test_a_hook_that_only_reads_sees_every_site_and_changes_nothing(copier):
    seen = set()
    watch = tv.Hook("*", lambda value, site: seen.add(site))
    assert copier.translate(TEXT, edits=[watch]).ids == copier.translate(TEXT).ids
    assert seen == set(copier.info.sites)


@pytest.mark.parametrize("site", ["encoder.positions", "encoder.1.self.weights", "decoder.0.cross.k"])
def test_a_hook_may_edit_in_place_and_the_model_stays_as_it_was(tiny, site):
    def in_place(value, _site):
        value[..., 0] = 0

    def replacing(value, _site):  # in double precision, as NumPy gives it
        return torch.cat([torch.zeros_like(value[..., :1]), value[..., 1:]], -1).double()

    def log_probs(*functions):
        return tiny.trace(TEXT, "der Hund", edits=[tv.Hook(site, each) for each in functions]).log_probs

    before = log_probs()
    torch.testing.assert_close(log_probs(in_place), log_probs(replacing))
    assert not torch.allclose(log_probs(in_place), before)
    assert torch.equal(log_probs(), before)


def test_edits_from_a_generator_reach_the_traced_pass(tiny):
    trace = tiny.trace(TEXT, beam=np.int64(2), edits=(tv.AblateHead("cross", 1, head) for head in range(2)))
    assert not trace.sites["decoder.1.cross.heads"].any()


@pytest.mark.parametrize("edits", [tv.ScaleScores(2.0), [lambda value, site: value], None])
def test_what_is_not_a_list_of_edits_is_refused(tiny, edits):
    with pytest.raises(tv.InputError, match="edits takes a list"):
        tiny.translate(TEXT, edits=edits)


def test_a_trace_that_cannot_be_saved_names_its_file(tiny, tmp_path):
    with pytest.raises(tv.InputError, match=r"Cannot write .*absent.cat\.trace"):
        tiny.trace("cat", "Hund").save(tmp_path / "absent" / "cat.trace")


def test_writing_to_a_trace_leaves_the_model_alone(tiny_folder):
    model = tv.load(tiny_folder)
    before = model.trace("cat", "Hund").log_probs
    for value in model.trace("cat", "Hund").sites.values():
        value.zero_()
    assert torch.equal(model.trace("cat", "Hund").log_probs, before)


def test_threads_with_different_edits_get_what_each_would_alone(copier):
    def run(edits):
        return copier.trace(TEXT, beam=2, edits=edits).log_probs.tolist()

    alone = [run(edits) for edits in EDITS]
    assert len({tuple(result) for result in alone}) == len(EDITS)
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(run, EDITS * 3)) == alone * 3


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (tv.AblateHead("cross", 2, 0), "matches nothing"),
        (tv.AblateHead("cross", 0, 2), "matches nothing"),
        (tv.AblateHead("cross", 0, -1), "matches nothing"),
        (tv.Hook("decoder.*.nothing", print), "matches nothing"),
        (tv.Hook("encoder.output", lambda value, site: value[0]), "shaped"),
        (tv.Hook("decoder.output", lambda value, site: value * torch.nan), "not a finite number"),
    ],
)
def test_a_bad_edit_gets_a_message(tiny, edit, message):
    with pytest.raises(tv.InputError, match=message):
        tiny.translate(TEXT, edits=[edit])


def test_a_translation_stops_50_tokens_past_its_source_and_says_so(tiny):
    translation = tiny.translate("der", beam=1, prefix=tiny.target_ids("a " * 60)[:-1])
    assert (len(translation.ids), translation.complete) == (2 + 50, False)


@pytest.mark.parametrize("text", ["", " \t\n", "\ufeff"])
def test_blank_text(tiny, text):
    assert tiny.translate(text).text == ""
    with pytest.raises(tv.InputError, match="no sentence"):
        tiny.trace(text)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"text": "der " * MAX_TOKENS}, f"{MAX_TOKENS + 1} tokens; the limit is {MAX_TOKENS}"),
        ({"text": " " * (MAX_LINE_BYTES + 1)}, "bytes; the limit"),
        ({"text": "\ud800"}, "UTF-8"),
        ({"text": ["a", "list"]}, "translate_many"),
        ({"beam": 0}, "beam"),
        ({"beam": MAX_BEAM + 1}, "beam"),
        ({"length_penalty": float("nan")}, "length penalty"),
        ({"prefix": [10**6]}, "prefix"),
    ],
)
def test_past_a_limit_input_is_refused_and_never_cut(tiny, arguments, message):
    with pytest.raises(tv.InputError, match=message):
        tiny.translate(**{"text": TEXT} | arguments)


def test_a_models_own_positions_limit_its_input(copier):
    with pytest.raises(tv.InputError, match="the limit is 32"):
        copier.trace("cat", "a " * 32)


def test_load_names_what_is_wrong(tiny_folder):
    with pytest.raises(tv.InputError, match=r"neither a folder nor a shipped model .*en-de"):
        tv.load("en-xx")
    with pytest.raises(tv.InputError, match="does not translate into 'fr'"):
        tv.load(tiny_folder, target_language="fr")
    with pytest.raises(tv.InputError, match="not a device"):
        tv.load(tiny_folder, device="abacus")
    with pytest.raises(tv.InputError, match="without hf:"):
        tv.load(f"hf:{tiny_folder}")


@pytest.mark.parametrize(
    "changes", [{}, {"norm": "pre"}, {"d_v": 3, "score_scale": "none", "positions": "learned"}]
)
def test_decoding_goes_through_the_layers_modules(make_checkpoint, changes, monkeypatch):
    model = tv.load(make_checkpoint(max_positions=16, **changes))
    with_relu = model.translate("der Hund", 3)
    monkeypatch.setattr(FeedForward, "forward", lambda self, x, probe: self.contract(self.expand(x).tanh()))
    changed = model.translate("der Hund", 3)
    assert changed.log_probs != pytest.approx(with_relu.log_probs, abs=1e-3)
    assert model.trace("der Hund", changed).log_probs.tolist() == pytest.approx(changed.log_probs, abs=1e-4)


def test_another_models_translation_is_read_by_its_text(tiny, en_de):
    for reader, writer in ((tiny, en_de), (en_de, tiny)):
        translation = writer.translate("A dog runs.", beam=1, prefix=writer.target_ids("der Hund")[:-1])
        assert reader.trace("dog", translation).target_ids == reader.target_ids(translation.text)
