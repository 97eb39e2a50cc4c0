"""An encoder and a decoder: translating."""

from collections.abc import Sequence

import torch

from transformer_viz.backends.passes import Example, batches
from transformer_viz.core.edits import Edit, listed_edits, treat_rows_alike
from transformer_viz.core.errors import InputError
from transformer_viz.core.language import tr
from transformer_viz.core.probe import Probe
from transformer_viz.core.spec import Stack
from transformer_viz.core.trace import Stream
from transformer_viz.generate.beam_search import BEAM, EXTRA_LENGTH, LENGTH_PENALTY
from transformer_viz.generate.model import OnStep, Target
from transformer_viz.generate.search import Output, Search
from transformer_viz.generate.text_translation import TextTranslation, translate_texts
from transformer_viz.generate.writer import Writer, blank
from transformer_viz.model.products import quick_products

Translation = Output


class Translator(Writer):
    """Its trace follows a translation: the one given, or by default its own."""

    batch_tokens = 4096  # source tokens × beam

    def translate(
        self,
        text: str,
        beam: int = BEAM,
        edits: Sequence[Edit] = (),
        *,
        length_penalty: float = LENGTH_PENALTY,
        prefix: Sequence[int] = (),
        on_step: OnStep = None,
    ) -> Translation:
        """Translate one sentence. Blank text gives a blank translation.

        The translation starts with the token ids in `prefix`. `on_step` receives each step's candidates.
        """
        return self.predict(text, Search(beam, length_penalty, tuple(prefix)), edits, on_step)

    @torch.inference_mode()
    def translate_many(
        self,
        texts: Sequence[str],
        beam: int = BEAM,
        edits: Sequence[Edit] = (),
        *,
        length_penalty: float = LENGTH_PENALTY,
    ) -> list[Translation]:
        """What `translate` gives each text, without alternatives, in batches."""
        search, edits = Search(beam, length_penalty), listed_edits(edits)
        if isinstance(texts, str):
            raise InputError("translate_many takes a list of texts; for one, use translate.")
        probe, sources = Probe.with_edits(edits, self.info.sites), [self.source_ids(text) for text in texts]
        translations = [blank() for _ in sources]
        for batch in batches(list(map(len, sources)), self.batch_tokens // beam, not treat_rows_alike(edits)):
            with quick_products(self.backend.device):
                found = self._search(sources, batch, probe, search)
            for index, hypotheses in zip(batch, found, strict=True):
                translations[index] = self._output(sources[index], hypotheses[0])
        return translations

    def translate_text(
        self,
        text: str,
        beam: int = BEAM,
        edits: Sequence[Edit] = (),
        *,
        length_penalty: float = LENGTH_PENALTY,
    ) -> TextTranslation:
        """Translate text as people type it, sentence by sentence, as the app and the commands do."""
        return translate_texts(self, [text], beam, edits, length_penalty)[0]

    def lay_out(self, source: list[int], target: list[int] | None) -> Example:
        if not target:
            raise InputError(tr("A translator needs a target for each text."))
        shifted_right = [self.vocabulary.start_id, *target[:-1]]
        return Example({"encoder": source, "decoder": shifted_right}, target, list(range(len(target))))

    def can_predict(self, id_: int) -> bool:
        return super().can_predict(id_) and id_ != self.vocabulary.pad_id

    def _default_targets(self, texts: Sequence[str], beam: int, edits: Sequence[Edit]) -> Sequence[Target]:
        return self.translate_many(texts, beam, edits)

    def _streams(self, example: Example, target: Stream) -> dict[Stack, Stream]:
        source = self._stream(example.ids["encoder"], "source")
        return {"encoder": source, "decoder": target.shifted_right(self.vocabulary.start_id)}

    def _room(self, source: list[int], search: Search) -> int:
        return min(len(source) + EXTRA_LENGTH, self.info.max_positions)

    def _spell(self, source: list[int], ids: list[int]) -> str:
        return " ".join(self.vocabulary.decode(ids).split())  # byte pieces could spell a line break
