"""The task of filling masks: a word has the tokens that it has in the filled text."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import chain

from transformer_viz.backends.passes import Example
from transformer_viz.core.errors import InputError
from transformer_viz.core.language import tr
from transformer_viz.core.words import WORD_START, spell
from transformer_viz.generate.joining import shared_length
from transformer_viz.generate.model import Target
from transformer_viz.generate.search import Output
from transformer_viz.generate.task import Answer, Fork, Pair, Prefix, Task


class Filling(Task):
    name = "filling"

    @property
    def mask(self) -> str:
        mask_id = self.model.vocabulary.mask_id
        if mask_id is None or not self.model.info.classes:
            return ""
        return self.model.vocabulary.tokens([mask_id])[0].removeprefix(WORD_START)

    def has_output(self, text: str) -> bool:
        return bool(self.mask) and self.model.vocabulary.mask_id in self.model.source_ids(text)

    def join(self, text: str, target: Target) -> Example:
        return super().join(text, None if isinstance(target, Output) and not target.ids else target)

    def tokenise(self, text: str, target: str) -> Pair:
        """The words go into the text, and each token that they make there is hidden by a mask of its own."""
        ids, hidden = self.model.source_ids(text), set[int]()
        if not target.strip():
            return ids, []
        around, words = self._places(text, target)
        ids = self.model.source_ids(self.mask.join(around))
        for filled in range(1, len(words) + 1):
            fills = [*words[:filled], *[self.mask] * (len(words) - filled), ""]
            before, ids = ids, self.model.source_ids("".join(chain(*zip(around, fills, strict=True))))
            start = shared_length([before, ids])
            end = len(ids) - shared_length([before[start:][::-1], ids[start:][::-1]])
            hidden = {at for at in hidden if at < start} | set(range(start, end))
        source = [self._mask_id if at in hidden else id_ for at, id_ in enumerate(ids)]
        return source, [ids[at] for at in sorted(hidden)]

    def answer(self, text: str, answer: Answer, prefix: Prefix = "") -> Example:
        if isinstance(answer, str) and (isinstance(prefix, str) or len(around_masks(text, self.mask)) == 2):
            return self.model.lay_out(*self._with_answer(text, prefix or "", answer))
        fork = self.fork(text, [answer], prefix)
        return replace(fork.example, target=list(fork.ids))

    def fork(self, text: str, answers: Sequence[Answer], prefix: Prefix = "") -> Fork:
        """A prefix of ids holds the tokens of the masks before the one in question, which stay hidden."""
        source = self._source(text)
        prefix = prefix if prefix or source.count(self._mask_id) > 1 else ""
        if isinstance(prefix, str) and any(isinstance(answer, str) for answer in answers):
            return self._between_words(text, answers, prefix)
        if isinstance(prefix, str):
            example = self.model.asking(source, self.model.target_ids(prefix))
        elif len(prefix) < len(masks := [at for at, id_ in enumerate(source) if id_ == self._mask_id]):
            example = Example({"encoder": source}, [self._mask_id], [masks[len(prefix)]])
        else:
            raise InputError(tr("Put one [MASK] where the answer belongs. This text has {count}.", count=0))
        return Fork(example, tuple(self._one_token(text, len(prefix), answer) for answer in answers))

    def _as_typed(self, output: Output) -> str:
        return " ".join(spell([token]) for token in output.tokens)  # its text is the whole sentence

    @property
    def _mask_id(self) -> int:
        return -1 if self.model.vocabulary.mask_id is None else self.model.vocabulary.mask_id

    def _one_token(self, text: str, mask: int, answer: Answer) -> int:
        if isinstance(answer, int):
            return self._with_answer(text, "", answer)[1][0]
        around = around_masks(text, self.mask)
        alone = f"{'…'.join(around[: mask + 1])}{self.mask}{'…'.join(around[mask + 1 :])}"
        if len(ids := self._with_answer(alone, "", answer)[1]) != 1:
            raise InputError(
                tr(
                    "A mask hides one token, and “{word}” reads as “{pieces}”. Choose a word of one token.",
                    word=answer,
                    pieces=self.pieces(ids),
                )
            )
        return ids[0]

    def _between_words(self, text: str, answers: Sequence[Answer], prefix: str) -> Fork:
        """One pass can compare answers that differ in one token, as "ham ·ster" and "ham ·let" do."""
        self.model.asking(self._source(text), [])  # refuses any text that has not just one mask
        pairs = [self._with_answer(text, prefix, answer) for answer in answers]
        rows = [_filled(source, target, self._mask_id) for source, target in pairs]
        differing = [at for at, ids in enumerate(zip(*rows, strict=False)) if len(set(ids)) > 1]
        if len(set(map(len, rows))) > 1 or len(differing) != 1:
            raise InputError(
                tr(
                    "A mask hides one token, so the answers must differ in just one. They read as “{first}” "
                    "and “{second}”. Choose words of one token, or ask about one answer alone.",
                    first=self.pieces(pairs[0][1]),
                    second=self.pieces(pairs[-1][1]),
                )
            )
        (at,) = differing
        masked = [*rows[0][:at], self._mask_id, *rows[0][at + 1 :]]
        return Fork(self.model.asking(masked, []), tuple(row[at] for row in rows))

    def _places(self, text: str, target: str) -> tuple[list[str], list[str]]:
        """The text around each place, and the words for it. Masks side by side may share a word."""
        around, words = around_masks(text, self.mask), target.split()
        runs = [around[0], *filter(str.strip, around[1:-1]), around[-1]]
        if self.has_output(text):
            if len(words) == len(around) - 1:
                return around, words
            if len(runs) == 2 or len(words) == len(runs) - 1:
                return runs, words if len(runs) > 2 else [target.strip()]
        raise InputError(
            tr(
                "Give one word for each mask, with spaces between them. Masks in the text: {count}.",
                count=len(around) - 1 if self.mask else 0,
            )
        )


def around_masks(text: str, mask: str) -> list[str]:
    """`mask` is the model's own spelling. The two common ones are always understood."""
    return re.split(rf"\[MASK\]|<mask>|{re.escape(mask or '[MASK]')}", text, flags=re.IGNORECASE)


def _filled(source: list[int], target: list[int], mask_id: int) -> list[int]:
    fills = iter(target)
    return [next(fills, id_) if id_ == mask_id else id_ for id_ in source]
