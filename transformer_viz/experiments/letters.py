"""An encoder that answers a question at every position of a random string of letters."""

from collections.abc import Callable
from itertools import count

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from transformer_viz.core.settings import ModelConfig
from transformer_viz.experiments.fairness import count_parameters, train
from transformer_viz.experiments.ledger import Row
from transformer_viz.model import Transformer

LETTERS = 26
UNASKED = -100  # where there is no answer; `F.cross_entropy` skips it
_VALID_SEED, TEST_SEED = 1000, 1001  # of the strings that choose a rate, and of those that are reported
TEST_STRINGS = 500

Ask = Callable[[int, torch.Generator], tuple[Tensor, Tensor]]  # logits and answers for so many new strings


class Reader(nn.Module):
    def __init__(self, config: ModelConfig, answers: int = 1) -> None:
        super().__init__()
        whole = Transformer(config)
        self.embeddings, self.layers = whole.embeddings, whole.encoder
        self.output = nn.Linear(config.d_model, answers * LETTERS)

    def forward(self, letters: Tensor, visible: Tensor | None = None) -> Tensor:
        """Logits `[batch, position, answer, letter]`."""
        x = self.embeddings(letters)
        for layer in self.layers:
            x = layer(x, visible)
        logits: Tensor = self.output(x).unflatten(-1, (-1, LETTERS))
        return logits


def reader_config(layers: int, d_model: int, d_ff: int, heads: int) -> ModelConfig:
    """Without dropout, since no string comes twice."""
    d_k = d_model // heads
    return ModelConfig(LETTERS + 1, layers, 1, d_model, d_ff, heads, d_k, d_k, dropout=0.0)


def learn(
    reader: Reader, ask: Ask, batch_strings: int, steps: int, rate: float, seed: int
) -> tuple[Row, Tensor]:
    """Train. Gives the size and validation loss, and which answers on the test strings are right."""

    def loss(number: int, random: torch.Generator) -> Tensor:
        logits, answers = ask(number, random)
        return F.cross_entropy(logits.flatten(0, 2), answers.flatten())

    random, valid, test = (torch.Generator().manual_seed(each) for each in (seed, _VALID_SEED, TEST_SEED))
    train(reader, (loss(batch_strings, random) for _ in count()), rate, steps, warmup=steps // 10)
    with torch.no_grad():
        row = {"parameters": count_parameters(reader), "loss": round(float(loss(200, valid)), 6)}
        logits, answers = ask(TEST_STRINGS, test)
    return row, logits.argmax(-1) == answers
