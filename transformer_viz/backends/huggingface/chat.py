"""A decoder's vocabulary, with the chat template that its tokenizer may bring."""

from collections.abc import Sequence
from typing import Any

from transformer_viz.backends.huggingface.vocabulary import HuggingFaceVocabulary
from transformer_viz.backends.protocol import Side
from transformer_viz.core.errors import InputError
from transformer_viz.core.language import tr

_MESSAGE = "Where-the-message-goes"


class ChatVocabulary(HuggingFaceVocabulary):
    """A text is one message from a user, and ends where the assistant's answer begins."""

    def __init__(self, plain: HuggingFaceVocabulary) -> None:
        vars(self).update(vars(plain))  # the same tokenizer and lock
        self.plain = plain
        self._before, self._after = around_message(self._tokenizer) or ("", "")
        if not self._after + self._before:
            raise InputError(tr("This model has no chat template that takes one message from a user."))
        self._opening, self._closing = (
            self._ids(part, add_special_tokens=False) for part in (self._before, self._after)
        )
        # Whatever closes a turn is no part of an answer's text.
        added = self._tokenizer.added_tokens_decoder
        self._special_ids = self._special_ids | {
            id_ for id_ in (*self._opening, *self._closing) if id_ in added and added[id_].special
        }

    def prompt(self, text: str) -> str:
        return self._before + text.strip() + self._after

    def encode(self, text: str, side: Side = "source") -> list[int]:
        if side == "target":
            return self.after_template(text)
        return self._ids(self.prompt(text), add_special_tokens=False) if text.strip() else []

    def after_template(self, answer: str) -> list[int]:
        """An answer's tokens. The template's own stay as they were, since the model has read them by then."""
        joined = self._ids(self._after + answer, add_special_tokens=False)
        if joined[: len(self._closing)] == self._closing:
            return joined[len(self._closing) :]
        return self._ids(answer, add_special_tokens=False)

    def special(self, ids: Sequence[int], side: Side = "source") -> list[bool]:
        marks = super().special(ids, side)
        for position in self._template_positions(list(ids)) if side == "source" else ():
            marks[position] = True
        return marks

    def unseen_characters(self, text: str) -> str:
        return self.plain.unseen_characters(text)

    def _template_positions(self, ids: list[int]) -> list[int]:
        """At either edge of the message, a token of the template may have merged with one of the text."""
        opening = next((part for part in (self._opening, self._opening[:-1]) if ids[: len(part)] == part), [])
        for closing in (self._closing, self._closing[1:]):
            for start in range(len(opening), len(ids)):
                if ids[start : start + len(closing)] == closing:
                    return [*range(len(opening)), *range(start, start + len(closing))]
        return list(range(len(opening)))


def around_message(tokenizer: Any) -> tuple[str, str] | None:
    """The template's text before and after a user's message. A model that can think first is asked not to."""
    if not tokenizer.chat_template:
        return None
    try:
        text = tokenizer.apply_chat_template(
            [{"role": "user", "content": _MESSAGE}],
            add_generation_prompt=True,
            tokenize=False,
            enable_thinking=False,
        )
        before, after = text.split(_MESSAGE)
    except Exception:  # a template raises what it likes, and the model still continues plain text
        return None
    return before, after
