"""The runs behind Find the bug: making one, and reading the shipped logs."""

import json
import random
from dataclasses import asdict, dataclass
from functools import cache
from itertools import groupby
from pathlib import Path
from statistics import fmean
from typing import Any

import torch
from torch import nn

from transformer_viz.core.spec import Kind
from transformer_viz.views.build.source import Slip, run_solution
from transformer_viz.views.shared.maps import AttentionMap
from transformer_viz.views.shared.watched import AttentionMaps, watch

LOGS = Path(__file__).with_name("runs.json")
HEALTHY = "healthy"
LOG_EVERY, TRIED = 10, 200
WORDS = ("cat", "word", "brain", "models", "machine", "problems", "algorithms")
SOURCE = [*"brain", "</s>", "<pad>", "<pad>", "<pad>"]  # what the maps show
READ = ["<s>", *"niarb"]
_MODULES: dict[Kind, str] = {
    "encoder": "encoder.*.own",
    "decoder": "decoder.*.own",
    "cross": "decoder.*.cross",
}


@dataclass(frozen=True)
class Run:
    losses: list[float]  # the mean of each LOG_EVERY steps
    alone: list[str]  # the answers to WORDS, one at a time
    batched: list[str]  # and all in one padded batch
    right_alone: int  # of TRIED new words
    right_batched: int
    thousandths: dict[Kind, list[list[list[list[int]]]]]  # weights, [layer, head, query, key]

    def stack(self, kind: Kind) -> AttentionMap:
        weights = torch.tensor(self.thousandths[kind])[:, None] / 1000
        queries, keys = (SOURCE if length == len(SOURCE) else READ for length in weights.shape[-2:])
        texts = (keys, queries) if keys != queries else (keys,)
        return AttentionMaps(list(weights), *texts).view()


def untrained(slip: Slip | None) -> tuple[dict[str, Any], nn.Module]:
    """The solution's names, and its model. All runs share their first weights and their batches."""
    names = run_solution(slip)
    torch.manual_seed(0)
    random.seed(0)
    return names, names["Transformer"]()


def make_run(slip: Slip | None) -> Run:
    names, model = untrained(slip)
    losses, reverse = names["train"](model), names["reverse"]
    words = [names["random_word"]() for _ in range(TRIED)]
    alone: dict[str, str] = {}
    for _, group in groupby(sorted([*WORDS, *words], key=len), len):  # words of one length need no padding
        alone |= zip(alike := list(group), reverse(model, alike), strict=True)
    ids = (torch.tensor([[*map(names["LETTERS"].index, tokens)]]) for tokens in (SOURCE, READ))
    stacks = watch(model, *ids).stacks()

    def count(answers: list[str]) -> int:
        return sum(answer == word[::-1] for word, answer in zip(words, answers, strict=True))

    return Run(
        [round(fmean(losses[at : at + LOG_EVERY]), 3) for at in range(0, len(losses), LOG_EVERY)],
        [alone[word] for word in WORDS],
        reverse(model, list(WORDS)),
        count([alone[word] for word in words]),
        count(reverse(model, words)),
        {kind: (1000 * stacks[name].weights).round().int().tolist() for kind, name in _MODULES.items()},
    )


def save_runs(runs: dict[str, Run]) -> None:
    logs = {name: asdict(run) for name, run in runs.items()}
    LOGS.write_text(json.dumps(logs, separators=(",", ":")) + "\n", "utf-8")


@cache
def shipped_runs() -> dict[str, Run]:
    return {name: Run(**log) for name, log in json.loads(LOGS.read_text("utf-8")).items()}
