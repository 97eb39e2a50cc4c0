"""§5.3: post-norm and pre-norm at the paper's depth, with and without warmup, over several rates."""

from dataclasses import dataclass
from functools import partial
from itertools import product
from typing import Literal

import torch

from transformer_viz.core.settings import ModelConfig
from transformer_viz.experiments.captions import Captions, load_captions, mean_loss
from transformer_viz.experiments.fairness import repeat, train
from transformer_viz.experiments.ledger import Ledger, Row
from transformer_viz.model.twins.building import build_model

NORMS = ("post", "pre")


@dataclass(frozen=True)
class Setup:
    corpus: str = "multi30k:en-fr"
    vocab_size: int = 2000
    layers: int = 6
    d_model: int = 32
    heads: int = 2
    batch_tokens: int = 256
    steps: int = 300
    warmup: int = 100
    rates: tuple[float, ...] = (0.001, 0.003, 0.009, 0.027)


def run(ledger: Ledger, setup: Setup) -> None:
    measure = partial(_measure, setup, load_captions(setup.corpus, setup.vocab_size), ledger.device)

    def score(norm: str, rate: float, warm: bool, seed: int) -> float:
        return float(ledger.run(measure, norm=norm, warm=warm, rate=rate, seed=seed)["loss"])

    for rate, norm in product(setup.rates, NORMS):
        repeat((True, False), partial(score, norm, rate))


def _measure(
    setup: Setup,
    captions: Captions,
    device: torch.device,
    norm: Literal["post", "pre"],
    warm: bool,
    rate: float,
    seed: int,
) -> Row:
    torch.manual_seed(seed)
    d, layers, d_k = setup.d_model, setup.layers, setup.d_model // setup.heads
    vocab_size = captions.tokenizer.vocab_size
    model = build_model(
        ModelConfig(vocab_size, layers, layers, d, 4 * d, setup.heads, d_k, d_k, dropout=0.0, norm=norm)
    )
    batches = captions.batches(len(captions.train), 1, setup.batch_tokens, seed)
    losses = (mean_loss(model, batch) for batch in batches)
    train(model.to(device), losses, rate, setup.steps, setup.warmup if warm else 0, clip=False)
    return {"loss": captions.validation_loss(model)}
