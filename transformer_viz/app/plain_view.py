"""What every page, slide and saved lesson draws from. It needs no Streamlit, so commands make one too."""

from dataclasses import dataclass, field, replace
from typing import Any, Self

from transformer_viz.app.edits import UrlEdit, describe_edit
from transformer_viz.app.tasks import wording
from transformer_viz.app.warnings import describe_other_language, describe_warnings, other_language, shortened
from transformer_viz.core.errors import InputError
from transformer_viz.core.language import tr
from transformer_viz.core.limits import MAX_APP_TOKENS
from transformer_viz.core.trace import Trace
from transformer_viz.data.reading import Sentence
from transformer_viz.generate.model import Model, Target
from transformer_viz.generate.search import Output, Search
from transformer_viz.generate.task import Task
from transformer_viz.generate.text_translation import TextWarning

MAX_SENTENCES = 12


@dataclass(frozen=True)
class PlainView:
    """One model, one text as it reads it, and how the visitor has changed its output.

    For other edits, use `dataclasses.replace(view, edits=())`.
    """

    model: Model
    text: str  # for a translator, one sentence: the chosen one, when the visitor typed several
    edits: tuple[UrlEdit, ...] = ()
    search: Search = field(default_factory=Search)
    target: str = ""  # the visitor's own translation, continuation or words, traced in place of the model's
    reading: tuple[Sentence, ...] = ()  # all that the visitor typed

    @classmethod
    def of(cls, model: Model, typed: str) -> Self:
        """Of the first sentence of a text as people type it."""
        return cls(model, "", search=model.default_search).of_text(typed)

    def of_text(self, typed: str, model: Model | None = None) -> Self:
        """Another text, or another model, which leaves the edits behind."""
        same = model is None or model is self.model
        model = model or self.model
        reading = read_within_limits(model, typed)
        if not (text := next((sentence.read for sentence in reading if sentence.read), "")):
            raise InputError(tr("The text has no words. Give a sentence."))
        search = (
            replace(self.search, prefix=()) if model.task.name == self.task.name else model.default_search
        )
        return type(self)(model, text, self.edits if same else (), search, "", reading)

    def of_sentence(self, text: str) -> Self:
        """Another of its `sentences`. A forced start and a target belong to the chosen one."""
        return self if text == self.text else replace(self, text=text, target="").searching(prefix=())

    def searching(self, **changes: Any) -> Self:
        """The same view with other settings of its search, as in `view.searching(prefix=())`."""
        return replace(self, search=replace(self.search, **changes))

    @property
    def task(self) -> Task:
        return self.model.task

    @property
    def sentences(self) -> tuple[str, ...]:
        """All that the model reads."""
        return tuple(sentence.read for sentence in self.reading if sentence.read)

    def output(self) -> Output:
        """The model's own translation, continuation or hidden words."""
        return self._predict(self.bounded_search())

    def trace(self) -> Trace:
        """The pass over the visitor's target if there is one, and otherwise over the model's output."""
        self._check_with(len(self.model.vocabulary.encode(self.target, "target")) if self.target else 0)
        if not self.task.has_output(self.text):
            return self._trace(None)
        return self._trace(self.target or self.output())

    def bounded_search(self) -> Search:
        """The search, with a continuation no longer than the app can trace."""
        room = MAX_APP_TOKENS - self._check_with(len(self.search.prefix)) + 1  # nothing reads the last token
        return replace(self.search, new_tokens=min(room, self.search.new_tokens))

    def changes(self, most_edits: int = 12) -> list[str]:
        """Whatever makes this other than the model's own output, as plain text."""
        search, words = self.search, wording(self.model)
        changes = [describe_edit(edit) for edit in self.edits[:most_edits]]
        if len(self.edits) > most_edits:
            changes.append(tr("{count} more", count=len(self.edits) - most_edits))
        if search.prefix:
            changes.append(tr(words.forced, text=self.task.spell(self.text, search.prefix).strip()))
        if self.target:
            changes.append(tr(words.with_yours, text=shortened(self.target.strip(), 60)))
        elif search.temperature:
            drawn = tr(
                "drawn at temperature {temperature:g}, seed {seed}",
                temperature=search.temperature,
                seed=search.seed,
            )
            cuts = [f"top-k {search.top_k}"] * bool(search.top_k) + [f"top-p {search.top_p:g}"] * (
                search.top_p < 1
            )
            changes.append(", ".join([drawn, *cuts]))
        return changes

    def warnings(self) -> list[str]:
        """About the text and about the output, as plain text."""
        return [*self.text_warnings(), *describe_warnings(self.output_warnings())]

    def text_warnings(self) -> list[str]:
        text = " ".join(self.sentences) or self.text
        if typed := other_language(self.model, text):
            return [describe_other_language(self.model, typed)]
        return describe_warnings(self.task.warnings(text))

    def output_warnings(self) -> list[TextWarning]:
        """Of the model's own output for the chosen sentence, unless the visitor's stands in for it."""
        if self.target or not (self.text and self.task.ends):
            return []
        if other_language(self.model, " ".join(self.sentences)):  # which explains every fault
            return []
        return [each for each in self.task.warnings(self.text, self.output()) if each.kind != "unseen"]

    def _predict(self, search: Search) -> Output:
        return self.model.predict(self.text, search, self.edits)

    def _trace(self, target: Target) -> Trace:
        return self.model.trace(self.text, target, edits=self.edits)

    def _check_with(self, target_tokens: int) -> int:
        """Gives the text's own length."""
        tokens = len(self.model.source_ids(self.text))
        check_length(tokens, tr("The sentence"))
        if self.task.continues:
            check_length(tokens + target_tokens, tr("The text with its continuation"))
        check_length(target_tokens, tr(wording(self.model).yours))
        return tokens


def read_within_limits(model: Model, typed: str) -> tuple[Sentence, ...]:
    reading = model.task.read(typed)
    if len(reading) > MAX_SENTENCES:
        raise InputError(
            tr(
                "The text has {count} sentences; the app's limit is {limit}. "
                "For more, use the command: transformer-viz translate --input FILE",
                count=len(reading),
                limit=MAX_SENTENCES,
            )
        )
    for sentence in reading:
        check_length(len(model.vocabulary.encode(sentence.read)), tr("The sentence"))
    return tuple(sentence for sentence in reading if not sentence.read or model.source_ids(sentence.read))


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
