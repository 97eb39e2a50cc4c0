"""The paper's own story: an RNN without attention, an RNN with it, and the Transformer, by length."""

from dataclasses import dataclass
from functools import partial
from itertools import chain, islice

import torch

from transformer_viz.core.settings import ModelConfig
from transformer_viz.experiments.captions import Captions, Network, load_captions, mean_loss
from transformer_viz.experiments.fairness import best_rates, count_parameters, repeat, train
from transformer_viz.experiments.ledger import Ledger, Row
from transformer_viz.experiments.recurrent import RecurrentTranslator
from transformer_viz.model import Transformer

MODELS = ("rnn", "rnn-attention", "transformer")


@dataclass(frozen=True)
class Setup:
    corpus: str = "multi30k:en-fr"
    vocab_size: int = 2000
    d_model: int = 64
    layers: int = 2  # the Transformer's, in each stack
    heads: int = 4
    lstm_width: int = 114  # gives the RNNs as many parameters
    most_joined: int = 3  # captions in a row
    single_share: float = 0.4  # of the steps, which come first and join no captions
    batch_tokens: int = 768
    steps: int = 2000
    trial_steps: int = 500
    warmup: int = 200
    middle_rate: float = 0.016
    sizes: tuple[int, ...] = (2000, 7000)  # for `data`, beside the whole corpus


def by_length(ledger: Ledger, setup: Setup) -> None:
    _compare(ledger, setup, MODELS, len(load_captions(setup.corpus, setup.vocab_size).train))


def by_size(ledger: Ledger, setup: Setup) -> None:
    for pairs in (*setup.sizes, len(load_captions(setup.corpus, setup.vocab_size).train)):
        _compare(ledger, setup, MODELS[1:], pairs)


def _compare(ledger: Ledger, setup: Setup, models: tuple[str, ...], pairs: int) -> None:
    """Train each on so many pairs, at the rate that short trials on all pairs chose for it."""
    captions = load_captions(setup.corpus, setup.vocab_size)
    measure = partial(_measure, setup, captions, ledger.device)

    def trial(model: str, rate: float) -> float:
        row = ledger.run(measure, trial=True, model=model, pairs=len(captions.train), rate=rate, seed=0)
        return float(row["loss"])

    def score(model: str, seed: int) -> float:
        row = ledger.run(measure, trial=False, model=model, pairs=pairs, rate=rates[model], seed=seed)
        return float(sum(row["bleu"]))

    rates = best_rates(MODELS, trial, setup.middle_rate)
    # A longer run wants a lower rate: it falls with the root of the steps, as in the paper's schedule.
    rates = {model: rate * (setup.trial_steps / setup.steps) ** 0.5 for model, rate in rates.items()}
    repeat(models, score)


def build(model: str, setup: Setup, vocab_size: int) -> Network:
    d, layers, d_k = setup.d_model, setup.layers, setup.d_model // setup.heads
    config = ModelConfig(vocab_size, layers, layers, d, 2 * d, setup.heads, d_k, d_k)
    if model == "transformer":
        return Transformer(config)
    return RecurrentTranslator(config, setup.lstm_width, attends=model == "rnn-attention")


def _measure(
    setup: Setup,
    captions: Captions,
    device: torch.device,
    trial: bool,
    model: str,
    pairs: int,
    rate: float,
    seed: int,
) -> Row:
    torch.manual_seed(seed)
    network = build(model, setup, captions.tokenizer.vocab_size).to(device)
    steps = setup.trial_steps if trial else setup.steps
    single, joined = (
        captions.batches(pairs, most, setup.batch_tokens, seed) for most in (1, setup.most_joined)
    )
    batches = chain(islice(single, round(setup.single_share * steps)), joined)
    train(network, (mean_loss(network, batch) for batch in batches), rate, steps, setup.warmup)
    row: Row = {"parameters": count_parameters(network), "loss": captions.validation_loss(network, joined=2)}
    if not trial:
        lengths = range(1, setup.most_joined + 1)
        words = sum(len(source.split()) for source, _ in captions.test) / len(captions.test)
        row["words"] = [round(words * joined) for joined in lengths]
        row["bleu"] = [captions.bleu(network, captions.test, joined) for joined in lengths]
    return row
