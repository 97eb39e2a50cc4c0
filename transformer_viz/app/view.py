"""What all pages look at: one model, one sentence, and how the visitor has changed its output."""

from dataclasses import dataclass, replace
from typing import Any

from transformer_viz.app import outputs, url
from transformer_viz.app.edits import UrlEdit, read_edits
from transformer_viz.core.errors import InputError
from transformer_viz.core.language import tr
from transformer_viz.core.limits import MAX_APP_TOKENS
from transformer_viz.core.trace import Trace
from transformer_viz.data.reading import Sentence
from transformer_viz.generate.beam_search import LENGTH_PENALTY
from transformer_viz.generate.model import Model
from transformer_viz.generate.search import Output, Search

MAX_APP_BEAM = 8
MAX_ALPHA = 2.0
OF_ONE_SENTENCE = ("prefix", "target")  # the URL's parameters that another sentence makes meaningless
OF_ONE_TEXT = ("sentence", *OF_ONE_SENTENCE)
_NEXT_TOKEN = Search(new_tokens=1)  # so a decoder alone reads just the visitor's text, and predicts one more


@dataclass(frozen=True)
class View:
    """For another model or other edits, use `dataclasses.replace(view, edits=())`."""

    model: Model
    text: str  # for a translator, one sentence: the chosen one, when the visitor typed several
    edits: tuple[UrlEdit, ...] = ()
    search: Search = _NEXT_TOKEN
    target: str = ""  # the visitor's own translation, continuation or words, traced in place of the model's
    reading: tuple[Sentence, ...] = ()  # all that the visitor typed

    @classmethod
    def from_url(cls, model: Model, text: str, reading: tuple[Sentence, ...]) -> "View":
        search = replace(
            _NEXT_TOKEN,
            beam=url.number("beam", 1, MAX_APP_BEAM, model.default_search.beam),
            length_penalty=url.number("alpha", 0.0, MAX_ALPHA, LENGTH_PENALTY),
            prefix=_read_prefix(model),
        )
        return cls(model, text, read_edits(model.info), search, url.text("target").strip(), reading)

    def searching(self, **changes: Any) -> "View":
        """The same view with other settings of its search, as in `view.searching(prefix=())`."""
        return replace(self, search=replace(self.search, **changes))

    @property
    def sentences(self) -> tuple[str, ...]:
        """All that the model reads."""
        return tuple(sentence.read for sentence in self.reading if sentence.read)

    def output(self) -> Output:
        """The model's own translation, next token or masked words."""
        self._check_with(len(self.search.prefix))
        return outputs.predict(self.model, self.text, self.search, self.edits)

    def trace(self) -> Trace:
        """The pass over the visitor's target if there is one, and otherwise over the model's."""
        self._check_with(len(self.model.vocabulary.encode(self.target, "target")) if self.target else 0)
        target = (self.target or self.output()) if self.model.info.classes else None
        return outputs.trace(self.model, self.text, target, self.edits)

    def _check_with(self, target_tokens: int) -> None:
        tokens = len(self.model.source_ids(self.text))
        check_length(tokens, tr("The sentence"))
        if self.model.info.shape == "decoder":  # it reads both as one row
            check_length(tokens + target_tokens, tr("The text with its continuation"))
        check_length(target_tokens, tr("Your translation"))


def check_length(tokens: int, subject: str) -> None:
    if tokens > MAX_APP_TOKENS:
        raise InputError(
            tr(
                "{subject} has {tokens:,} tokens; the limit is {limit}. Shorten it.",
                subject=subject,
                tokens=tokens,
                limit=MAX_APP_TOKENS,
            )
        )


def spell_prefix(ids: list[int]) -> str | None:
    return ".".join(map(str, ids)) or None


def _read_prefix(model: Model) -> tuple[int, ...]:
    try:
        ids = tuple(int(part) for part in url.text("prefix").split("."))
    except ValueError:
        return ()
    known = all(map(model.can_predict, ids))
    return ids if known and len(ids) <= MAX_APP_TOKENS else ()
