"""Every head of a model over many sentences: what it does, and whether the model needs it."""

import random
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd
import torch
from torch import Tensor

from transformer_viz.core.edits import AblateHead
from transformer_viz.core.spec import KINDS, Kind
from transformer_viz.generate.evaluation import score_corpus
from transformer_viz.generate.translator import Translation, Translator
from transformer_viz.views.heads.labels import labels
from transformer_viz.views.heads.sentences import Sentences
from transformer_viz.views.shared.head_statistics import STATISTICS, Statistic, row_statistics

TELLING_SENTENCES = 3
PRUNING_STEPS = 10
BY_IMPORTANCE, AT_RANDOM = "least important first", "random order"
COLUMNS = {
    "importance": Statistic(
        "Importance", "The rise in loss, in nats per token, when this head alone is removed."
    ),
    **STATISTICS,
}

Progress = Callable[[str, int, int], object]  # the stage, and how many of its steps are done, of how many


@dataclass(frozen=True, eq=False)
class Survey:
    """`heads` has a row for each head: kind, layer, head, its statistics, importance and labels.

    Its `telling` lists the sentences in which its `told_by` column is highest.
    """

    sentences: Sentences
    heads: pd.DataFrame
    pruning: pd.DataFrame  # order, removed, share, loss, chrf, bleu


class Bench:
    """A model with sentences to measure it on. Without references, its greedy translations stand in."""

    def __init__(self, model: Translator, sentences: Sentences) -> None:
        sentences.check(model)
        self.model, self.sources = model, sentences.sources
        self.targets: Sequence[str | Translation] = sentences.references or self.translate()
        self.lengths = torch.tensor([len(model.target_ids(target)) for target in self.targets])

    def translate(self, removed: Sequence[AblateHead] = ()) -> list[Translation]:
        return self.model.translate_many(self.sources, beam=1, edits=removed)

    def losses(self, removed: Sequence[AblateHead] = ()) -> Tensor:
        """Each sentence's negative log-likelihood, in nats."""
        return -torch.tensor(self.model.score(self.sources, self.targets, removed))

    def per_token(self, losses: Tensor) -> float:
        return float(losses.sum() / self.lengths.sum())

    def quality(self, removed: Sequence[AblateHead]) -> dict[str, float]:
        references = [target if isinstance(target, str) else target.text for target in self.targets]
        translations = [translation.text for translation in self.translate(removed)]
        scores = score_corpus(translations, references, self.model)
        return {"loss": self.per_token(self.losses(removed)), "chrf": scores.chrf, "bleu": scores.bleu}


def survey(model: Translator, sentences: Sentences, on_progress: Progress = lambda *_: None) -> Survey:
    """Takes one pass over the sentences for each head, and translates them about twenty times."""
    bench, heads = Bench(model, sentences), every_head(model)
    by_sentence, pooled = measure(bench, on_progress)
    intact, rows = bench.losses(), []
    for head in _counted("Removing each head in turn", heads, on_progress):
        at, rise = (head.layer, head.head), bench.losses([head]) - intact
        statistics = {name: float(values[at]) for name, values in pooled[head.kind].items()}
        earned = labels(statistics)
        told_by = next(iter(earned.values()), "importance")
        evidence = by_sentence[head.kind][told_by][at] if earned else rise / bench.lengths
        telling = evidence.nan_to_num(-torch.inf).argsort(descending=True, stable=True)[:TELLING_SENTENCES]
        rows.append(
            {"kind": head.kind, "layer": head.layer, "head": head.head, **statistics}
            | {"importance": bench.per_token(rise), "labels": list(earned)}
            | {"told_by": told_by, "telling": telling.tolist()}
        )
    columns = ["kind", "layer", "head", "labels", *COLUMNS, "told_by", "telling"]
    table = pd.DataFrame(rows, columns=columns)
    ranked = [heads[row] for row in table.importance.argsort(kind="stable")]
    return Survey(sentences, table, prune(bench, ranked, on_progress))


def every_head(model: Translator) -> list[AblateHead]:
    return [
        AblateHead(kind, layer, head)
        for kind in KINDS
        for layer in range(model.info.layers(kind))
        for head in range(model.info.heads)
    ]


Measured = dict[Kind, dict[str, Tensor]]


def measure(bench: Bench, on_progress: Progress = lambda *_: None) -> tuple[Measured, Measured]:
    """Each statistic by sentence, `[layer, head, sentence]`, and over all rows, `[layer, head]`."""
    rows: dict[Kind, dict[str, list[Tensor]]] = {kind: {} for kind in KINDS}
    pairs = list(zip(bench.sources, bench.targets, strict=True))
    for source, target in _counted("Tracing the sentences", pairs, on_progress):
        trace = bench.model.trace(source, target)
        for kind in KINDS:
            for name, values in row_statistics(trace, kind).items():
                rows[kind].setdefault(name, []).append(values)

    def reduced(reduce: Callable[[list[Tensor]], Tensor]) -> Measured:
        return {kind: {name: reduce(values) for name, values in rows[kind].items()} for kind in KINDS}

    return (
        reduced(lambda sentences: torch.stack([values.nanmean(-1) for values in sentences], -1)),
        reduced(lambda sentences: torch.cat(sentences, -1).nanmean(-1).nan_to_num()),
    )


def prune(bench: Bench, ranked: list[AblateHead], on_progress: Progress) -> pd.DataFrame:
    """Quality as ever more heads are removed, from the start of `ranked` and in one random order."""
    orders = {BY_IMPORTANCE: ranked, AT_RANDOM: random.Random(0).sample(every_head(bench.model), len(ranked))}
    counts = sorted({round(step * len(ranked) / PRUNING_STEPS) for step in range(PRUNING_STEPS + 1)})
    points = [(order, count) for order in orders for count in counts]
    return pd.DataFrame(
        {"order": order, "removed": count, "share": count / len(ranked)}
        | bench.quality(orders[order][:count])
        for order, count in _counted("Translating with ever fewer heads", points, on_progress)
    )


def _counted(stage: str, steps: Sequence[Any], on_progress: Progress) -> Iterator[Any]:
    for done, step in enumerate(steps):
        on_progress(stage, done, len(steps))
        yield step
