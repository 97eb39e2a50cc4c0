import pytest
import torch

from transformer_viz.core.errors import InputError
from transformer_viz.core.settings import ModelConfig
from transformer_viz.data import synthetic
from transformer_viz.experiments import cache, counting, distance, heads, mixers, rnn
from transformer_viz.experiments.captions import greedy, load_captions
from transformer_viz.experiments.fairness import best_rates, count_parameters, repeat
from transformer_viz.experiments.ledger import Ledger
from transformer_viz.experiments.letters import UNASKED
from transformer_viz.model.attention import MultiHeadAttention, causal_mask
from transformer_viz.views.training.replay import right_alignment

CPU = torch.device("cpu")


def test_a_finished_run_is_not_made_again_and_another_setup_is_refused(tmp_path):
    path, made = tmp_path / "runs.json", []

    def measure(seed):
        made.append(seed)
        return {"score": 10 * seed}

    Ledger(path, {"sizes": (1, 2)}, CPU).run(measure, seed=1)
    resumed = Ledger(path, {"sizes": (1, 2)}, CPU)
    assert [resumed.run(measure, seed=seed)["score"] for seed in (1, 2)] == [10, 20]
    assert made == [1, 2]
    with pytest.raises(InputError, match="holds something else"):
        Ledger(path, {"sizes": (3,)}, CPU)


def test_a_best_rate_at_the_edge_widens_the_grid_for_every_contender():
    optimum, tried = {"slow": 4, "fast": 16}, {"slow": set(), "fast": set()}

    def loss(name, rate):
        tried[name].add(rate)
        return abs(rate - optimum[name])

    assert best_rates(list(optimum), loss, middle=4) == optimum
    assert tried["slow"] == tried["fast"] == {2, 4, 8, 16, 32}


@pytest.mark.parametrize(("other", "seeds"), [((3, 4), {1, 2}), ((1.5, 4), {1, 2, 3})])
def test_a_third_seed_is_run_where_two_overlap(other, seeds):
    scores, run = {"one": (1, 2, 0), "other": (*other, 0)}, set()
    repeat(list(scores), lambda name, seed: run.add((name, seed)) or scores[name][seed - 1])
    assert run == {(name, seed) for name in scores for seed in seeds}


def test_contenders_are_of_like_size():
    translators = [count_parameters(rnn.build(model, rnn.Setup(), 2000)) for model in rnn.MODELS]
    readers = [count_parameters(mixers.build(layer, 48, 2)) for layer in mixers.LAYERS]
    assert max(translators) < 1.01 * min(translators) and max(readers) < 1.02 * min(readers)


@pytest.mark.parametrize("model", rnn.MODELS)
def test_greedy_writing_in_a_padded_batch_follows_the_training_pass_on_one_sentence(model):
    torch.manual_seed(0)
    network = rnn.build(model, rnn.Setup(), 50).eval()
    written = greedy(network, torch.tensor([[5, 6, 7, 49, 49], [8, 9, 10, 11, 12]]), eos_id=-1)[0]
    alone = network.states(torch.tensor([[5, 6, 7]]), torch.tensor([written]))
    padded = network.states(torch.tensor([[5, 6, 7, 49]]), torch.tensor([written]))
    assert network.embeddings.logits(alone).argmax(-1)[0].tolist() == written
    torch.testing.assert_close(padded, alone)


@pytest.mark.parametrize(("model", "looks_back"), [("rnn", False), ("rnn-attention", True)])
def test_only_the_rnn_with_attention_sees_more_than_the_summary(model, looks_back):
    network, tokens = rnn.build(model, rnn.Setup(), 50).eval(), torch.tensor([[1, 2, 3]])
    memory, *rest = network.encode(tokens)
    changed = not network.decode(tokens, memory, *rest)[0].equal(network.decode(tokens, -memory, *rest)[0])
    assert changed == looks_back


def test_joined_pairs_stay_aligned_and_end_once():
    captions = load_captions("synthetic:copy", 400)
    batch = next(captions.batches(size=6, most_joined=3, tokens=1000, seed=0))
    assert batch.source.equal(batch.target)
    assert (batch.source == captions.tokenizer.eos_id).sum(1).tolist() == [1, 1, 1]  # two alone, two joined


def test_the_letters_asked_for():
    letters = torch.tensor([[10, 11, 12, 13, 14]])
    back = counting.earlier_letters(letters, (1, 4))[0].T.tolist()
    assert back == [[UNASKED, 10, 11, 12, 13], [UNASKED] * 4 + [10]]
    assert heads.neighbours(letters, 4).tolist() == [[[11, 13, 10, 14]]]


def test_a_cues_answer_followed_its_first_place():
    for letters, answers, far in zip(
        *(t.tolist() for t in distance.strings(3, torch.Generator())), strict=True
    ):
        for place, letter in enumerate(letters):
            needed = letters.index(letter) + 1
            assert answers[place] == (letters[needed] if needed < place else UNASKED)
            assert far[place] == place - needed


@pytest.mark.parametrize("layer", mixers.LAYERS)
def test_every_reader_reaches_the_first_letter_and_sees_no_later_one(layer):
    reader = mixers.build(layer, 48, 2).double()
    letters = torch.zeros(3, 33, dtype=torch.long)
    letters[1, 0] = letters[2, -1] = 1
    plain, first, last = reader(letters, causal_mask(33, CPU))
    assert not plain[-1].equal(first[-1])
    torch.testing.assert_close(plain[:-1], last[:-1])


def test_shared_heads_equal_heads_with_copies_of_one_key_and_value():
    config = ModelConfig(d_model=8, heads=4, d_k=2, d_v=2)
    shared, copies, x = cache.SharedHeads(config), MultiHeadAttention(config), torch.randn(1, 5, 8)
    weights = shared.state_dict()
    copies.load_state_dict({n: torch.cat([w] * (4 if n[0] in "kv" else 1)) for n, w in weights.items()})
    torch.testing.assert_close(shared(x[:, -1:], x, None), copies(x[:, -1:], x, None))


def test_recall_answers_with_the_letter_so_many_places_back():
    assert synthetic.example("recall") == ("p r o b l e m s 5", "5 b")
    assert right_alignment("recall", "a b c 3").weights.nonzero().tolist() == [[0, 3], [1, 0]]
    assert synthetic.answer("recall", "a b c") == "c"  # a watched text may be anything
