"""Translating, tracing and scoring text, on top of any backend."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from numbers import Integral

import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from transformer_viz.backends.protocol import Backend
from transformer_viz.backends.text_translation import TextTranslation, translate_texts
from transformer_viz.decoding import BEAM, EXTRA_LENGTH, LENGTH_PENALTY, Branch, Hypothesis, beam_search
from transformer_viz.errors import InputError
from transformer_viz.limits import MAX_BEAM, MAX_LINE_BYTES, MAX_TOKENS
from transformer_viz.probe import Edit, Probe, ScaleScores, listed_edits
from transformer_viz.trace import Trace

_BATCH_TOKENS = 4096  # source tokens × beam


@dataclass(frozen=True)
class Translation:
    text: str
    tokens: list[str] = field(repr=False)
    ids: list[int] = field(repr=False)
    log_probs: list[float] = field(repr=False)  # of each token
    score: float  # their sum over the length penalty
    complete: bool = True  # false when the length limit ended it
    alternatives: tuple["Translation", ...] = field(default=(), repr=False)  # the beam's others, best first


class Translator:
    """A loaded model. It keeps no state between calls, so any number of threads may share it."""

    def __init__(self, name: str, backend: Backend) -> None:
        self.name = name
        self.backend = backend
        self.info = backend.info

    def __repr__(self) -> str:
        return f"Translator({self.name!r}, {self.info.parameters:,} parameters)"

    @torch.inference_mode()
    def translate(
        self,
        text: str,
        beam: int = BEAM,
        edits: Sequence[Edit] = (),
        *,
        length_penalty: float = LENGTH_PENALTY,
        prefix: Sequence[int] = (),
        on_step: Callable[[list[Branch]], None] | None = None,
    ) -> Translation:
        """Translate one sentence. Blank text gives a blank translation.

        The translation starts with the token ids in `prefix`. `on_step` receives each step's candidates.
        """
        _check_search(beam, length_penalty)
        if not all(id_ in range(self.info.vocab_size) and id_ != self.backend.pad_id for id_ in prefix):
            raise InputError("The prefix holds ids that this model cannot predict.")
        probe, source = self._probe(edits), self.source_ids(text)
        if not source:
            return _blank()
        (found,) = self._search([source], probe, beam, length_penalty, prefix, on_step)
        best, *others = (self._translation(hypothesis) for hypothesis in found[:beam])
        return replace(best, alternatives=tuple(others))

    @torch.inference_mode()
    def translate_many(
        self,
        texts: Sequence[str],
        beam: int = BEAM,
        edits: Sequence[Edit] = (),
        *,
        length_penalty: float = LENGTH_PENALTY,
    ) -> list[Translation]:
        """What `translate` gives each text, without alternatives, in batches of similar length."""
        _check_search(beam, length_penalty)
        if isinstance(texts, str):
            raise InputError("translate_many takes a list of texts; for one, use translate.")
        probe, sources = self._probe(edits), [self.source_ids(text) for text in texts]
        translations = [_blank() for _ in sources]
        for batch in _batches([len(source) for source in sources], _BATCH_TOKENS // beam):
            found = self._search([sources[index] for index in batch], probe, beam, length_penalty)
            for index, hypotheses in zip(batch, found, strict=True):
                translations[index] = self._translation(hypotheses[0])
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

    def trace(
        self,
        text: str,
        target: str | Translation | None = None,
        beam: int = BEAM,
        edits: Sequence[Edit] = (),
    ) -> Trace:
        """Record one pass over `text` and `target`, by default the model's own translation."""
        backend, source, edits = self.backend, self.source_ids(text), listed_edits(edits)
        if not source:
            raise InputError("There is no sentence to trace.")
        if target is None:
            target = self.translate(text, beam, edits)
        target_ids = self.target_ids(target)
        sites: dict[str, Tensor] = {}
        with torch.no_grad():  # not inference mode: callers may change or differentiate what they get
            log_probs = self._log_probs([source], [target_ids], self._probe(edits, sites))
        others = [edit for edit in edits if not isinstance(edit, ScaleScores)]
        for site in ("encoder.positions", "decoder.positions"):
            if site in sites:
                sites[site] = sites[site].clone()  # it was a view of the model's own table
        return Trace(
            source_text=text,
            text=target if isinstance(target, str) else target.text,
            source_language=self.info.source_language,
            target_language=self.info.target_language,
            source_ids=source,
            target_ids=target_ids,
            source_tokens=backend.tokens(source),
            target_tokens=backend.tokens(target_ids),
            source_special=backend.special(source, "source"),
            target_special=backend.special(target_ids, "target"),
            log_probs=log_probs[0].cpu(),
            sites={site: value[0].detach().cpu() for site, value in sites.items()},
            score_factor=math.prod(float(edit.factor) for edit in edits if isinstance(edit, ScaleScores)),
            edited_sites=[site for site in sites if any(edit.matches(site) for edit in others)],
        )

    @torch.inference_mode()
    def score(
        self, texts: Sequence[str], targets: Sequence[str | Translation], edits: Sequence[Edit] = ()
    ) -> list[float]:
        """The log-probability of each target given its text, in nats."""
        if isinstance(texts, str) or isinstance(targets, str) or len(texts) != len(targets):
            raise InputError("score takes a list of texts and a list with one target for each.")
        sources, target_ids = [self.source_ids(text) for text in texts], [self.target_ids(t) for t in targets]
        if not all(sources):
            raise InputError("A blank text cannot be scored.")
        probe, totals = self._probe(edits), torch.zeros(len(sources))
        lengths = [max(len(source), len(target)) for source, target in zip(sources, target_ids, strict=True)]
        for batch in _batches(lengths, _BATCH_TOKENS // BEAM):
            log_probs = self._log_probs([sources[i] for i in batch], [target_ids[i] for i in batch], probe)
            totals[batch] = log_probs.sum(1).cpu()
        return totals.tolist()

    def source_ids(self, text: str) -> list[int]:
        """What the encoder reads; nothing for blank text. Raises past the token limit."""
        ids = self._encode(self.backend.encode_source, text)
        return [] if all(self.backend.special(ids, "source")) else ids

    def target_ids(self, target: str | Translation) -> list[int]:
        if isinstance(target, Translation):
            if self._can_read(target):
                return target.ids  # tokenising its text again can give other pieces
            target = target.text
        return self._encode(self.backend.encode_target, target)

    def _can_read(self, translation: Translation) -> bool:
        """Whether its ids mean the same here. It may come from another model."""
        ids = translation.ids
        fits = 0 < len(ids) <= self.info.max_positions and max(ids) < self.info.vocab_size
        return fits and self.backend.tokens(ids) == translation.tokens

    def _encode(self, encode: Callable[[str], list[int]], text: str) -> list[int]:
        if not isinstance(text, str):
            raise InputError(f"Give text, not a {type(text).__name__}. For a list, use translate_many.")
        try:
            size = len(text.encode())
        except UnicodeEncodeError as error:
            raise InputError("The text is not valid UTF-8.") from error
        if size > MAX_LINE_BYTES:
            raise InputError(f"The text takes {size:,} bytes; the limit is {MAX_LINE_BYTES:,}.")
        ids, limit = encode(text), min(MAX_TOKENS, self.info.max_positions)
        if len(ids) > limit:
            raise InputError(
                f"The text has {len(ids):,} tokens; the limit is {limit}. Split it into sentences."
            )
        return ids

    def _probe(self, edits: Sequence[Edit], captured: dict[str, Tensor] | None = None) -> Probe:
        return Probe.with_edits(edits, self.backend.sites, self.info.heads, captured)

    def _pad(self, sentences: list[list[int]]) -> Tensor:
        rows = [torch.tensor(ids) for ids in sentences]
        return pad_sequence(rows, batch_first=True, padding_value=self.backend.pad_id).to(self.backend.device)

    def _log_probs(self, sources: list[list[int]], targets: list[list[int]], probe: Probe) -> Tensor:
        target = self._pad(targets)
        padding = target == self.backend.pad_id
        log_probs = self.backend.logits(self._pad(sources), target, probe).float().log_softmax(-1)
        return log_probs.gather(2, target.masked_fill(padding, 0)[..., None])[..., 0].masked_fill(padding, 0)

    def _search(
        self,
        sources: list[list[int]],
        probe: Probe,
        beam: int,
        alpha: float,
        prefix: Sequence[int] = (),
        on_step: Callable[[list[Branch]], None] | None = None,
    ) -> list[list[Hypothesis]]:
        limits = [min(len(source) + EXTRA_LENGTH, self.info.max_positions) for source in sources]
        decoder = self.backend.start_decoding(self._pad(sources), probe)
        prefix = prefix or self.backend.opening_ids
        found = beam_search(decoder, limits, self.backend.eos_id, beam, alpha, beam, prefix, on_step)
        if not all(found):
            raise InputError("The model's output is not a finite number. Check its weights and any hooks.")
        return found

    def _translation(self, hypothesis: Hypothesis) -> Translation:
        ids = hypothesis.ids
        return Translation(
            text=" ".join(self.backend.decode(ids).split()),  # byte pieces could spell a line break
            tokens=self.backend.tokens(ids),
            ids=ids,
            log_probs=hypothesis.log_probs,
            score=hypothesis.score,
            complete=ids[-1] == self.backend.eos_id,
        )


def _blank() -> Translation:
    return Translation("", [], [], [], 0.0)


def _check_search(beam: int, length_penalty: float) -> None:
    if not isinstance(beam, Integral) or not 1 <= beam <= MAX_BEAM:
        raise InputError(f"The beam must be a whole number from 1 to {MAX_BEAM}, not {beam!r}.")
    if not 0 <= length_penalty <= 5:
        raise InputError(f"The length penalty must be between 0 and 5, not {length_penalty}.")


def _batches(lengths: list[int], tokens: int) -> Iterator[list[int]]:
    """Indices of the non-empty sentences, grouped by length into batches of about `tokens`."""
    order = sorted((index for index, length in enumerate(lengths) if length), key=lambda i: -lengths[i])
    start = 0
    while start < len(order):
        end = start + max(1, tokens // lengths[order[start]])
        yield order[start:end]
        start = end
