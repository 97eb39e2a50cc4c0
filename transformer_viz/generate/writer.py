"""Models with a decoder, which write their output a token at a time."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import replace

import torch

from transformer_viz.backends.passes import Decoding, Example
from transformer_viz.core.edits import Edit
from transformer_viz.core.errors import InputError
from transformer_viz.core.language import tr
from transformer_viz.core.probe import Probe
from transformer_viz.generate.beam_search import Hypothesis, beam_search
from transformer_viz.generate.model import Model, OnStep
from transformer_viz.generate.search import Output, Search, sample


class Writer(Model):
    @abstractmethod
    def _room(self, source: list[int], search: Search) -> int:
        """The most tokens that it may write."""

    @torch.inference_mode()
    def predict(
        self, text: str, search: Search | None = None, edits: Sequence[Edit] = (), on_step: OnStep = None
    ) -> Output:
        search = search or self.default_search
        if not all(map(self.can_predict, search.prefix)):
            raise InputError(tr("The prefix holds ids that this model cannot predict."))
        probe, source = Probe.with_edits(edits, self.info.sites), self.source_ids(text)
        if not source:
            return blank()
        (found,) = self._search([source], [0], probe, search, on_step)
        best, *others = (self._output(source, hypothesis) for hypothesis in found[: search.beam])
        return replace(best, alternatives=tuple(others))

    def asking(self, source: list[int], lead: list[int]) -> Example:
        return self.lay_out(source, [*lead, self.vocabulary.eos_id])  # nothing reads a target's last token

    def _search(
        self, sources: list[list[int]], batch: list[int], probe: Probe, search: Search, on_step: OnStep = None
    ) -> list[list[Hypothesis]]:
        """For each of the `batch` of `sources`, its hypotheses, best first."""
        vocabulary = self.vocabulary
        openings = {index: self.asking(sources[index], []) for index in batch}
        decoder = Decoding(self.backend, self.batch(openings, batch), probe)
        limits = [self._room(sources[index], search) for index in batch]
        search = replace(search, prefix=search.prefix or vocabulary.opening_ids)
        if search.temperature:
            found = [sample(decoder, limits[0], vocabulary.end_ids, search)]
        else:
            beam, alpha = search.beam, search.length_penalty
            found = beam_search(
                decoder, limits, vocabulary.end_ids, beam, alpha, beam, search.prefix, on_step
            )
        if not all(found):
            raise InputError(
                tr("The model's output is not a finite number. Check its weights and any hooks.")
            )
        return found

    def _output(self, source: list[int], hypothesis: Hypothesis) -> Output:
        ids = hypothesis.ids
        return Output(
            text=self.spell(source, ids),
            tokens=self.vocabulary.tokens(ids),
            ids=ids,
            log_probs=hypothesis.log_probs,
            score=hypothesis.score,
            complete=ids[-1] in self.vocabulary.end_ids,
        )


def blank() -> Output:
    return Output("", [], [], [], 0.0)
