"""Many sentences at once, in bounded memory."""

import csv
from collections.abc import Sequence
from pathlib import Path

from transformer_viz.backends.passes import Example, batches
from transformer_viz.core.edits import Edit
from transformer_viz.generate.beam_search import EXTRA_LENGTH
from transformer_viz.generate.model import Model
from transformer_viz.generate.search import Output
from transformer_viz.generate.translator import Translator

_WRITTEN_TOKENS = 4096


def built_in_sentences() -> dict[str, tuple[str, ...]]:
    """The same forty model-written sentences in each of four languages."""
    with Path(__file__).with_name("sentences.tsv").open(encoding="utf-8", newline="") as file:
        return {column[0]: column[1:] for column in zip(*csv.reader(file, delimiter="\t"), strict=True)}


def translate(model: Translator, sources: Sequence[str], edits: Sequence[Edit] = ()) -> list[Output]:
    longest = [len(model.source_ids(source)) + EXTRA_LENGTH for source in sources]
    return [
        translation
        for batch in batches(longest, _WRITTEN_TOKENS, in_order=True)
        for translation in model.predict_many([sources[index] for index in batch], 1, edits)
    ]


def lay_out(model: Model, sources: Sequence[str], targets: Sequence[str | Output]) -> list[Example]:
    return [
        model.task.join(source, targets[index] if targets else None) for index, source in enumerate(sources)
    ]
