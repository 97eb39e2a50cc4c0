"""What a model is for. Pages and analyses ask a model's task, and never its shape or its class."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import ClassVar, Literal

from transformer_viz.backends.passes import Example
from transformer_viz.core.errors import InputError
from transformer_viz.core.language import tr
from transformer_viz.core.words import token_label
from transformer_viz.data.reading import Sentence
from transformer_viz.generate.joining import joined, shared_length
from transformer_viz.generate.model import Model, Target, check_bytes
from transformer_viz.generate.search import Output
from transformer_viz.generate.text_translation import TextWarning

TaskName = Literal["translating", "answering", "continuing", "chatting", "filling", "classifying"]
Answer = str | int  # words, or one token's id
Prefix = str | Sequence[int]  # the output so far, as text or as ids
Pair = tuple[list[int], list[int]]  # the ids that are given, and those to be predicted


@dataclass(frozen=True)
class Fork:
    """Where answers part. The example's last row predicts the token in which they differ."""

    example: Example
    ids: tuple[int, ...]  # that token, for each answer


class Task(ABC):
    name: ClassVar[TaskName]
    translates: ClassVar[bool] = False  # the output is a second text, in a stack of its own
    continues: ClassVar[bool] = False  # the output follows the text, in the same row
    ends: ClassVar[bool] = False  # the model should end its output, so one that it does not is cut

    def __init__(self, model: Model) -> None:
        self.model = model

    @property
    def writes(self) -> bool:
        """Whether the output comes a token at a time, from a search."""
        return self.translates or self.continues

    @property
    def mask(self) -> str:
        """What hides a word from the model, such as [MASK]. Blank where it cannot fill one in."""
        return ""

    def read(self, typed: str) -> list[Sentence]:
        """Text as people type it, in the parts that the model reads one at a time."""
        check_bytes(typed)
        return [Sentence(typed, typed.rstrip(" "))] if typed.strip() else []

    def sentences(self, typed: str) -> list[str]:
        """The same parts as the model reads them, none blank."""
        return [one.read for one in self.read(typed) if one.read and self.model.source_ids(one.read)]

    def has_output(self, text: str) -> bool:
        return bool(self.model.info.classes)

    def warnings(self, text: str, output: Output | None = None, at: int = 0) -> list[TextWarning]:
        """About the sentence at index `at`, as it was read, and the model's output for it."""
        unseen = self.model.vocabulary.unseen_characters(text)
        found = [TextWarning("unseen", tuple(unseen), at)] if unseen else []
        return [*found, TextWarning("cut", (), at)] if self.ends and output and not output.complete else found

    def spell(self, text: str, ids: Sequence[int]) -> str:
        """An output's ids as text."""
        return self.model.spell(self.model.source_ids(text), list(ids))

    def shown(self, text: str, output: Output) -> str:
        """The output as a line that makes sense alone."""
        return output.text

    @abstractmethod
    def tokenise(self, text: str, target: str) -> Pair:
        """A text and a whole target, with the tokens that they have once joined."""

    def join(self, text: str, target: Target) -> Example:
        """The pass that scores `target`. An output keeps its own tokens, where they mean the same here."""
        source = self._source(text)
        if target is None:
            return self.model.lay_out(source, None)
        if isinstance(target, Output) and self.model.can_read(target):
            return self.model.lay_out(source, target.ids)
        check_bytes(target := self._as_typed(target) if isinstance(target, Output) else target)
        return self.model.lay_out(*self.tokenise(text, target))

    def answer(self, text: str, answer: Answer, prefix: Prefix = "") -> Example:
        """The pass that scores all of one answer's tokens. `prefix` is read, and not scored."""
        before, (source, target) = self._with_prefix(text, prefix), self._with_answer(text, prefix, answer)
        if not (count := len(source + target) - shared_length([before[0] + before[1], source + target])):
            raise InputError(tr("An answer is a word, not {answer}.", answer=repr(answer)))
        example = self.model.lay_out(source, target)
        return replace(example, target=example.target[-count:], rows=example.rows[-count:])

    def fork(self, text: str, answers: Sequence[Answer], prefix: Prefix = "") -> Fork:
        """Where `answers` part, after `prefix`. With none, the place of whatever comes next."""
        if not answers:
            return Fork(self.model.asking(*self._with_prefix(text, prefix)), ())
        pairs = [self._with_answer(text, prefix, answer) for answer in answers]
        rows, cut = [source + target for source, target in pairs], min(len(source) for source, _ in pairs)
        if (at := shared_length(rows)) == min(map(len, rows)):
            first, second = (self.pieces(row[cut:]) for row in (rows[0], rows[-1]))
            raise InputError(
                tr(
                    "The answers need a token in which they differ, but they read as “{first}” and "
                    "“{second}”. If one begins the other, add the word that follows.",
                    first=first,
                    second=second,
                )
            )
        cut = min(cut, at)
        return Fork(self.model.asking(rows[0][:cut], rows[0][cut:at]), tuple(row[at] for row in rows))

    def pieces(self, ids: Sequence[int]) -> str:
        """Such as "ham ·ster"."""
        return " ".join(map(token_label, self.model.output_tokens(ids)))

    def _source(self, text: str) -> list[int]:
        if not (source := self.model.source_ids(text)):
            raise InputError(tr("A blank text cannot be scored."))
        return source

    def _as_typed(self, output: Output) -> str:
        """Another model's output, as a target for this one."""
        return output.text

    def _unended(self, text: str, start: str) -> Pair:
        """As `tokenise`, for the start of a target."""
        return self.tokenise(text, start)

    def _with_prefix(self, text: str, prefix: Prefix) -> Pair:
        source = self._source(text)
        if isinstance(prefix, str):
            return self._unended(text, prefix)
        if not isinstance(prefix, list | tuple) or not all(map(self.model.can_predict, lead := list(prefix))):
            raise InputError("prefix takes the text that stands before the answer.")
        return (source, lead) if lead else self._unended(text, "")

    def _with_answer(self, text: str, prefix: Prefix, answer: Answer) -> Pair:
        source, lead = self._with_prefix(text, prefix)
        if isinstance(answer, int) and self.model.can_predict(answer):
            return source, [*lead, answer]
        if not isinstance(answer, str) or not answer.strip(" "):
            raise InputError(tr("An answer is a word, not {answer}.", answer=repr(answer)))
        start = prefix if isinstance(prefix, str) else self.spell(text, lead)
        whole = self._unended(text, joined(start, answer) if start else answer)
        before, after = [*chain(*self._unended(text, start))], [*chain(*whole)]
        if lead and not isinstance(prefix, str) and after[: len(before)] == before:
            # The prefix keeps its ids, though its text might be cut otherwise.
            return source, lead + after[len(before) :]
        return whole
