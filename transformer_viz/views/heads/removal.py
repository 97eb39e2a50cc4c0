"""What removing heads adds to a survey."""

import random

import torch

from transformer_viz.analysis.removal import AT_RANDOM, BY_IMPORTANCE, Bench, prune
from transformer_viz.core.edits import AblateHead
from transformer_viz.generate.model import Model
from transformer_viz.views.heads.survey import (
    Progress,
    Survey,
    every_head,
    most_telling,
    targets_of,
)


def with_removal(model: Model, survey: Survey, on_progress: Progress = lambda *_: None) -> Survey:
    """Adds `importance` and `pruning`. It takes a pass over the sentences for each head, and twenty more."""
    bench = Bench(model, survey.sentences.sources, targets_of(model, survey.sentences))
    heads = [AblateHead(*head) for head in every_head(model)]
    rises = torch.zeros(len(heads), len(bench.examples))
    # The bar gives the first stage two thirds, which is about its share of a translator's time.
    steps = len(bench.batches) * len(heads)
    for done, (row, batch, rise) in enumerate(bench.each_alone(heads)):
        rises[row, batch] = rise
        on_progress(2 * done, 3 * steps)
    table = survey.heads.assign(
        importance=(rises.sum(1) / bench.lengths.sum()).tolist(),
        telling=[
            telling | {"importance": most_telling(rise / bench.lengths)}
            for telling, rise in zip(survey.heads["telling"], rises, strict=True)
        ],
    )
    ranked = [heads[row] for row in table["importance"].argsort(kind="stable")]
    orders = {BY_IMPORTANCE: ranked, AT_RANDOM: random.Random(0).sample(heads, len(heads))}
    pruning = prune(bench, orders, lambda done, total: on_progress(2 * total + done, 3 * total))
    return Survey(survey.sentences, table, pruning)
