"""A decoder that reads every text through its chat template: answering a message."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from transformer_viz.core.edits import Edit
from transformer_viz.core.errors import InputError
from transformer_viz.core.language import tr
from transformer_viz.generate.generator import Continuing, Generator
from transformer_viz.generate.model import Model
from transformer_viz.generate.search import Output, Search
from transformer_viz.generate.task import Pair


class Chatting(Continuing):
    name = "chatting"
    ends = True

    def shown(self, text: str, output: Output) -> str:
        return " ".join(output.text.split()) or self.pieces(output.ids)

    def tokenise(self, text: str, target: str) -> Pair:
        """The template stands between the two, so the message has no say in the answer's tokens."""
        return self.model.source_ids(text), self.model.target_ids(target)


class Chat(Generator):
    """A text is one message from a user, and a target is the assistant's answer."""

    TASK = Chatting
    default_search = Search(beam=1, new_tokens=40)

    def __init__(self, plain: Model) -> None:
        if not plain.vocabulary.in_chat:
            raise InputError(
                tr("{name} has no chat template that takes one message from a user.", name=plain.name)
            )
        super().__init__(plain.name, plain.backend, plain.vocabulary.in_chat)
        self.info = replace(plain.info, chat=True)
        self.plain = plain  # the same weights, continuing a text as it stands

    def generate(
        self, text: str, new_tokens: int = 256, edits: Sequence[Edit] = (), **sampling: Any
    ) -> Output:
        """The answer to `text`. It is not `complete` if `new_tokens` ran out first."""
        return super().generate(text, new_tokens, edits, **sampling)
