"""Whether a model needs its heads: removing each alone, and then ever more of them."""

import random
from collections.abc import Callable, Iterator, Sequence

import pandas as pd
import torch
import torch.nn.functional as F
from torch import Tensor

from transformer_viz.analysis.corpus import lay_out, translate
from transformer_viz.analysis.rerun import Rerun
from transformer_viz.backends.passes import Example, batches
from transformer_viz.core.edits import AblateHead
from transformer_viz.core.errors import InputError
from transformer_viz.core.language import tr
from transformer_viz.generate.evaluation import score_corpus
from transformer_viz.generate.model import Model
from transformer_viz.generate.search import Output
from transformer_viz.generate.translator import Translator

PRUNING_STEPS = 10
BY_IMPORTANCE, AT_RANDOM = "importance", "random"
MASKED_SHARE = 0.15  # as in BERT's training
_PASS_TOKENS = 256


def check_predicts(model: Model) -> None:
    if not model.info.classes:
        raise InputError(
            tr("This model was saved without the part that predicts words, so it has no loss to raise.")
        )


class Bench:
    """A model with tokens to predict: translations, each next token, masked ones, or labels."""

    def __init__(self, model: Model, sources: Sequence[str], targets: Sequence[str | Output] = ()) -> None:
        check_predicts(model)
        self.model, self.sources, self.targets = model, sources, targets
        self.examples = lay_out(model, self.sources, self.targets)
        if model.task.mask:
            draw = random.Random(0)
            self.examples = [_masked(model, example.ids["encoder"], draw) for example in self.examples]
        elif model.task.continues and not targets:
            self.examples = [_without_template(model, example) for example in self.examples]
        self.lengths = torch.tensor([len(example.target) for example in self.examples])
        if not self.lengths.any():
            raise InputError(tr("These sentences are too short to leave the model anything to predict."))
        sizes = [len(example) if example.target else 0 for example in self.examples]
        self.batches = list(batches(sizes, _PASS_TOKENS, in_order=False))

    @torch.inference_mode()
    def quality(self, removed: Sequence[AblateHead] = ()) -> dict[str, float]:
        """The loss in nats per token; and chrF and BLEU, or else the percentage of tokens guessed right."""
        loss = right = 0.0
        for batch in self.batches:
            losses, hits = self._scored(
                batch, self.model.forward(self.model.batch(self.examples, batch), removed)
            )
            loss, right = loss + float(losses.sum()), right + hits
        tokens = int(self.lengths.sum())
        if not isinstance(self.model, Translator):
            return {"loss": loss / tokens, "accuracy": 100 * right / tokens}
        references = [target if isinstance(target, str) else target.text for target in self.targets]
        translations = [translation.text for translation in translate(self.model, self.sources, removed)]
        scores = score_corpus(translations, references, self.model)
        return {"loss": loss / tokens, "chrf": scores.chrf, "bleu": scores.bleu}

    @torch.inference_mode()
    def each_alone(self, heads: Sequence[AblateHead]) -> Iterator[tuple[int, list[int], Tensor]]:
        """A head's place in `heads`, some sentences, and the rise in their losses without that head."""
        for batch in self.batches:
            rerun = Rerun(self.model, [self.examples[index] for index in batch])
            intact, _ = self._scored(batch, rerun.states)
            for row, states in enumerate(rerun.each([head] for head in heads)):
                yield row, batch, self._scored(batch, states)[0] - intact

    def _scored(self, batch: list[int], states: Tensor) -> tuple[Tensor, int]:
        """Each sentence's negative log-likelihood, and how many of all their tokens came out on top."""
        examples = [self.examples[index] for index in batch]
        asked = torch.cat([states[row, example.rows] for row, example in enumerate(examples)])
        logits = self.model.project(asked).cpu()
        right = torch.tensor([id_ for example in examples for id_ in example.target])
        losses = F.cross_entropy(logits, right, reduction="none").split(self.lengths[batch].tolist())
        hits = logits.gather(1, right[:, None])[:, 0] >= logits.amax(-1)
        return torch.stack([tokens.sum() for tokens in losses]), int(hits.sum())


def prune(
    bench: Bench, orders: dict[str, list[AblateHead]], on_progress: Callable[[int, int], object]
) -> pd.DataFrame:
    heads = len(orders[BY_IMPORTANCE])
    counts = sorted({round(step * heads / PRUNING_STEPS) for step in range(PRUNING_STEPS + 1)})
    points = [(order, count) for order in orders for count in counts]
    measured: dict[frozenset[AblateHead], dict[str, float]] = {}  # the orders share their two ends
    rows = []
    for done, (order, count) in enumerate(points):
        on_progress(done, len(points))
        if (removed := frozenset(orders[order][:count])) not in measured:
            measured[removed] = bench.quality(list(removed))
        rows.append({"order": order, "removed": count, "share": count / heads} | measured[removed])
    return pd.DataFrame(rows)


def _without_template(model: Model, example: Example) -> Example:
    special = model.vocabulary.special(example.ids["decoder"])
    kept = [at for at, row in enumerate(example.rows) if not special[row + 1]]
    return Example(example.ids, [example.target[at] for at in kept], [example.rows[at] for at in kept])


def _masked(model: Model, ids: list[int], draw: random.Random) -> Example:
    mask = model.vocabulary.mask_id
    special = model.vocabulary.special(ids)
    words = [position for position, id_ in enumerate(ids) if not special[position] and id_ != mask]
    if mask is None or not words:
        return Example({"encoder": ids}, [], [])
    hidden = sorted(draw.sample(words, max(1, round(MASKED_SHARE * len(words)))))
    read = [mask if position in hidden else id_ for position, id_ in enumerate(ids)]
    return Example({"encoder": read}, [ids[position] for position in hidden], hidden)
