"""What all pages look at: one model, one sentence, and how the visitor has changed its translation."""

from dataclasses import dataclass

from transformer_viz.app import cache, url
from transformer_viz.app.edits import UrlEdit, read_edits
from transformer_viz.core.errors import InputError
from transformer_viz.core.limits import MAX_APP_TOKENS
from transformer_viz.core.trace import Trace
from transformer_viz.data.reading import Sentence
from transformer_viz.generate.beam_search import BEAM, LENGTH_PENALTY
from transformer_viz.generate.translator import Translation, Translator

MAX_APP_BEAM = 8
MAX_ALPHA = 2.0


@dataclass(frozen=True)
class View:
    """For another model or other edits, use `dataclasses.replace(view, edits=())`."""

    model: Translator
    text: str  # one sentence: the chosen one, when the visitor typed several
    edits: tuple[UrlEdit, ...] = ()
    beam: int = BEAM
    alpha: float = LENGTH_PENALTY
    prefix: tuple[int, ...] = ()  # ids that the translation is forced to start with, in this model's ids
    target: str = ""  # the visitor's own translation, traced in place of the model's
    reading: tuple[Sentence, ...] = ()  # all that the visitor typed

    @classmethod
    def from_url(cls, model: Translator, text: str, reading: tuple[Sentence, ...]) -> "View":
        return cls(
            model,
            text,
            edits=read_edits(model.info),
            beam=url.number("beam", 1, MAX_APP_BEAM, BEAM),
            alpha=url.number("alpha", 0.0, MAX_ALPHA, LENGTH_PENALTY),
            prefix=_read_prefix(model),
            target=url.text("target").strip(),
            reading=reading,
        )

    @property
    def sentences(self) -> tuple[str, ...]:
        """All that the model reads."""
        return tuple(sentence.read for sentence in self.reading if sentence.read)

    def translation(self) -> Translation:
        """The model's own translation."""
        check_length(len(self.model.source_ids(self.text)), "The sentence")
        return cache.translate(self.model, self.text, self.edits, self.beam, self.alpha, self.prefix)

    def trace(self) -> Trace:
        """The pass over the visitor's translation if there is one, and otherwise over the model's."""
        check_length(len(self.model.source_ids(self.text)), "The sentence")
        check_length(len(self.model.vocabulary.encode(self.target, "target")), "Your translation")
        return cache.trace(self.model, self.text, self.target or self.translation(), self.edits)


def check_length(tokens: int, subject: str) -> None:
    if tokens > MAX_APP_TOKENS:
        raise InputError(f"{subject} has {tokens:,} tokens; the limit is {MAX_APP_TOKENS}. Shorten it.")


def spell_prefix(ids: list[int]) -> str | None:
    return ".".join(map(str, ids)) or None


def _read_prefix(model: Translator) -> tuple[int, ...]:
    try:
        ids = tuple(int(part) for part in url.text("prefix").split("."))
    except ValueError:
        return ()
    known = all(id_ in range(model.info.vocab_size) and id_ != model.vocabulary.pad_id for id_ in ids)
    return ids if known and len(ids) <= MAX_APP_TOKENS else ()
