"""Every head of a model over many sentences: what it does. `removal` adds whether the model needs it."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, cast

import pandas as pd
import torch
from torch import Tensor

from transformer_viz.analysis.corpus import lay_out, translate
from transformer_viz.backends.passes import Example, batches
from transformer_viz.core.language import marked
from transformer_viz.core.spec import Kind
from transformer_viz.core.trace import Trace
from transformer_viz.generate.model import Model
from transformer_viz.generate.search import Output
from transformer_viz.generate.translator import Translator
from transformer_viz.views.heads.labels import IDLE, RULES, labels
from transformer_viz.views.heads.repeats import REPEAT_STATISTICS, repeat_scores
from transformer_viz.views.heads.sentences import Sentences
from transformer_viz.views.shared.head_statistics import STATISTICS, Statistic, row_statistics

TELLING_SENTENCES = 3
PLACE = ["kind", "layer", "head"]
ROLES = "roles"
COLUMNS = {
    "importance": Statistic(
        marked("Importance"),
        marked("How much the loss rises, in nats per token, when this head alone is removed."),
    ),
    **REPEAT_STATISTICS,
    **STATISTICS,
}
# However many sentences there are, a survey holds one small batch of them at a time.
_TRACED_TOKENS = 128

Progress = Callable[[int, int], object]  # how many steps are done, of how many


@dataclass(frozen=True, eq=False)
class Survey:
    """`heads` has a row for each head: kind, layer, head, the `COLUMNS` that were measured, and `telling`.

    That maps a column to the sentences in which it is highest for this head.
    """

    sentences: Sentences
    heads: pd.DataFrame
    pruning: pd.DataFrame | None = None  # order, removed, share, loss, and chrf and bleu or else accuracy

    @property
    def columns(self) -> list[str]:
        return [name for name in COLUMNS if name in self.heads]

    def labelled(self) -> pd.DataFrame:
        """`heads`, with the `labels` that each earns."""
        earned = [list(labels(head)) for head in self.heads[self.columns].to_dict("records")]
        return self.heads.assign(labels=pd.Series(earned, self.heads.index))

    def ranked(self, column: str) -> pd.DataFrame:
        """Highest first. By `ROLES`, the clearest case of the most particular role is first. Heads without
        a role come before the idle ones, the most needed first."""
        heads = self.labelled()
        if column != ROLES:
            return heads.sort_values(column, ascending=False, kind="stable")

        rows: dict[Any, Any] = heads.to_dict("index")

        def rank(row: int) -> tuple[bool, int, float]:
            head = rows[row]
            ranks = [
                (label in IDLE, list(RULES).index(label), -head[name]) for label, name in labels(head).items()
            ]
            return min(ranks, default=(False, len(RULES), -head.get("importance", 0)))

        return heads.loc[sorted(heads.index, key=rank)]


def survey(model: Model, sentences: Sentences, on_progress: Progress = lambda *_: None) -> Survey:
    """Takes one pass over the sentences, and a few over repeated tokens."""
    sentences.checked_tokens(model)
    examples = lay_out(model, sentences.sources, targets_of(model, sentences))
    sums: dict[
        tuple[Kind, str], Tensor
    ] = {}  # [sum or count, layer, head, sentence], over the rows that count
    for done, (index, trace) in enumerate(_traces(model, examples), start=1):
        for kind in trace.kinds:
            for name, values in row_statistics(trace, kind).items():
                if (kind, name) not in sums:
                    sums[kind, name] = torch.zeros(2, *values.shape[:2], len(examples))
                sums[kind, name][..., index] = torch.stack([values.nansum(-1), values.isfinite().sum(-1)])
        on_progress(done, len(examples))

    repeats = repeat_scores(model)
    rows: list[dict[str, Any]] = []
    for kind, layer, head in every_head(model):
        own = {name: values[:, layer, head] for (of, name), values in sums.items() if of == kind}
        rows.append(
            {"kind": kind, "layer": layer, "head": head}
            | {name: float(values[layer, head]) for name, values in repeats.get(kind, {}).items()}
            | {name: float(total.sum() / count.sum().clamp(min=1)) for name, (total, count) in own.items()}
            | {"telling": {name: most_telling(total / count) for name, (total, count) in own.items()}}
        )
    heads = pd.DataFrame(rows)
    return Survey(sentences, heads[[name for name in (*PLACE, *COLUMNS, "telling") if name in heads]])


def told_by(head: pd.Series, column: str) -> str:
    """The statistic whose example shows `head` best to someone who is looking at `column`."""
    asked = [] if column in (ROLES, "importance") else [column]
    possible = (*asked, *labels(head.to_dict()).values(), "importance", "distance")
    return next(
        name
        for name in possible
        if name in head["telling"] or (name in REPEAT_STATISTICS and head[name] >= 0)
    )


def most_telling(by_sentence: Tensor) -> list[int]:
    order = by_sentence.nan_to_num(-torch.inf).argsort(descending=True, stable=True)
    return order[:TELLING_SENTENCES].tolist()


def every_head(model: Model) -> list[tuple[Kind, int, int]]:
    info = model.info
    return [
        (kind, layer, head)
        for kind in info.attention
        for layer in range(info.layers(kind))
        for head in range(info.heads)
    ]


def targets_of(model: Model, sentences: Sentences) -> Sequence[str | Output]:
    """References, or else the model's own greedy translations or its labels. Others learn from the text."""
    if model.task.translates:
        return sentences.references or translate(cast(Translator, model), sentences.sources)
    return [model.predict(source) for source in sentences.sources] if model.info.labels else ()


def _traces(model: Model, examples: list[Example]) -> Iterator[tuple[int, Trace]]:
    for batch in batches(list(map(len, examples)), _TRACED_TOKENS, in_order=False):
        unnamed = [""] * len(batch)
        chosen = [examples[index] for index in batch]
        yield from zip(batch, model.trace_examples(unnamed, unnamed, chosen, ()), strict=True)
