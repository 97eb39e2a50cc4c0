from concurrent.futures import ThreadPoolExecutor

import pytest
import torch
import transformers

import transformer_viz as tv
from transformer_viz.analysis.pairs import Pair, line_up
from transformer_viz.analysis.question import ask
from transformer_viz.core.spec import attention_site
from transformer_viz.core.trace import Stream

CLEAN = "When Mary and John went to the store, John gave a drink to"
CORRUPTED = "When Mary and John went to the store, Mary gave a drink to"


def pair_of(model, clean, corrupted, answers, prefix):
    return Pair.of(*(ask(model, text, answers, prefix) for text in (clean, corrupted)))


def share_restored(pair, site, heads=None, position=None):
    """By one whole pass with the public edit, where `patch` batches and skips."""
    origins = pair.origins["encoder" if site.endswith(("cross.k", "cross.v")) else site.partition(".")[0]]
    origins = {here: there for here, there in origins.items() if position in (None, here)}
    edit = tv.Patch(pair.traces[0], site, heads, origins)
    high, low, patched = (
        question.measure(question.states(edits)).sum()
        for question, edits in ((pair.clean, []), (pair.corrupted, []), (pair.corrupted, [edit]))
    )
    return pytest.approx(((patched - low) / (high - low)).item(), abs=5e-3, rel=1e-2)


@pytest.mark.parametrize("by", ["head", "q", "k", "v"])
def test_each_head_restores_what_a_whole_pass_with_its_patch_does(case, by):
    table, info, pair = tv.patch(*case, by=by), case[0].info, pair_of(*case)
    assert len(table) == info.heads * sum(map(info.layers, info.attention))
    for kind, layer, head, restored in table[["kind", "layer", "head", "restored"]].to_numpy():
        site = attention_site(kind, layer, "heads" if by == "head" else by)
        assert restored == share_restored(pair, site, heads=[head])


def test_each_position_and_block_restores_what_a_whole_pass_with_its_patch_does(case):
    pair = pair_of(*case)
    for row in tv.patch(*case, by="position").dropna(subset="clean_token").itertuples():
        site = f"{row.kind}.{row.layer - 1}.feed_forward.residual" if row.layer else f"{row.kind}.input"
        assert row.restored == share_restored(pair, site, position=row.position)
    for row in tv.patch(*case, by="block").itertuples():
        assert row.restored == share_restored(pair, f"{row.kind}.{row.layer}.{row.block}.output")


def test_one_answer_is_patched_by_the_log_probability_of_all_its_tokens(tiny_of):
    model, texts, answer = tiny_of("gpt2"), ["1 2 3 4", "1 5 3 4"], "cat saw"
    edit = tv.Patch(model.trace(texts[0], answer), "decoder.1.self.heads", [0])
    (high, low), (patched,) = model.score(texts, [answer] * 2), model.score(texts[1:], [answer], [edit])
    restored = tv.patch(model, *texts, answer).set_index(["layer", "head"]).restored
    assert restored[1, 0] == pytest.approx((patched - low) / (high - low), abs=5e-3)


def test_a_token_without_a_partner_has_no_share(copier):
    table = tv.patch(copier, "the der", "the die der", ("der", "die"), by="position")
    alone = table[table.restored.isna()]
    assert set(alone.token) == {"▁die"}
    assert alone.clean_token.isna().all()
    assert tv.figures.patching(table).data


def test_the_one_token_that_differs_restores_everything_as_it_enters(tiny_of):
    table = tv.patch(tiny_of("gpt2"), "1 2 3 4", "1 5 3 4", ("cat", "dog"), by="position").query("layer == 0")
    assert table.restored.tolist() == pytest.approx(
        table.token.str.contains("5").astype(int).tolist(), abs=1e-3
    )


@pytest.mark.parametrize(
    "texts", [("the cat saw the dog", "the cat saw"), ("the cat", "the cat the cat saw")]
)
def test_a_decoders_texts_of_unequal_length_meet_where_they_answer(tiny_of, texts):
    case = (tiny_of("gpt2"), *texts, ("cat", "dog"), "")
    pair = pair_of(*case)
    assert pair.origins["decoder"][pair.corrupted.position] == pair.clean.position
    for _, layer, head, restored, *_ in tv.patch(*case).to_numpy():
        assert restored == share_restored(pair, attention_site("decoder", layer, "heads"), [head])


def test_threads_that_share_a_model_get_what_one_alone_does(copier):
    calls = [
        lambda: tv.patch(copier, "the a", "der a", ("der", "die")).restored,
        lambda: tv.patch(copier, "die a", "a a", ("die", "the"), by="position").restored,
        lambda: tv.contributions(copier, "der a", ("der", "die")).value,
        lambda: tv.attribute(copier, "the a", ("the", "die"), method="integrated_gradients").score,
    ]
    alone = [call().tolist() for call in calls]
    with ThreadPoolExecutor(4) as pool:
        together = list(pool.map(lambda call: call().tolist(), calls * 4))
    assert together == alone * 4


