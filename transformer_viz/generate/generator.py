"""A decoder alone: continuing a text."""

from collections.abc import Sequence
from typing import ClassVar

from transformer_viz.backends.passes import Example
from transformer_viz.core.edits import Edit
from transformer_viz.core.errors import InputError
from transformer_viz.core.language import tr
from transformer_viz.generate.joining import joined, shared_length
from transformer_viz.generate.model import Target
from transformer_viz.generate.search import Output, Search
from transformer_viz.generate.task import Pair, Task, TaskName
from transformer_viz.generate.writer import Writer


class Continuing(Task):
    name: ClassVar[TaskName] = "continuing"
    continues = True

    def shown(self, text: str, output: Output) -> str:
        """A few tokens alone say little, so they follow the end of their text."""
        words = text.split()
        lead = " ".join(["…", *words[-6:]] if len(words) > 6 else words)
        return lead + (output.text if output.text.strip() else f" {self.pieces(output.ids)}")

    def tokenise(self, text: str, target: str) -> Pair:
        """A token that holds some of each, such as a trailing space and the next word, is the target's."""
        whole = self.model.source_ids(joined(text, target))
        if not (cut := shared_length([self.model.source_ids(text), whole])):
            raise InputError(tr("The text and its continuation make one token. Give a longer text."))
        return whole[:cut], whole[cut:]

    def _as_typed(self, output: Output) -> str:
        """A continuation brings its own space, if it has one. An answer stands alone."""
        return f"·{output.text}" if output.text[:1].isalnum() and not self.ends else output.text


class Generator(Writer):
    """Its trace reads the text and then the target. Without one, the text's own next tokens are scored."""

    TASK: ClassVar[type[Task]] = Continuing
    default_search = Search(beam=1)

    def generate(
        self,
        text: str,
        new_tokens: int = 20,
        edits: Sequence[Edit] = (),
        *,
        temperature: float = 0.0,
        top_k: int = 0,
        top_p: float = 1.0,
        seed: int = 0,
    ) -> Output:
        """What follows `text`: the likeliest token each time or, at a temperature above 0, a drawn one."""
        search = Search(
            1, new_tokens=new_tokens, temperature=temperature, top_k=top_k, top_p=top_p, seed=seed
        )
        return self.predict(text, search, edits)

    def source_ids(self, text: str) -> list[int]:
        """A typed <|endoftext|> is a text: it asks how documents begin."""
        ids = self._encode(text, "source")
        return (
            [] if all(self.vocabulary.special(ids)) and len(ids) <= len(self._encode("", "source")) else ids
        )

    def lay_out(self, source: list[int], target: list[int] | None) -> Example:
        if target is None:
            return Example({"decoder": source}, source[1:], list(range(len(source) - 1)))
        read = self.within_limit([*source, *target[:-1]])  # as in a translator, nothing reads the last token
        return Example({"decoder": read}, target, [len(source) - 1 + step for step in range(len(target))])

    def _default_targets(self, texts: Sequence[str], beam: int, edits: Sequence[Edit]) -> Sequence[Target]:
        return [None] * len(texts)

    def _room(self, source: list[int], search: Search) -> int:
        return min(max(search.new_tokens, len(search.prefix)), self.info.max_positions - len(source) + 1)

    def spell(self, source: list[int], ids: list[int]) -> str:
        """With the space that joins it to the text."""
        return self.vocabulary.decode([*source, *ids]).removeprefix(self.vocabulary.decode(source))
