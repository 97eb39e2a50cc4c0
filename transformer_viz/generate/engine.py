"""Bulk translation by CTranslate2. Only the search is its own: reading and spelling stay the model's."""

import math

import torch

from transformer_viz.core.errors import InputError
from transformer_viz.core.probe import Probe
from transformer_viz.generate.beam_search import Hypothesis, penalty
from transformer_viz.generate.model import OnStep
from transformer_viz.generate.search import Search
from transformer_viz.generate.translator import Translator


class EngineTranslator(Translator):
    """On as many cores as torch has threads. It takes no edits, and gives no token's own probability."""

    def __init__(self, model: Translator, quantization: str = "int8") -> None:
        try:
            import ctranslate2
        except ImportError as error:
            raise InputError(
                "--engine ctranslate2 needs the optional extra of that name. "
                "Install it with: pip install ctranslate2"
            ) from error
        from transformer_viz.backends.conversion import converted, obstacle

        if lacking := obstacle(model.backend):
            raise InputError(f"CTranslate2 cannot run {model.name}, which has {lacking}. Use --engine torch.")
        super().__init__(model.name, model.backend, model.vocabulary)
        self.info, self._workers = model.info, torch.get_num_threads()
        self.batch_tokens *= self._workers
        folder = converted(model.backend, model.vocabulary, quantization)
        self._engine = ctranslate2.Translator(str(folder), inter_threads=self._workers, intra_threads=1)

    def _search(
        self, sources: list[list[int]], batch: list[int], probe: Probe, search: Search, on_step: OnStep = None
    ) -> list[list[Hypothesis]]:
        if probe.edits or on_step or search.temperature:
            raise InputError("CTranslate2 does plain beam search: no edits, no sampling and no steps.")
        limits = [self._room(sources[index], search) for index in batch]
        prefix = list(map(str, search.prefix or self.vocabulary.opening_ids))
        results = self._engine.translate_batch(
            [list(map(str, sources[index])) for index in batch],
            [prefix] * len(batch) if prefix else None,
            max_batch_size=math.ceil(len(batch) / self._workers),
            beam_size=search.beam,
            num_hypotheses=search.beam,
            length_penalty=0,  # its formula is not the paper's, so its hypotheses are ranked below
            max_input_length=0,
            min_decoding_length=0,
            max_decoding_length=max(limits),
            return_scores=True,
            end_token=list(map(str, self.vocabulary.end_ids)),
            return_end_token=True,
        )

        def ranked(hypotheses: list[list[str]], totals: list[float], limit: int) -> list[Hypothesis]:
            found = [
                Hypothesis(list(map(int, ids[:limit])), [], total / penalty(len(ids), search.length_penalty))
                for ids, total in zip(hypotheses, totals, strict=True)
                if math.isfinite(total)
            ]
            if not found:
                raise InputError("The model's output is not a finite number. Check its weights.")
            return sorted(found, key=lambda hypothesis: -hypothesis.score)

        return [ranked(one.hypotheses, one.scores, limit) for one, limit in zip(results, limits, strict=True)]