def test_many_pairs_give_their_mean_and_spread(tiny_of):
    model, pairs = tiny_of("gpt2"), [("a cat the", "a dog the"), ("b dog", "b the the")]
    answers = [("cat", "dog"), ("dog", "the")]
    each = torch.tensor(
        [tv.patch(model, *pair, own).restored.tolist() for pair, own in zip(pairs, answers, strict=True)]
    )
    for table in (
        tv.patch(model, pairs, answers=answers),
        tv.patch(model, *zip(*pairs, strict=True), answers),
    ):
        assert table.restored.tolist() == pytest.approx(each.mean(0).tolist(), abs=1e-4)
        assert table.spread.tolist() == pytest.approx(each.std(0).tolist(), abs=1e-4)


def test_unequal_lengths_are_lined_up_around_what_differs_or_refused():
    def stream(text):
        return Stream(list(map(ord, text)), list(text), [False] * len(text))

    assert line_up(stream("aXYb"), stream("aZb")) == {0: 0, 1: 2, 2: 3}
    assert line_up(stream("aZb"), stream("aXYb")) == {0: 0, 1: 1, 2: 1, 3: 2}
    assert line_up(stream("ab"), stream("aXb")) == {0: 0, 2: 1}
    with pytest.raises(tv.InputError, match=r"a 1 b 2 c 3 d 4 \(8\) and a b c d \(4\)"):
        line_up(stream("a1b2c3d4"), stream("abcd"))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("a cat", "a cat", ("cat", "dog")), "nothing to restore"),
        (("a cat", "a dog", ("cat", "cat")), "in which they differ"),
        (("a cat", "a dog", ("cat", "cat saw")), "add the word that follows"),
        (("a cat", "a dog"), "one word or two"),
        (("a cat", " ", ("cat", "dog")), "no sentence"),
        ((["a cat"], ["a", "b"], ("cat", "dog")), "one entry for each pair"),
    ],
)
def test_bad_input_gets_its_cause(tiny_of, arguments, message):
    with pytest.raises(tv.InputError, match=message):
        tv.patch(tiny_of("gpt2"), *arguments)


def test_a_patch_acts_while_decoding(copier):
    donor = copier.trace("der der")
    assert copier.translate("a a").ids != donor.target_ids
    for site in ("decoder.*.cross.heads", "decoder.output"):
        assert copier.translate("a a", edits=[tv.Patch(donor, site)]).ids == donor.target_ids
    edits = [tv.Patch(donor, "decoder.0.self.weights", heads=[1], positions=[0, 1])]
    translation = copier.translate("the cat saw", edits=edits)
    trace = copier.trace("the cat saw", translation, edits=edits)
    assert trace.log_probs.tolist() == pytest.approx(translation.log_probs, abs=1e-3)


def test_a_head_is_replaced_by_its_mean(copier):
    traces = copier.trace_many(["the cat", "a dog runs"], ["der", "die Hund"])
    site = "decoder.1.cross.heads"
    heads = copier.trace("red", "der die", edits=[tv.MeanHead("cross", 1, 0, traces)]).sites[site]
    mean = torch.cat([trace.sites[site][0] for trace in traces]).mean(0)
    torch.testing.assert_close(heads[0], mean.expand_as(heads[0]))
    torch.testing.assert_close(heads[1], copier.trace("red", "der die").sites[site][1])


@pytest.mark.hub
def test_gpt2_gives_the_heads_of_wang_et_al_and_the_values_of_plain_torch_hooks(real):
    table = tv.patch(real("openai-community/gpt2"), CLEAN, CORRUPTED, answers=("Mary", "John"))
    restored = table.set_index(["layer", "head"]).restored
    known = [(8, 10), (8, 6), (7, 3), (7, 9), (5, 5), (9, 9)]
    assert set(known) <= set(restored.nlargest(8).index)
    assert restored.idxmin() == (10, 7)

    tokenizer = transformers.AutoTokenizer.from_pretrained("openai-community/gpt2")
    network = transformers.AutoModelForCausalLM.from_pretrained("openai-community/gpt2").requires_grad_(False)
    mary, john = tokenizer.encode(" Mary John")

    def difference(text, layer=0, hook=lambda module, inputs: None):
        with network.transformer.h[layer].attn.c_proj.register_forward_pre_hook(hook):
            logits = network(**tokenizer(text, return_tensors="pt")).logits[0, -1]
        return (logits[mary] - logits[john]).item()

    def by_hooks(layer, head):
        seen, own = [], torch.arange(768) // 64 == head
        high = difference(CLEAN, layer, lambda module, inputs: seen.append(inputs[0]))
        patched = difference(CORRUPTED, layer, lambda module, inputs: torch.where(own, seen[0], inputs[0]))
        return (patched - low) / (high - low)

    low = difference(CORRUPTED)
    for place in (*known, (10, 7)):
        assert restored[place] == pytest.approx(by_hooks(*place), abs=1e-3)
