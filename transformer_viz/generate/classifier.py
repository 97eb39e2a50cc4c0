"""An encoder under a head for labels: classifying a text."""

from collections.abc import Sequence
from dataclasses import replace

import torch
from torch import Tensor

from transformer_viz.backends.passes import Example
from transformer_viz.backends.protocol import Side
from transformer_viz.core.edits import Edit, listed_edits
from transformer_viz.core.errors import InputError
from transformer_viz.core.language import tr
from transformer_viz.core.trace import Stream
from transformer_viz.core.words import WORD_START
from transformer_viz.generate.model import Model, OnStep, Target
from transformer_viz.generate.search import Output, Search
from transformer_viz.generate.task import Answer, Fork, Pair, Prefix, Task

_LABELS_NAMED = 12  # in a message


class Classifying(Task):
    name = "classifying"

    def tokenise(self, text: str, target: str) -> Pair:
        return self.model.source_ids(text), self.model.target_ids(target)

    def fork(self, text: str, answers: Sequence[Answer], prefix: Prefix = "") -> Fork:
        ids = tuple(self._with_answer(text, prefix, answer)[1][0] for answer in answers)
        if len(set(ids)) < len(ids):
            raise InputError(tr("Choose two labels that differ."))
        return Fork(self.model.asking(*self._with_prefix(text, prefix)), ids)

    def _with_prefix(self, text: str, prefix: Prefix) -> Pair:
        if prefix:
            raise InputError(tr("A classifier gives one label, so nothing can stand before its answer."))
        return self._source(text), []


class Classifier(Model):
    """Its logits are the labels', read at the first token. A target is a label. [SEP] parts a pair."""

    TASK = Classifying
    default_search = Search(beam=5)

    def classify(self, text: str, edits: Sequence[Edit] = ()) -> dict[str, float]:
        """Each label's probability, likeliest first."""
        chances, ids = self._log_probs(text, edits).exp().sort(descending=True)
        return {
            self.info.labels[id_]: chance for id_, chance in zip(ids.tolist(), chances.tolist(), strict=True)
        }

    def predict(
        self, text: str, search: Search | None = None, edits: Sequence[Edit] = (), on_step: OnStep = None
    ) -> Output:
        search, log_probs = search or self.default_search, self._log_probs(text, edits)
        ranked = dict.fromkeys([*search.prefix[:1], *log_probs.argsort(descending=True).tolist()])
        best, *others = (self._output(id_, log_probs[id_].item()) for id_ in list(ranked)[: search.beam])
        return replace(best, alternatives=tuple(others))

    def lay_out(self, source: list[int], target: list[int] | None) -> Example:
        return Example({"encoder": source}, target or [], [0] if target else [])

    def asking(self, source: list[int], lead: list[int]) -> Example:
        return self.lay_out(source, [0])

    def target_ids(self, target: str | Output) -> list[int]:
        """A label's number, from its name in any case."""
        labels, name = self.info.labels, (target.text if isinstance(target, Output) else target).strip()
        if not name:
            return []
        if name in labels:
            return [labels.index(name)]
        if (
            len(alike := [id_ for id_, label in enumerate(labels) if label.casefold() == name.casefold()])
            == 1
        ):
            return alike
        named = ", ".join(labels[:_LABELS_NAMED]) + ", …" * (len(labels) > _LABELS_NAMED)
        raise InputError(tr("“{name}” is not one of the labels: {labels}.", name=name[:60], labels=named))

    def output_tokens(self, ids: Sequence[int]) -> list[str]:
        return [WORD_START + self.info.labels[id_] for id_ in ids]

    def spell(self, source: list[int], ids: list[int]) -> str:
        return self.info.labels[ids[0]] if ids else ""

    def can_read(self, output: Output) -> bool:
        return False  # a label's name says as much as its number

    def _default_targets(self, texts: Sequence[str], beam: int, edits: Sequence[Edit]) -> Sequence[Target]:
        return [self.predict(text, edits=edits) for text in texts]

    def _stream(self, ids: list[int], side: Side) -> Stream:
        if side == "source":
            return super()._stream(ids, side)
        return Stream(ids, self.output_tokens(ids), [False] * len(ids))

    def _output(self, id_: int, log_prob: float) -> Output:
        return Output(self.info.labels[id_], self.output_tokens([id_]), [id_], [log_prob], log_prob)

    @torch.inference_mode()
    def _log_probs(self, text: str, edits: Sequence[Edit]) -> Tensor:
        ((_, _, states),) = self._passes([self.task.join(text, None)], listed_edits(edits))
        return self.project(states[0]).log_softmax(-1).cpu()
