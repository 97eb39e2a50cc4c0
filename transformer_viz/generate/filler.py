"""An encoder alone: filling in masked words."""

from collections.abc import Sequence
from dataclasses import replace

import torch
from torch import Tensor

from transformer_viz.backends.passes import Example
from transformer_viz.core.edits import Edit, listed_edits
from transformer_viz.core.errors import InputError
from transformer_viz.core.language import tr
from transformer_viz.generate.filling import Filling
from transformer_viz.generate.model import Model, OnStep, Target
from transformer_viz.generate.search import Output, Search


class Filler(Model):
    """[MASK] hides one token, and [SEP] parts a pair of sentences. A target holds a word for each mask."""

    TASK = Filling
    default_search = Search(beam=5)

    def fill(self, text: str, edits: Sequence[Edit] = ()) -> Output:
        """The text with each mask's likeliest token. The alternatives vary the first mask."""
        return self.predict(text, edits=edits)

    @torch.inference_mode()
    def predict(
        self, text: str, search: Search | None = None, edits: Sequence[Edit] = (), on_step: OnStep = None
    ) -> Output:
        search, source = search or self.default_search, self.source_ids(text)
        if not (masks := self._masks(source)):
            return Output(self.vocabulary.decode(source), [], [], [], 0.0)
        ((_, _, states),) = self._passes([self.lay_out(source, None)], listed_edits(edits))
        log_probs = self.project(states[masks]).log_softmax(-1).cpu()
        best = [*search.prefix, *log_probs.argmax(-1).tolist()[len(search.prefix) :]][: len(masks)]
        others = [id_ for id_ in log_probs[0].topk(search.beam).indices.tolist() if id_ != best[0]]
        alternatives = [
            self._output(source, [id_, *best[1:]], log_probs) for id_ in others[: search.beam - 1]
        ]
        return replace(self._output(source, best, log_probs), alternatives=tuple(alternatives))

    def lay_out(self, source: list[int], target: list[int] | None) -> Example:
        if not target:
            return Example({"encoder": source}, [], [])
        if len(target) != len(masks := self._masks(source)):
            raise InputError(
                tr(
                    "Give one word for each mask, with spaces between them. Masks in the text: {count}.",
                    count=len(masks),
                )
            )
        return Example({"encoder": source}, target, masks)

    def asking(self, source: list[int], lead: list[int]) -> Example:
        if len(masks := self._masks(source)) != 1:
            raise InputError(
                tr("Put one [MASK] where the answer belongs. This text has {count}.", count=len(masks))
            )
        return self.lay_out([*source[: masks[0]], *lead, *source[masks[0] :]], [source[masks[0]]])

    def _default_targets(self, texts: Sequence[str], beam: int, edits: Sequence[Edit]) -> Sequence[Target]:
        return [self.fill(text, edits) if self.info.classes else None for text in texts]

    def _masks(self, source: list[int]) -> list[int]:
        return [position for position, id_ in enumerate(source) if id_ == self.vocabulary.mask_id]

    def _output(self, source: list[int], ids: list[int], log_probs: Tensor) -> Output:
        fills, chosen = (
            dict(zip(self._masks(source), ids, strict=True)),
            log_probs[range(len(ids)), ids].tolist(),
        )
        text = self.vocabulary.decode([fills.get(position, id_) for position, id_ in enumerate(source)])
        return Output(text.strip(), self.vocabulary.tokens(ids), ids, chosen, sum(chosen))
