"""A decoder's vocabulary, with the chat template that its tokenizer may bring."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from transformer_viz.backends.huggingface.vocabulary import HuggingFaceVocabulary
from transformer_viz.backends.protocol import Side

_MESSAGE, _ANSWER = "Where-the-message-goes", "Where-the-answer-goes"


class Template(NamedTuple):
    before: str  # the user's message
    after: str  # up to the answer
    gap: str  # the space with which an answer begins, if it does


class DecoderVocabulary(HuggingFaceVocabulary):
    def __init__(self, tokenizer: Any, settings: dict[str, Any], name: str) -> None:
        super().__init__(tokenizer, settings, name)
        template = _template_of(tokenizer)
        self.in_chat = ChatVocabulary(self, template) if template else None


class ChatVocabulary(HuggingFaceVocabulary):
    """A text is one message from a user, and ends where the assistant's answer begins."""

    def __init__(self, plain: HuggingFaceVocabulary, template: Template) -> None:
        vars(self).update(vars(plain))  # the same tokenizer and lock
        self._plain, self._template = plain, template
        self._opening, self._closing = self._bare(template.before), self._bare(template.after)
        added = self._tokenizer.added_tokens_decoder
        self._special_ids = self._special_ids | {
            id_ for id_ in (*self._opening, *self._closing) if id_ in added and added[id_].special
        }

    def encode(self, text: str, side: Side = "source") -> list[int]:
        before, after, gap = self._template
        if side == "source":
            return self._bare(before + text.strip() + after) if text.strip() else []
        answer = gap + text if text[:1].strip() else text
        joined, read = self._bare(after + answer), len(self._closing)
        # The model has read the template before it answers, so no token can hold some of both.
        return joined[read:] if joined[:read] == self._closing else self._bare(answer)

    def special(self, ids: Sequence[int], side: Side = "source") -> list[bool]:
        template = self._template_positions(list(ids))
        return [special or at in template for at, special in enumerate(super().special(ids, side))]

    def unseen_characters(self, text: str) -> str:
        return self._plain.unseen_characters(text)

    def _bare(self, text: str) -> list[int]:
        return self._ids(text, add_special_tokens=False)  # the template spells out those that it wants

    def _template_positions(self, ids: list[int]) -> set[int]:
        """A row of predicted tokens lacks the first. A token beside the message may have merged with it."""
        whole = self._opening
        openings = (whole, whole[:-1], whole[1:], whole[1:-1])
        opening = next((len(part) for part in openings if ids[: len(part)] == part), 0)
        for closing in (self._closing, self._closing[1:]):
            for start in range(opening, len(ids)):
                if ids[start : start + len(closing)] == closing:
                    return {*range(opening), *range(start, start + len(closing))}
        return set(range(opening))


def _template_of(tokenizer: Any) -> Template | None:
    """Filled in once. A model that can think before it answers is asked not to."""

    def filled(**turns: str) -> str:
        messages = [{"role": role, "content": content} for role, content in turns.items()]
        return tokenizer.apply_chat_template(
            messages, add_generation_prompt=len(turns) == 1, tokenize=False, enable_thinking=False
        )

    template = None
    with suppress(Exception):  # a template raises what it likes, and the model still continues plain text
        before, after = filled(user=_MESSAGE).split(_MESSAGE)
        template = Template(before, after, "")
        if f"{after} {_ANSWER}" in filled(user=_MESSAGE, assistant=_ANSWER):
            template = Template(before, after, " ")
    return template
