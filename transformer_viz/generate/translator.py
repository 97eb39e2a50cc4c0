"""An encoder and a decoder: translating."""

from collections.abc import Sequence
from typing import ClassVar

import torch

from transformer_viz.backends.passes import Example, batches
from transformer_viz.core.edits import Edit, listed_edits, treat_rows_alike
from transformer_viz.core.errors import InputError
from transformer_viz.core.language import tr
from transformer_viz.core.probe import Probe
from transformer_viz.core.spec import Stack
from transformer_viz.core.trace import Stream
from transformer_viz.data.reading import Sentence
from transformer_viz.data.sentences import split_lines, split_sentences
from transformer_viz.generate.beam_search import BEAM, EXTRA_LENGTH, LENGTH_PENALTY
from transformer_viz.generate.model import OnStep, Target, check_bytes
from transformer_viz.generate.search import Output, Search
from transformer_viz.generate.task import Pair, Task, TaskName
from transformer_viz.generate.text_translation import (
    TextTranslation,
    TextWarning,
    read_text,
    sentence_warnings,
    translate_texts,
)
from transformer_viz.generate.writer import Writer, blank
from transformer_viz.model.fast.products import quick_products

Translation = Output


class Answering(Task):
    """An encoder and a decoder that follow instructions, as flan-t5 does, read a text whole."""

    name: ClassVar[TaskName] = "answering"
    translates = ends = True

    def tokenise(self, text: str, target: str) -> Pair:
        return self.model.source_ids(text), self.model.target_ids(target)

    def _unended(self, text: str, start: str) -> Pair:
        source, target = self.tokenise(text, start)
        return source, [id_ for id_ in target if id_ != self.model.vocabulary.eos_id]


class Translating(Answering):
    name = "translating"
    model: "Translator"

    def read(self, typed: str) -> list[Sentence]:
        return read_text(self.model, typed)

    def warnings(self, text: str, output: Output | None = None, at: int = 0) -> list[TextWarning]:
        if output is None:
            return super().warnings(text, at=at)
        return sentence_warnings(self.model, Sentence(text, text), output, at)


class Translator(Writer):
    """Its trace follows a translation: the one given, or by default its own."""

    batch_tokens = 4096  # source tokens × beam

    @property
    def task(self) -> Task:
        as_typed = not self.info.target_language and "" in self.info.target_languages
        return Answering(self) if as_typed else Translating(self)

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
        """Translate a sentence, or several one by one. Blank text gives a blank translation.

        The translation starts with the token ids in `prefix`. `on_step` receives each step's candidates.
        """
        if not self._has_several_sentences(text):
            return self.predict(text, Search(beam, length_penalty, tuple(prefix)), edits, on_step)
        if prefix or on_step:
            raise InputError("A prefix belongs to one sentence, and this text has several. Give one.")
        return self._as_one(self.translate_text(text, beam, edits, length_penalty=length_penalty))

    def translate_many(
        self,
        texts: Sequence[str],
        beam: int = BEAM,
        edits: Sequence[Edit] = (),
        *,
        length_penalty: float = LENGTH_PENALTY,
    ) -> list[Translation]:
        """What `translate` gives each text, without alternatives, in batches."""
        if isinstance(texts, str):
            raise InputError("translate_many takes a list of texts; for one, use translate.")
        texts, edits = list(texts), listed_edits(edits)
        long = {at: text for at, text in enumerate(texts) if self._has_several_sentences(text)}
        short = ["" if at in long else text for at, text in enumerate(texts)]
        found = self.predict_many(short, beam, edits, length_penalty=length_penalty)
        wholes = translate_texts(self, list(long.values()), beam, edits, length_penalty)
        for at, whole in zip(long, wholes, strict=True):
            found[at] = self._as_one(whole)
        return found

    @torch.inference_mode()
    def predict_many(
        self,
        texts: Sequence[str],
        beam: int = BEAM,
        edits: Sequence[Edit] = (),
        *,
        length_penalty: float = LENGTH_PENALTY,
    ) -> list[Translation]:
        """The same with one search for each text, letter for letter, as a test set's lines need."""
        search, edits = Search(beam, length_penalty), listed_edits(edits)
        probe, sources = Probe.with_edits(edits, self.info.sites), [self.source_ids(text) for text in texts]
        translations = [blank() for _ in sources]
        for batch in batches(list(map(len, sources)), self.batch_tokens // beam, not treat_rows_alike(edits)):
            with quick_products(self.device):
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
        return self.predict_many(texts, beam, edits)

    def _has_several_sentences(self, text: str) -> bool:
        """A model that names no language, such as a summariser, reads a text whole."""
        check_bytes(text)
        if not ((language := self.info.source_language) and isinstance(self.task, Translating)):
            return False
        return sum(len(split_sentences(line, language)) for line in split_lines(text)) > 1

    def _as_one(self, whole: TextTranslation) -> Translation:
        """With the tokens of all sentences, opened and ended once."""
        found = [one for one in whole.translations if one.ids]
        opening, ids, log_probs = len(self.vocabulary.opening_ids), [], []
        for one in found:
            own = slice(
                0 if one is found[0] else opening, -1 if one.complete and one is not found[-1] else None
            )
            ids += one.ids[own]
            log_probs += one.log_probs[own]
        score, complete = sum(one.score for one in found), all(one.complete for one in found)
        return Output(whole.text, self.vocabulary.tokens(ids), ids, log_probs, score, complete)

    def _streams(self, example: Example, target: Stream) -> dict[Stack, Stream]:
        source = self._stream(example.ids["encoder"], "source")
        return {"encoder": source, "decoder": target.shifted_right(self.vocabulary.start_id)}

    def _room(self, source: list[int], search: Search) -> int:
        return min(len(source) + EXTRA_LENGTH, self.info.max_positions)
